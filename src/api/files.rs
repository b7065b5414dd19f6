//! Reading people's text files.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, ensure};

use crate::api::{
    error::{Error, Result},
    limits::{self, MIB},
};

/// The largest document, saved as UTF-16.
pub const DOCUMENT_BYTES: u64 = 2 * limits::BODY_BYTES as u64 + 2;

/// A byte order mark decides between UTF-8 and UTF-16. UTF-16 without one would pass for UTF-8 but for its NULs.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        return Err(Error::invalid("the text is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8"));
    }
    Ok(text)
}

/// The text of a file, or of standard input for `-`.
pub fn read_text(path: &Path, limit_bytes: u64) -> anyhow::Result<String> {
    let read = || {
        let source: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::with_capacity(4096);
        source.take(limit_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= limit_bytes, "it is larger than {} MiB", limit_bytes / MIB as u64);
        Ok(decode(&bytes)?.into_owned())
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
