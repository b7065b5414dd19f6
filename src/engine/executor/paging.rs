//! Page sizes and page tokens.

use std::{fmt::Display, str::FromStr};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use prost::Message;
use sha2::{Digest, Sha256};

use crate::api::{
    error::{Error, Result},
    limits::{self, KIB},
};

const CHECKSUM_BYTES: usize = 6;
/// What the items of a page may take. The rest is for its token and its framing.
pub const PAGE_BYTES: usize = limits::RESPONSE_BYTES - 16 * KIB;

pub fn size(asked: u32, default: usize, most: usize) -> usize {
    if asked == 0 { default } else { most.min(asked as usize) }
}

/// The page size of every listing.
pub fn list_size(asked: u32) -> usize {
    size(asked, 100, 1000)
}

/// What is being paged through: a method and the fields that select its items.
///
/// A token is a cursor with a checksum, so that one from another listing is refused and not misread.
/// It is no credential: a cursor is checked like any other input.
pub struct Listing<'a>(pub &'a [&'a str]);

impl Listing<'_> {
    fn checksum(&self, cursor: &[u8]) -> [u8; 32] {
        let selection = self.0.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0xff]));
        selection.chain_update(cursor).finalize().into()
    }

    pub fn token(&self, cursor: impl Display) -> String {
        let cursor = cursor.to_string().into_bytes();
        BASE64_URL_SAFE_NO_PAD.encode([&self.checksum(&cursor)[..CHECKSUM_BYTES], &cursor].concat())
    }

    /// `None` for the first page.
    pub fn cursor<C: FromStr>(&self, token: &str) -> Result<Option<C>> {
        let decode = || {
            let bytes = BASE64_URL_SAFE_NO_PAD.decode(token).ok()?;
            let (checksum, cursor) = bytes.split_at_checked(CHECKSUM_BYTES)?;
            self.checksum(cursor).starts_with(checksum).then(|| str::from_utf8(cursor).ok()?.parse().ok())?
        };
        if token.is_empty() { Ok(None) } else { decode().map(Some).ok_or_else(foreign_token) }
    }

    /// Takes up to `size` items, each given with the cursor that continues after it, and the token for the rest.
    pub fn page<C: Display, T: Message>(
        &self,
        items: impl IntoIterator<Item = (C, T)>,
        size: usize,
    ) -> (Vec<T>, String) {
        let (mut page, mut last, mut bytes) = (Vec::new(), None, 0);
        for (cursor, item) in items {
            bytes += item.encoded_len();
            if page.len() == size || bytes > PAGE_BYTES {
                return (page, last.map(|last| self.token(last)).unwrap_or_default());
            }
            page.push(item);
            last = Some(cursor);
        }
        (page, String::new())
    }
}

pub fn foreign_token() -> Error {
    Error::invalid("page_token is not from a page of this same request; leave it empty to start over")
}

/// A cursor of two parts, of which the first holds no colon.
pub struct Pair<A, B>(pub A, pub B);

impl<A: Display, B: Display> Display for Pair<A, B> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.0, self.1)
    }
}

impl<A: FromStr, B: FromStr> FromStr for Pair<A, B> {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (first, second) = text.split_once(':').ok_or(())?;
        Ok(Self(first.parse().map_err(drop)?, second.parse().map_err(drop)?))
    }
}
