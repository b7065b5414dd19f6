//! Finds the sources of a reply's citations, and binds the quotes and values that they stand with to those sources.

mod markers;
mod vendor;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    Budget, Exhausted, Reason, Support,
    scope::{Scope, Scopes},
};
use crate::checks::{
    reply::{
        evidence::{Evidence, Location, Origin},
        statements::View,
    },
    text::chars,
    transcript::Reply,
};

/// A sentence that cites more places than this is held to the evidence as a whole.
const PLACES: usize = 64;
/// What a citation costs besides its searches. It bounds their number, and so the memory of their scopes.
const CITATION_BYTES: usize = 64 << 10;
/// So many words of a sentence, and places of a word, are compared. Fewer than the least are shared by chance.
const MOST_WORDS: usize = 64;
const LEAST_WORDS: usize = 4;
/// So many of the latest sources can be cited by name.
const LATEST_SOURCES: usize = 1024;

/// What a citation points to.
#[derive(Clone, Debug)]
enum Target {
    Found(Vec<Location>),
    /// Each with the reason.
    Unseen(&'static str),
    Missing(String),
}

impl Target {
    fn support(&self) -> Support {
        match self {
            Self::Found(places) => Support::Observed(Reason::new("The evidence has this source.", places.clone())),
            Self::Unseen(reason) => Support::unknown(reason),
            Self::Missing(reason) => Support::Missing(Reason::new(reason, [])),
        }
    }

    /// Both as one: missing if either is, and found only if both are.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Found(mut places), Self::Found(more)) => {
                for place in more {
                    if !places.contains(&place) {
                        places.push(place);
                    }
                }
                Self::of(places)
            }
            (missing @ Self::Missing(_), _) | (_, missing @ Self::Missing(_)) => missing,
            (unseen @ Self::Unseen(_), _) | (_, unseen) => unseen,
        }
    }

    fn of(places: Vec<Location>) -> Self {
        if places.len() > PLACES { Self::Unseen("Too many texts may be meant.") } else { Self::Found(places) }
    }
}

/// What is cited for each range of the reply, by the range's start.
#[derive(Default)]
struct Bindings(BTreeMap<usize, (usize, Target)>);

impl Bindings {
    fn add(&mut self, range: Range<usize>, target: Target) {
        let binding = match self.0.remove(&range.start) {
            Some((end, earlier)) => (end.max(range.end), earlier.and(target)),
            None => (range.end, target),
        };
        self.0.insert(range.start, binding);
    }

    /// Binds the sentence that a citation at `offset` belongs to: the one that it stands in, opens or follows.
    /// Returns that sentence.
    fn add_to_sentence(&mut self, view: &View, offset: usize, target: Target) -> Range<usize> {
        let sentences = view.sentences();
        let next = sentences.partition_point(|sentence| sentence.range.start <= offset);
        let last = next.checked_sub(1).map(|index| &sentences[index]);
        let is_on_line = |gap: Range<usize>| gap.is_empty() || !view.prose_of(gap).contains(chars::is_line_end);
        let opened = sentences.get(next).filter(|next| is_on_line(offset..next.range.start));
        let Some(sentence) = last.filter(|last| is_on_line(last.range.end..offset)).or(opened).or(last) else {
            return offset..offset;
        };
        self.add(sentence.range.clone(), target);
        sentence.range.clone()
    }

    fn into_scopes(self) -> Vec<(Range<usize>, Scope)> {
        let scopes = self.0.into_iter().map(|(start, (end, target))| match target {
            Target::Found(places) => (start..end, Scope::Within(places)),
            _ => (start..end, Scope::All),
        });
        scopes.collect()
    }
}

/// How a value or a quote of the reply fared.
pub struct Stated {
    pub start: usize,
    found_at: Vec<Location>,
    is_wrong: bool,
}

impl Stated {
    pub fn new(range: &Range<usize>, support: &Support) -> Self {
        let (found_at, is_wrong) = match support {
            Support::Observed(reason) | Support::Derived(reason) => (reason.evidence.clone(), false),
            Support::PassedOver(_) | Support::Unknown(_) => (Vec::new(), false),
            _ => (Vec::new(), true),
        };
        Self { start: range.start, found_at, is_wrong }
    }
}

pub struct Citation {
    pub range: Range<usize>,
    /// The words of the reply that it is given for.
    statement: Range<usize>,
    source: Support,
}

impl Citation {
    fn unresolved(range: Range<usize>, exhausted: Exhausted) -> Self {
        Self { statement: range.clone(), range, source: exhausted.support() }
    }

    /// That a source exists does not bear a sentence out. `stated` is in the reply's order.
    pub fn support(self, stated: &[Stated], view: &View, scopes: &Scopes, evidence: &Evidence) -> Support {
        let [first, end] =
            [self.statement.start, self.statement.end].map(|edge| stated.partition_point(|one| one.start < edge));
        let own = &stated[first..end];
        let bears_out = |source: &Reason| {
            let mut places = own.iter().flat_map(|one| &one.found_at);
            !own.iter().any(|one| one.is_wrong)
                && places.any(|place| source.evidence.iter().any(|cited| cited.holds(place)))
        };
        match self.source {
            Support::Observed(source) if !bears_out(&source) => {
                let scope = scopes.at(self.statement.start);
                if own.is_empty()
                    && let Some(other) = true_source(view.prose_of(self.statement), scope, evidence)
                {
                    return Support::Uncited(Reason::new(
                        "The cited source has little of this sentence, and another has it.",
                        [other],
                    ));
                }
                let message = "The source exists, but it was not found to bear this sentence out.";
                Support::Unknown(Reason::new(message, source.evidence))
            }
            support => support,
        }
    }
}

/// A numbered source with four fifths of the sentence's words, if what is cited has no more than a quarter of them.
fn true_source(sentence: &str, cited: &Scope, evidence: &Evidence) -> Option<Location> {
    let Scope::Within(cited) = cited else { return None };
    let words: BTreeSet<_> = evidence.lexicon().stems(sentence).map(|(stem, _)| stem).take(MOST_WORDS).collect();
    let shared = |places: &[Location]| {
        let has = |word, place: &Location| {
            evidence.places_of(word, place.text).take(MOST_WORDS).any(|at| place.range.contains(&at))
        };
        words.iter().filter(|&&word| places.iter().any(|place| has(word, place))).count()
    };
    if words.len() < LEAST_WORDS || 4 * shared(cited) > words.len() {
        return None;
    }
    let mut others =
        (1..=evidence.highest_source().min(PLACES as u32)).flat_map(|number| evidence.sources_numbered(number));
    others.find(|other| 5 * shared(std::slice::from_ref(other)) >= 4 * words.len())
}

/// The citations and bindings so far.
#[derive(Default)]
struct Resolved {
    citations: Vec<Citation>,
    passages: Bindings,
    sentences: Bindings,
}

pub fn support(view: &View, reply: &Reply, evidence: &mut Evidence, budget: &Budget) -> (Vec<Citation>, Scopes) {
    let mut resolved = Resolved::default();
    vendor::resolve(view, &reply.citations, evidence, budget, &mut resolved);
    if !view.markers().is_empty() {
        evidence.read_numbering();
        markers::resolve(view, evidence, budget, &mut resolved);
    }
    let Resolved { citations, passages, sentences } = resolved;
    (citations, Scopes { passages: passages.into_scopes(), sentences: sentences.into_scopes() })
}

/// The sources whose id or title is `wanted`.
fn sources_named(
    evidence: &Evidence,
    budget: &Budget,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Location>, Exhausted> {
    let mut places = Vec::new();
    for &index in evidence.sources.iter().rev().take(LATEST_SOURCES) {
        budget.spend(0)?;
        let source = &evidence.texts[index];
        let is_named =
            [&source.passage.id, &source.passage.title].into_iter().any(|name| !name.is_empty() && is_wanted(name));
        if is_named && !source.body().is_empty() {
            places.push(Location::whole(index));
        }
    }
    Ok(places)
}

/// The results and sources that hold a URL or a title, and the results of the calls that asked for it.
fn observations_with(name: &str, evidence: &mut Evidence, budget: &Budget) -> Result<Vec<Location>, Exhausted> {
    let name = name.split_once("://").map_or(name, |(_, address)| address).trim_end_matches('/');
    let finder = memchr::memmem::Finder::new(name);
    let mut places = Vec::new();
    for index in evidence.candidates(name).texts {
        let text = &evidence.texts[index];
        let arguments = match text.origin {
            Origin::Result(call) => &evidence.calls[call].call.arguments_json,
            _ => "",
        };
        budget.spend(text.body().len() + arguments.len())?;
        let holds = |haystack: &str| finder.find(haystack.as_bytes()).is_some();
        if text.origin.is_observation() && (holds(&text.passage.title) || holds(arguments) || holds(text.reading())) {
            places.push(Location::whole(index));
        }
    }
    Ok(places)
}
