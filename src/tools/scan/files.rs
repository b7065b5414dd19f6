//! The files that a scan reads.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::Context;
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::ProgressBar;
use walkdir::{DirEntry, WalkDir};

const EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];
const STANDARD_INPUT: &str = "-";

#[derive(Default)]
pub struct Files {
    pub paths: Vec<PathBuf>,
    /// Files in folders that are not named as JSON is.
    pub skipped: usize,
}

impl Files {
    /// Each file as it is, and of each folder the JSON that is not hidden, by name.
    pub fn find(arguments: Vec<PathBuf>) -> anyhow::Result<Self> {
        let mut files = Self::default();
        for path in arguments {
            if !path.is_dir() {
                files.paths.push(path);
                continue;
            }
            let is_shown =
                |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
            for entry in WalkDir::new(&path).sort_by_file_name().into_iter().filter_entry(is_shown) {
                let entry = entry.with_context(|| format!("cannot read the folder {}", path.display()))?;
                let extension = entry.path().extension().unwrap_or_default();
                if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && entry.path().is_file() {
                    files.paths.push(entry.into_path());
                } else if !entry.file_type().is_dir() {
                    files.skipped += 1;
                }
            }
        }
        Ok(files)
    }

    /// Their size, unless one is a stream.
    pub fn bytes(&self) -> Option<u64> {
        self.paths.iter().map(|path| Some(fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len())).sum()
    }
}

/// A file's text in UTF-8.
pub fn open(path: &Path, progress: &ProgressBar) -> io::Result<impl Read + use<>> {
    let bytes: Box<dyn Read> =
        if path == Path::new(STANDARD_INPUT) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut text = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(progress.wrap_read(bytes)));
    // Read as lines, it would be a flood of bad ones.
    if text
        .fill_buf()?
        .iter()
        .take(16)
        .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace() && *byte != 0x1B)
    {
        return Err(io::Error::other(
            "it is compressed, or otherwise not text in UTF-8; decompress it or save it as UTF-8",
        ));
    }
    Ok(text)
}
