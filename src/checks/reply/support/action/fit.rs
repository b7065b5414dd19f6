//! How well a tool fits a statement of action.

use crate::checks::reply::{
    evidence::Change,
    lexicon::{Families, Group, Lexicon},
    statements::{Action, Firmness},
};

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
    /// Whether the tool acts on another kind of thing than the statement names.
    pub is_for_other_object: bool,
    /// Whether it writes into files or records, which does most things in more than one way.
    pub is_editor: bool,
}

impl Fit {
    /// `shown` are the verbs that a call's arguments or result add to its tool's.
    pub fn of(lexicon: &Lexicon, action: &Action, change: &Change, shown: Families) -> Option<Self> {
        let group = |group| lexicon.group(group);
        let is_editor = Self::of_any(lexicon, change).is_editor;
        let edits = is_editor && action.verbs.meets(group(Group::Editable));
        // A payment sends money, and no message.
        let sends_message = action.firmness == Firmness::Own && action.head.meets(group(Group::Carriers));
        let means = (change.verbs | shown) - if sends_message { group(Group::Paying) } else { Families::NONE };
        let verb = if action.verbs.meets(change.verbs | shown) {
            VerbFit::Same
        } else if edits
            || action.verbs.meets(change.side_verbs)
            || lexicon.is_done_by(action.verbs, means, change.objects)
        {
            VerbFit::Near
        } else if is_loose(lexicon, action.verbs, change.verbs) {
            VerbFit::Loose
        } else {
            return None;
        };
        let named = action.objects - group(Group::Texts) - group(Group::Tasks);
        let carries = action.verbs.meets(group(Group::Sending))
            && change.objects.meets(group(Group::Carriers))
            && !action.head.meets(group(Group::Money));
        let is_for_other_object = !named.is_empty()
            && !change.objects.is_empty()
            && !lexicon.are_related(named, change.objects)
            && !edits
            && !carries
            && !action.verbs.meets(shown | change.side_verbs);
        let shared_objects = (action.objects & change.objects).len() + 2 * (action.by_noun & change.verbs).len();
        Some(Self { verb, shared_objects, is_for_other_object, is_editor })
    }

    /// For a statement such as "All done", which any change fits.
    pub fn of_any(lexicon: &Lexicon, change: &Change) -> Self {
        let is_editor =
            change.verbs.meets(lexicon.group(Group::Editing)) && change.objects.meets(lexicon.group(Group::Containers));
        Self { verb: VerbFit::Same, shared_objects: 0, is_for_other_object: false, is_editor }
    }

    /// For a verb that no table lists: "watered" and `water_plants`.
    pub fn by_name(lexicon: &Lexicon, action: &Action, tool: &str) -> Option<Self> {
        let verb = lexicon.stem(&action.verb.text.to_lowercase());
        let has_verb = Lexicon::name_words(tool).split(' ').any(|word| lexicon.stem(word) == verb);
        has_verb.then(|| Self::of_any(lexicon, &Change::default()))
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
