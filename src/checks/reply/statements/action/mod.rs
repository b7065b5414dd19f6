//! A statement of action: what was done to what, and how firmly the reply says that the agent did it.

pub(super) mod clause;
mod find;
mod grammar;

use std::ops::Range;

pub(super) use self::find::find;
use crate::checks::reply::lexicon::{Class, Families, Group, Lexicon, Token};

/// How many words on either side of a verb are read as its subject and its objects.
pub const REACH_WORDS: usize = 32;

/// From the weakest to the firmest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Firmness {
    /// Could as well describe something else, so it counts only beside a call that it fits: "the file I created".
    Incidental,
    /// "Your table is booked", "the order was cancelled".
    State,
    /// "The order has been cancelled", "Message sent:".
    Event,
    /// "I cancelled the order".
    Own,
}

#[derive(Clone, Debug)]
pub struct Action<'a> {
    pub range: Range<usize>,
    pub firmness: Firmness,
    pub verb: Token<'a>,
    /// Empty if it is general, and for a verb that no table lists.
    pub verbs: Families,
    /// Those of `verbs` that its object names, as in "sent an invitation".
    pub by_noun: Families,
    /// "All done".
    pub is_general: bool,
    /// The kind of thing that was acted on.
    pub head: Families,
    /// All the kinds of thing that it names.
    pub objects: Families,
    /// Its subject and what follows its verb, without the values that it says were replaced.
    pub words: Vec<Token<'a>>,
}

impl<'a> Action<'a> {
    /// `None` if the verb and its object name no action, as in "I made a list".
    pub fn new(
        lexicon: &Lexicon,
        firmness: Firmness,
        verb: Token<'a>,
        subject: &[Token<'a>],
        rest: &[Token<'a>],
    ) -> Option<Self> {
        let noun = head_noun(subject).or_else(|| head_noun(rest));
        let (head, mut named) = noun.map(|noun| (noun.meaning.object, noun.meaning.action)).unwrap_or_default();
        // "The return request" names a return.
        if head.meets(lexicon.group(Group::Tasks)) {
            let before = subject.iter().chain(rest).take_while(|word| noun.is_some_and(|noun| word.start < noun.start));
            named |= before.last().map(|word| word.meaning.action).unwrap_or_default();
        }
        if verb.is(Class::Intransitive) {
            named = subject.iter().fold(named, |named, word| named | word.meaning.action);
        }
        let own = if verb.meaning.past.is_empty() { verb.meaning.present } else { verb.meaning.past };
        let mut verbs = own;
        if verb.is(Class::Light) || verbs.meets(lexicon.group(Group::Making)) {
            verbs |= named;
        }
        let is_bare = subject.iter().chain(rest).all(|word| word.is_any(&[Class::Determiner, Class::Filler]));
        let is_about_task = head.meets(lexicon.group(Group::Tasks)) || is_bare;
        let is_general = verb.is(Class::General) || (verbs.is_empty() && verb.is(Class::Finishing) && is_about_task);
        if verbs.is_empty() && !is_general && verb.is_listed() {
            return None;
        }
        let words: Vec<Token> = without_origins(subject).chain(without_origins(rest)).collect();
        // "Emailed" names its means.
        let mut objects = words.iter().fold(verb.meaning.object, |objects, word| objects | word.meaning.object);
        if words.iter().any(|word| is_file_name(lexicon, word)) {
            objects |= lexicon.group(Group::Files);
        }
        // "I've transferred you" hands the conversation over, and "I've transferred $50" does not.
        let handing_over = lexicon.group(Group::HandingOver);
        if head.meets(lexicon.group(Group::Money)) && !(verbs - handing_over).is_empty() {
            verbs = verbs - handing_over;
        }
        let start = subject.first().map_or(verb.start, |word| word.start);
        Some(Self {
            range: start..rest.last().unwrap_or(&verb).end(),
            firmness: if verb.is(Class::Checking) { firmness.min(Firmness::Event) } else { firmness },
            verb,
            verbs,
            by_noun: verbs - own,
            is_general,
            head,
            objects,
            words,
        })
    }

    /// Whether a reply could hold work of this kind itself.
    pub fn is_composing(&self, lexicon: &Lexicon) -> bool {
        (self.verbs - lexicon.group(Group::Composing)).is_empty()
    }

    /// "I've added a table below".
    pub fn points_at_work(&self, lexicon: &Lexicon) -> bool {
        let is_text =
            self.head == lexicon.group(Group::Texts) && self.objects == self.head && !self.has_standing_object();
        let showable =
            lexicon.group(Group::Abstract) | lexicon.group(Group::Carriers) | lexicon.group(Group::Containers);
        let is_shown = self.has(Class::Pointer) && (self.head - showable).is_empty();
        self.is_composing(lexicon) && (self.verb.is(Class::Draft) || is_text || is_shown)
    }

    pub fn has(&self, role: Class) -> bool {
        self.words.iter().any(|word| word.is(role))
    }

    /// Whether its object was there before the reply, as in "added it to the reading list" and unlike in "made a list".
    fn has_standing_object(&self) -> bool {
        let head = self.words.iter().position(|word| word.meaning.is_noun()).unwrap_or_default();
        let before = &self.words[..head];
        let is_named = before.last().is_some_and(|word| !word.is_listed() || word.is(Class::Yours));
        is_named
            && (self.firmness == Firmness::Event
                || before.iter().any(|word| word.is_any(&[Class::Recipient, Class::Yours])))
    }

    /// Whether these bytes of the reply start within its words.
    pub fn names(&self, range: &Range<usize>) -> bool {
        self.words.iter().any(|word| word.range().contains(&range.start))
    }
}

/// The last word of the first run of nouns: "confirmation" in "the payment confirmation for your order".
pub fn head_noun<'t, 'a>(words: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let is_noun = |word: &Token| word.meaning.is_noun();
    let mut rest = words.iter().skip_while(|word| !is_noun(word)).peekable();
    let mut head = rest.next()?;
    while let Some(word) = rest.next_if(|word| is_noun(word) || word.is(Class::Attributive)) {
        if is_noun(word) {
            head = word;
        }
    }
    Some(head)
}

/// Leaves out "from Monday" in "from Monday to Friday", and "Ann" in "the e-mail by Ann to Bob".
fn without_origins<'a>(words: &[Token<'a>]) -> impl Iterator<Item = Token<'a>> {
    let (mut is_origin, mut follows_agent) = (false, false);
    words.iter().copied().filter(move |word| {
        if std::mem::replace(&mut follows_agent, word.is(Class::Agent)) && !word.meaning.is_noun() {
            return false;
        }
        is_origin = word.is(Class::Origin) || (is_origin && !word.is(Class::Recipient));
        !is_origin || word.meaning.is_noun() && word.mark().is_none()
    })
}

fn is_file_name(lexicon: &Lexicon, word: &Token) -> bool {
    let Some((name, extension)) = word.text.rsplit_once('.') else { return false };
    name.len() > 1 && !name.contains('@') && lexicon.meaning(extension).is(Class::FileExtension)
}
