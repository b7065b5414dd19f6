//! How well a tool, and then one of its calls, fits a claim.

use super::{
    arguments::has_word,
    claim::Claim,
    tools::{Change, name_words},
};
use crate::checks::reply::words::{Families, Group, Lexicon};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerbFit {
    /// A change to a record may amount to it, as `update_order` to "cancelled".
    Loose,
    /// Another verb does it too, as `create_event` does "invited".
    Near,
    Same,
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub verb: VerbFit,
    /// How many kinds of object both name. An object that names the tool's very action counts double.
    pub shared_objects: u32,
    /// Whether the tool acts on another kind of thing than the claim names.
    pub is_for_other_object: bool,
    /// Whether it writes into files or records, which does most things in more than one way.
    pub is_editor: bool,
}

impl Fit {
    /// `shown` are the verbs that a call's arguments or result add to its tool's.
    pub fn of(lexicon: &Lexicon, claim: &Claim, change: &Change, shown: Families) -> Option<Self> {
        let group = |group| lexicon.group(group);
        let is_editor = change.verbs.meets(group(Group::Editing)) && change.objects.meets(group(Group::Containers));
        let edits = is_editor && claim.verbs.meets(group(Group::Editable));
        let verb = if claim.verbs.meets(change.verbs | shown) {
            VerbFit::Same
        } else if edits
            || claim.verbs.meets(change.side_verbs)
            || lexicon.is_done_by(claim.verbs, change.verbs, change.objects)
        {
            VerbFit::Near
        } else if is_loose(lexicon, claim.verbs, change.verbs) {
            VerbFit::Loose
        } else {
            return None;
        };
        let named = claim.objects - group(Group::Texts) - group(Group::Tasks);
        let carries = claim.verbs.meets(group(Group::Sending))
            && change.objects.meets(group(Group::Carriers))
            && !claim.head.meets(group(Group::Money));
        let is_for_other_object = !named.is_empty()
            && !change.objects.is_empty()
            && !lexicon.are_akin(named, change.objects)
            && !edits
            && !carries
            && !claim.verbs.meets(shown | change.side_verbs);
        let shared_objects = (claim.objects & change.objects).len() + 2 * (claim.deed & change.verbs).len();
        Some(Self { verb, shared_objects, is_for_other_object, is_editor })
    }

    /// For a verb that no table lists: "watered" and `water_plants`.
    pub fn by_name(lexicon: &Lexicon, claim: &Claim, tool: &str) -> Option<Self> {
        let stem = lexicon.stem(claim.verb.text)?.to_lowercase();
        // The stem may have lost an "e", or doubled or changed its last letter.
        let is_its_verb = |word: &str| {
            let shared = word.bytes().zip(stem.bytes()).take_while(|(one, other)| one == other).count();
            shared >= 3 && shared + 1 >= word.len() && shared + 1 >= stem.len()
        };
        let fit = Self { verb: VerbFit::Same, shared_objects: 0, is_for_other_object: false, is_editor: false };
        name_words(tool).split(' ').any(is_its_verb).then_some(fit)
    }

    pub fn score(&self) -> u32 {
        2 * self.verb as u32 + self.shared_objects
    }
}

fn is_loose(lexicon: &Lexicon, claimed: Families, done: Families) -> bool {
    let updating = lexicon.group(Group::Updating);
    done.is_empty()
        || (done.meets(updating) && !claimed.meets(lexicon.group(Group::BeyondUpdating)))
        || (claimed.meets(updating) && !(done - lexicon.group(Group::Sending)).is_empty())
}

/// The targets of a call that the claim's text names. One or two letters or digits would be found by chance.
pub fn named_targets<'t>(claim: &'t str, targets: &'t [String]) -> impl Iterator<Item = &'t String> {
    targets.iter().filter(move |target| target.len() > 2 && has_word(claim, target))
}
