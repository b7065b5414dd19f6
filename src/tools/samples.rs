//! The fictional equipment library in `data/`, which the binary carries.

use include_dir::{Dir, include_dir};
use tempfile::TempDir;

static DATA: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/data");

/// Writes the files out, so that they take the same way in as a user's own.
pub fn extract() -> std::io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    DATA.extract(folder.path())?;
    Ok(folder)
}
