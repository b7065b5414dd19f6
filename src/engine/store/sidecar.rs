//! The files beside a database, and whose they are.
//!
//! What root makes for another user's database goes to that user, who could not open it otherwise.
//! SQLite does the same for its own `-wal` and `-shm`.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, fchown},
    path::{Path, PathBuf},
};

use rustix::fs::{CWD, Mode, OFlags, openat};

const ROOT: u32 = 0;
/// The other user can write to the folder, and must not be given whatever a link of theirs points to.
const WITHOUT_LINKS: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::CLOEXEC);

/// The path of a file that belongs to a database, such as `<database>.key`.
pub fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Opens a file, creating it readable by `owner` only.
pub fn open_private(path: &Path, owner: Owner) -> io::Result<File> {
    let mut options = OpenOptions::new();
    // Root must not write to whatever a link in another user's folder points to.
    options.read(true).write(true).mode(0o600).custom_flags(OFlags::NOFOLLOW.bits().cast_signed());
    match options.clone().create_new(true).open(path) {
        Ok(file) => {
            owner.give(&file)?;
            Ok(file)
        }
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => options.open(path),
        Err(error) => Err(error),
    }
}

/// Gives a file this line, durably, whole or not at all, and readable by `owner` only.
pub fn write_private(path: &Path, line: &str, owner: Owner) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    owner.give(file.as_file())?;
    writeln!(file, "{line}")?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

#[derive(Clone, Copy)]
pub enum Owner {
    ThisUser,
    Other { user: u32, group: u32 },
}

impl Owner {
    /// The owner of the database. If there is none, that of the signing key that it left, or else of its folder.
    pub fn of(database: &Path) -> io::Result<Self> {
        if !rustix::process::geteuid().is_root() {
            return Ok(Self::ThisUser);
        }
        let folder = fs::metadata(std::path::absolute(database)?.with_file_name(""))?;
        // In a folder such as /tmp, anyone could have put a key there.
        let is_public = Mode::from_raw_mode(folder.mode() as _).contains(Mode::SVTX);
        let key = fs::metadata(beside(database, ".signing-key")).ok().filter(|_| !is_public);
        let model = fs::metadata(database).ok().or(key).unwrap_or(folder);
        Ok(if model.uid() == ROOT { Self::ThisUser } else { Self::Other { user: model.uid(), group: model.gid() } })
    }

    /// Gives the owner a file that this process has just made.
    pub fn give(self, file: &File) -> io::Result<()> {
        let Self::Other { user, group } = self else { return Ok(()) };
        match fchown(file, Some(user), Some(group)) {
            // In a container or over NFS, root may lack the right, and then keeps its files like any user.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidInput) => Ok(()),
            given => given,
        }
    }

    /// Gives the owner a folder that this process has made or written to, with the files that root has in it.
    pub fn give_folder(self, path: &Path) -> io::Result<()> {
        if matches!(self, Self::ThisUser) {
            return Ok(());
        }
        let folder = File::from(openat(CWD, path, WITHOUT_LINKS | OFlags::DIRECTORY, Mode::empty())?);
        self.give(&folder)?;
        for entry in fs::read_dir(path)? {
            let Ok(file) = openat(&folder, entry?.file_name(), WITHOUT_LINKS, Mode::empty()).map(File::from) else {
                continue;
            };
            let found = file.metadata()?;
            if found.is_file() && found.uid() == ROOT && found.nlink() == 1 {
                self.give(&file)?;
            }
        }
        Ok(())
    }
}
