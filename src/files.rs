//! Reading people's text files.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, ensure};

use crate::limits::{self, MIB};

/// The largest document, saved as UTF-16.
pub const DOCUMENT_BYTES: u64 = 2 * limits::BODY_BYTES as u64 + 2;

/// The text of a file, or of standard input for `-`. A byte order mark decides between UTF-8 and UTF-16.
pub fn read_text(path: &Path, limit_bytes: u64) -> anyhow::Result<String> {
    let read = || {
        let source: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::with_capacity(4096);
        source.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit_bytes, "it is larger than {} MiB", limit_bytes / MIB as u64);
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(
            !malformed && !text.contains('\0'),
            "it is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8"
        );
        Ok(text.into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
