//! The stored documents in memory: which version is current, their parsed texts, and how to find them.
//!
//! SQLite is the truth. Memory follows it after each good commit, and before that commit's replies.

mod index;
mod search;
mod shelf;
mod snippet;

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use parking_lot::{RwLock, RwLockReadGuard};
use quick_cache::{OptionsBuilder, Weighter, sync::Cache};

pub use self::{
    index::Indexer,
    search::Query,
    shelf::{Shelf, Standing},
};
use crate::{
    error::{Error, Result},
    limits::MIB,
    proto::Stock,
    store::{self, Change, Readers, versions::Body},
    text::Text,
};

const GLANCED_BYTES: u32 = 8 * 1024;
const TEXT_CACHE_BYTES: u64 = 128 * MIB as u64;

#[derive(Clone)]
struct TextWeight;

impl Weighter<i64, Arc<Text>> for TextWeight {
    /// A text grows by what is derived from it, such as its folded form and its facts.
    fn weight(&self, _body: &i64, text: &Arc<Text>) -> u64 {
        3 * text.body().len() as u64 + 2048
    }
}

pub struct Catalog {
    readers: Arc<Readers>,
    shelf: RwLock<Shelf>,
    stock: RwLock<BTreeMap<String, Stock>>,
    texts: Cache<i64, Arc<Text>, TextWeight>,
}

impl Catalog {
    pub fn load(readers: Arc<Readers>) -> Result<Self> {
        // With one shard, the largest document fits however many cores there are.
        let options =
            OptionsBuilder::new().shards(1).estimated_items_capacity(32_768).weight_capacity(TEXT_CACHE_BYTES).build();
        let options = options.map_err(|error| Error::internal(error.to_string()))?;
        let texts = Cache::with_options(options, TextWeight, Default::default(), Default::default());
        let catalog = Self { readers, shelf: RwLock::default(), stock: RwLock::default(), texts };
        catalog.follow(catalog.readers.read(store::versions::history)?);
        catalog.follow(catalog.readers.read(store::stock::all)?);
        Ok(catalog)
    }

    /// Takes in the changes of one commit. Readers see all of its documents or none.
    pub fn follow(&self, changes: Vec<Change>) {
        let (mut published, mut revoked) = (Vec::new(), Vec::new());
        let mut stock = self.stock.write();
        for change in changes {
            match change {
                Change::Published(version) => published.push(version),
                Change::Revoked(revocation) => revoked.push(revocation),
                Change::Stocked(new) => match stock.get_mut(&new.item_id) {
                    Some(old) => *old = new,
                    None => drop(stock.insert(new.item_id.clone(), new)),
                },
            }
        }
        drop(stock);
        if !published.is_empty() || !revoked.is_empty() {
            self.shelf.write().extend(published, revoked);
        }
    }

    /// Hold it briefly: a publication waits for it, and with that the writer.
    pub fn shelf(&self) -> RwLockReadGuard<'_, Shelf> {
        self.shelf.read()
    }

    pub fn stock(&self, item_id: &str) -> Option<Stock> {
        self.stock.read().get(item_id).cloned()
    }

    pub fn stock_after(&self, item_id: &str, limit: usize) -> Vec<Stock> {
        let stock = self.stock.read();
        let rest = stock.range::<str, _>((Bound::Excluded(item_id), Bound::Unbounded));
        rest.take(limit).map(|(_, stock)| stock.clone()).collect()
    }

    /// The text of a version or an attachment. Other bytes than those that were frozen are never returned.
    pub fn text(&self, body: &Body) -> Result<Arc<Text>> {
        self.texts.get_or_insert_with(&body.number, || self.read_text(body).map(Arc::new))
    }

    /// As `text`, for a search. Most hits are never read, so only those that are dear to fetch again are kept.
    fn glance(&self, body: &Body) -> Result<Arc<Text>> {
        if body.size_bytes > GLANCED_BYTES {
            return self.text(body);
        }
        self.texts.peek(&body.number).map_or_else(|| self.read_text(body).map(Arc::new), Ok)
    }

    fn read_text(&self, body: &Body) -> Result<Text> {
        let text = Text::new(self.readers.read(|connection| body.load(connection))?);
        if text.sha256() != body.sha256 {
            return Err(store::damaged(format_args!("body {} does not match its hash", body.number)));
        }
        Ok(text)
    }
}
