//! Finds a value that the evidence has, but for another record than the one that the reply names.

use std::{cmp::Reverse, ops::Range};

use super::misplaced::{Misplaced, Suspect, is_same, is_same_kind};
use crate::{
    api::quoting,
    checks::{
        reply::{
            evidence::{Entry, Position, Seen, Shape},
            lexicon::Class,
            statements::{Block, View},
            support::{Reason, has_word, word_places},
        },
        text::slice,
    },
};

/// How far before a value its record may be named.
const SIGHT_BYTES: usize = 240;
/// A longer list is not searched for the name.
const MOST_PEERS: usize = 256;

/// Where the reply names a record.
struct Naming<'a> {
    name: &'a str,
    range: Range<usize>,
    record: &'a Entry,
}

pub fn other_record(suspect: &Suspect) -> Option<Misplaced> {
    let entries = suspect.evidence.entries(suspect.seen.text);
    let mut owners = entries.around(suspect.seen.range.start).take(4);
    owners.find_map(|owner| {
        let peers = entries.peers(owner);
        (2..=MOST_PEERS).contains(&peers.len()).then(|| among(suspect, owner, &peers.collect::<Vec<_>>()))?
    })
}

fn among(suspect: &Suspect, owner: &Entry, peers: &[&Entry]) -> Option<Misplaced> {
    let Suspect { view, stated, evidence, seen, .. } = *suspect;
    let sentence = view.sentence_at(stated.range.start)?.range.clone();
    let end = view.prose().floor_char_boundary(sentence.end.min(stated.range.end + SIGHT_BYTES));
    let mut near = namings(suspect, peers, view.prose(), start_of_topic(view, stated.range.start)..end);
    near.retain(|naming| naming.range.end <= stated.range.start || naming.range.start >= stated.range.end);

    // In "the $95,000 Initech deal", the name is that of the value before it.
    let follows = |naming: &Naming, value: &Range<usize>| value.end + 1 == naming.range.start;
    if near.iter().any(|naming| follows(naming, &stated.range) && naming.record.range == owner.range) {
        return None;
    }
    let is_taken =
        |naming: &Naming| suspect.values_near().any(|other| other.is_money() && follows(naming, &other.range));
    near.retain(|naming| !is_taken(naming));

    // The last name before the value counts, or else the only one after it, or else the only one in the request.
    let request = evidence.question();
    let is_answer = near.is_empty() && view.sentences().len() <= 2 && request.len() <= SIGHT_BYTES;
    let asked = if is_answer { namings(suspect, peers, request, 0..request.len()) } else { Vec::new() };
    let before = near.iter().rfind(|naming| naming.range.end <= stated.range.start);
    let subject = before
        .or_else(|| only(&near))
        .or_else(|| only(&asked))
        .filter(|subject| subject.record.range != owner.range)?;
    let own = counterpart(suspect, owner, subject.record)?;

    let next = near
        .iter()
        .find(|naming| naming.range.start >= stated.range.end && naming.record.range != subject.record.range);
    let claim = before.map_or(sentence.start, |naming| naming.range.end)..next.map_or(end, |next| next.range.start);
    let layout = Layout { suspect, near: &near, sentence: sentence.start..end, claim: claim.clone() };
    if is_described(suspect, owner, subject.record, claim) || !layout.is_plain(owner, own) {
        return None;
    }
    let value = quoting::name(slice(evidence.texts[seen.text].reading(), own.range.clone()));
    let message =
        format!("The evidence has it for another record; for {} it has {value}.", quoting::name(subject.name));
    let reason = Reason::new(message, [own.location(), seen.location()]);
    Some(Misplaced { name: Some(subject.name.to_lowercase()), words: Vec::new(), reason })
}

/// Where a part of `text` has a name that only one of the records has, in order.
fn namings<'a>(suspect: &Suspect, records: &[&'a Entry], text: &'a str, part: Range<usize>) -> Vec<Naming<'a>> {
    let (reading, mut found) = (suspect.evidence.texts[suspect.seen.text].reading(), Vec::new());
    for &record in records {
        for name in record.names(suspect.view.lexicon, reading) {
            let name = slice(reading, name.clone()).trim_start_matches('#').to_lowercase();
            let has_it =
                |other: &&Entry| other.range != record.range && has_word(slice(reading, other.range.clone()), &name);
            let mut starts = word_places(slice(text, part.clone()), &name).map(|at| part.start + at).peekable();
            if starts.peek().is_some() && !records.iter().any(has_it) {
                let ranges = starts.map(|start| start..start + name.len());
                found.extend(ranges.map(|range| Naming { name: slice(text, range.clone()), range, record }));
            }
        }
    }
    found.sort_by_key(|naming| (naming.range.end, Reverse(naming.range.start)));
    found
}

fn only<'n, 'a>(namings: &'n [Naming<'a>]) -> Option<&'n Naming<'a>> {
    namings.first().filter(|first| namings.iter().all(|naming| naming.record.range == first.record.range))
}

/// Whether the words of the `claim` turn to another record, as "instead" does, or the owner's colour.
fn is_described(suspect: &Suspect, owner: &Entry, named: &Entry, claim: Range<usize>) -> bool {
    let Suspect { view, stated, evidence, seen, .. } = *suspect;
    let reading = evidence.texts[seen.text].reading();
    let lead = view.lexicon.classes(view.prose_of(claim.start..stated.range.start.max(claim.start)));
    let pieces =
        owner.pieces(reading).take(MOST_PEERS).filter(|piece| piece.len() > 2 && !piece.contains(&seen.range.start));
    let mut words = pieces.map(|piece| slice(reading, piece).to_lowercase());
    lead.has_any(&[Class::Contrast, Class::Pause])
        || words.any(|word| {
            has_word(view.prose_of(claim.clone()), &word) && !has_word(slice(reading, named.range.clone()), &word)
        })
}

/// How the names and the values of one kind take turns around the suspect.
struct Layout<'a> {
    suspect: &'a Suspect<'a>,
    near: &'a [Naming<'a>],
    sentence: Range<usize>,
    /// From the name that the value is bound to, up to the next one.
    claim: Range<usize>,
}

impl Layout<'_> {
    /// Whether no other reading binds the value to its `owner`. `own` is the named record's true value.
    fn is_plain(&self, owner: &Entry, own: &Seen) -> bool {
        let Self { suspect, near, sentence, claim } = self;
        let alike = || suspect.values_near().filter(|other| is_same_kind(&other.value, &suspect.stated.value));
        let has_value = |part: Range<usize>| alike().any(|other| part.contains(&other.range.start));
        // As in "A and B cost 1 and 2", and in "2 for B".
        let mut owners =
            near.iter().filter(|naming| naming.record.range == owner.range && naming.range.start >= sentence.start);
        if owners.any(|Naming { range, .. }| {
            !has_value(range.end..if range.end <= claim.start { claim.start } else { sentence.end })
        }) {
            return false;
        }
        // Where the true value is given too, only "A costs 1, and B costs 2" is plain enough to show a swap.
        let first_name = near.iter().find(|naming| naming.range.start >= sentence.start);
        let is_named_first = claim.start > sentence.start
            && first_name.is_some_and(|first| !has_value(sentence.start..first.range.start));
        alike()
            .filter(|other| is_same(&other.value, &own.value))
            .all(|other| is_named_first && !claim.contains(&other.range.start))
    }
}

/// What the `named` record has in the place where the `owner` has the suspect.
fn counterpart<'a>(suspect: &Suspect<'a>, owner: &Entry, named: &Entry) -> Option<&'a Seen> {
    let (seen, reading) = (suspect.seen, suspect.evidence.texts[suspect.seen.text].reading());
    let key = |seen: &Seen, record: &Entry| {
        let is_name =
            record.shape == Shape::Row && record.pieces(reading).next().is_some_and(|first| first.end >= seen.key.end);
        if seen.position == Position::Field && !is_name { slice(reading, seen.key.clone()) } else { "" }
    };
    let values = suspect.evidence.values.within(seen.text, &named.range).iter();
    let names = named.names(suspect.view.lexicon, reading);
    // An id beside another record's name is more often a second subject than a mistake.
    let is_name = owner.names(suspect.view.lexicon, reading).iter().any(|name| name.contains(&seen.range.start));
    let is_alike =
        |other: &Seen, record| is_same_kind(&other.value, &seen.value) && key(other, record) == key(seen, owner);
    // A key may come twice, as under `seats` and under `prices`.
    let earlier = suspect.evidence.values.within(seen.text, &(owner.range.start..seen.range.start)).iter();
    let rank = earlier
        .filter(|other| !key(seen, owner).is_empty() && other.range != seen.range && is_alike(other, owner))
        .count();
    let alike = values.filter(|other| {
        !is_name && is_alike(other, named) && !names.iter().any(|name| name.contains(&other.range.start))
    });
    alike.take(rank + 1).last()
}

/// Where the item or the paragraph starts that has this offset.
fn start_of_topic(view: &View, offset: usize) -> usize {
    let (prose, sentence) = (view.prose(), &view.sentences()[view.sentence_index(offset)]);
    let earliest = prose.ceil_char_boundary(offset.saturating_sub(SIGHT_BYTES));
    if sentence.block == Block::TableRow {
        return sentence.range.start.max(earliest);
    }
    earliest + slice(view.text(), view.text().ceil_char_boundary(earliest)..offset).rfind("\n\n").unwrap_or(0)
}
