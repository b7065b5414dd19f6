//! The texts of versions and attachments, of which those in use stay in memory.

use std::sync::Arc;

use quick_cache::{OptionsBuilder, Weighter, sync::Cache};

use super::parsing;
use crate::{
    api::{
        error::{Error, Result},
        limits::{KIB, MIB},
    },
    checks::text::Text,
    engine::store::{self, Readers, versions::Body},
};

const CACHE_BYTES: usize = 160 * MIB;
/// A search fetches a text up to this size again and does not keep it.
const REFETCHED_BYTES: usize = 8 * KIB;

#[derive(Clone)]
struct CachedText {
    text: Arc<Text>,
    weight: usize,
}

impl CachedText {
    /// Prose stays within three times its size, whatever is derived from it.
    fn new(text: Arc<Text>) -> Self {
        Self { weight: text.heap_bytes().max(3 * text.body().len()) + 2 * KIB, text }
    }
}

#[derive(Clone)]
struct Weight;

impl Weighter<i64, CachedText> for Weight {
    fn weight(&self, _body: &i64, cached: &CachedText) -> u64 {
        cached.weight as u64
    }
}

pub struct Texts {
    readers: Arc<Readers>,
    cache: Cache<i64, CachedText, Weight>,
}

impl Texts {
    pub(super) fn new(readers: Arc<Readers>) -> Result<Self> {
        // With one shard, the largest document fits however many cores there are.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(32_768)
            .weight_capacity(CACHE_BYTES as u64)
            .build();
        let options = options.map_err(|error| Error::internal(error.to_string()))?;
        Ok(Self { readers, cache: Cache::with_options(options, Weight, Default::default(), Default::default()) })
    }

    /// The text, for reading or for checking claims.
    pub fn get(&self, body: &Body) -> Result<Arc<Text>> {
        let text = self.get_unparsed(body)?;
        parsing::index_if_large(&text);
        Ok(text)
    }

    fn get_unparsed(&self, body: &Body) -> Result<Arc<Text>> {
        self.cache
            .get_or_insert_with(&body.number, || self.fetch(body).map(|text| CachedText::new(text.into())))
            .map(|cached| cached.text)
    }

    /// The text if it is in memory.
    pub fn loaded(&self, body: &Body) -> Option<Arc<Text>> {
        self.cache.peek(&body.number).map(|cached| cached.text)
    }

    /// Call after deriving much from a text. One that is all marks grows tenfold and more.
    pub fn reweigh(&self, body: &Body) {
        if let Some(grown) = self.cache.peek(&body.number).filter(|cached| cached.text.heap_bytes() > cached.weight) {
            self.cache.insert(body.number, CachedText::new(grown.text));
        }
    }

    /// As `get`, for a search. Most hits are never read, so only those that are dear to fetch are cached.
    pub(super) fn get_for_search(&self, body: &Body) -> Result<Arc<Text>> {
        if body.size_bytes as usize > REFETCHED_BYTES {
            return self.get_unparsed(body);
        }
        self.loaded(body).map_or_else(|| self.fetch(body).map(Arc::new), Ok)
    }

    /// From the database. Other bytes than those that were frozen are never returned.
    pub(super) fn fetch(&self, body: &Body) -> Result<Text> {
        let text = Text::new(self.readers.read(|connection| body.load(connection))?);
        if text.sha256() != body.sha256 {
            return Err(store::damaged(format_args!("body {} does not match its hash", body.number)));
        }
        Ok(text)
    }
}
