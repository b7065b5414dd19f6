//! An ordered map from values to the places where they stand.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Included, Unbounded},
};

use crate::checks::reply::{finding::Location, scope::Scope};

/// The most distinct keys that one search looks at.
const MOST_KEYS: usize = 32;
/// A sentence that cites more places than this is as good as held to all the evidence.
const MOST_PLACES: usize = 256;

/// Each key's places are in the order of the evidence.
#[derive(Debug)]
pub struct Table<K>(BTreeMap<K, Vec<Location>>);

impl<K> Default for Table<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Table<K> {
    pub fn insert(&mut self, key: K, place: &Location) {
        let places = self.0.entry(key).or_default();
        let order = |place: &Location| (place.text, place.range.start);
        // A link's target comes after the rest of its text, and is left out if that has the same value later on.
        if places.last().is_none_or(|last| order(last) < order(place)) {
            places.push(place.clone());
        }
    }

    pub fn get(&self, key: &K, scope: &Scope) -> Option<Location> {
        admitted(self.0.get(key)?, scope)
    }

    /// The first key from `low` to `high` that stands within `scope`.
    pub fn between(&self, low: &K, high: &K, scope: &Scope) -> Option<(&K, Location)> {
        let mut keys = self.0.range((Included(low), Unbounded)).take(MOST_KEYS).take_while(|(key, _)| *key <= high);
        keys.find_map(|(key, places)| Some((key, admitted(places, scope)?)))
    }

    /// The keys from `low` on, as far as one search goes.
    pub fn onward<'a>(&'a self, low: &K, scope: &'a Scope) -> impl Iterator<Item = (&'a K, Location)> + use<'a, K> {
        let keys = self.0.range((Included(low), Unbounded)).take(MOST_KEYS);
        keys.filter_map(move |(key, places)| Some((key, admitted(places, scope)?)))
    }

    /// The keys on both sides of `key`.
    pub fn around<'a>(&'a self, key: &K, scope: &'a Scope) -> impl Iterator<Item = (&'a K, Location)> + use<'a, K> {
        let below = self.0.range((Unbounded, Excluded(key))).rev().take(MOST_KEYS);
        below.filter_map(move |(key, places)| Some((key, admitted(places, scope)?))).chain(self.onward(key, scope))
    }
}

/// The latest of `places`, or the first within what is cited.
fn admitted(places: &[Location], scope: &Scope) -> Option<Location> {
    match scope {
        Scope::Within(cited) if cited.len() <= MOST_PLACES => cited.iter().find_map(|cited| {
            let start = (cited.text, cited.range.start);
            let next = places.get(places.partition_point(|place| (place.text, place.range.end) <= start))?;
            (next.text == cited.text && next.range.start < cited.range.end).then(|| next.clone())
        }),
        _ => places.last().cloned(),
    }
}
