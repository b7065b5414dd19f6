//! Whether words that no call bears on needed one. They may as well tell of the world, or of the reply itself.

use super::{
    claim::{Claim, Form},
    fit::{Fit, VerbFit},
    shown,
};
use crate::checks::reply::{
    evidence::Evidence,
    view::View,
    words::{Group, Role},
};

/// How much a reply has besides a claim, and so whether the work may be in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Sentence,
    Sentences,
    /// Several lines, a quotation or code.
    Layout,
}

impl Extent {
    pub fn of(view: &View) -> Self {
        if view.text().trim().contains(['\n', '`', '"', '“', ':', '：']) {
            Self::Layout
        } else if view.sentences().len() > 1 {
            Self::Sentences
        } else {
            Self::Sentence
        }
    }
}

/// `tool` is the fit of a tool that was offered for it.
pub fn needs_call(evidence: &Evidence, claim: &Claim, tool: Option<Fit>, extent: Extent) -> bool {
    if claim.verbs.is_empty() {
        return tool.is_some();
    }
    let lexicon = evidence.settings.lexicon();
    let is_outward = !(claim.objects - lexicon.group(Group::Inward)).is_empty() || claim.verb.is(Role::Light);
    let is_users = is_outward && claim.has(Role::Yours);
    let has_tool = tool.is_some_and(|fit| is_outward || fit.is_editor || fit.verb == VerbFit::Same);
    let is_chat_work = evidence.tools().is_empty() && !is_outward && claim.verbs.meets(lexicon.group(Group::Editing));
    let may_hold_work = extent == Extent::Layout || (extent == Extent::Sentences && is_chat_work);
    // That a file could be written does not make a claim of "the e-mails have been marked as read".
    let is_any_editor =
        is_outward && tool.is_some_and(|fit| fit.is_editor && fit.verb < VerbFit::Same && fit.shared_objects == 0);
    match claim.form {
        Form::Own if claim.is_composing(lexicon) => has_tool || is_users || !may_hold_work,
        Form::Own if (claim.verbs - lexicon.group(Group::Figurative)).is_empty() => {
            is_outward || tool.is_some_and(|fit| fit.verb == VerbFit::Same)
        }
        Form::Own => true,
        Form::Event if has_tool && !is_any_editor => true,
        Form::Event => {
            (is_users || (is_outward && !evidence.calls().is_empty()))
                && !claim.verbs.meets(lexicon.group(Group::ByOthers))
                && !shown::is_on_record(evidence, claim)
                && !shown::was_told(evidence, claim)
        }
        Form::State => {
            ((has_tool && is_outward) || (is_users && claim.verb.is(Role::State)))
                && !shown::is_on_record(evidence, claim)
                && !shown::was_told(evidence, claim)
        }
        Form::Allusion => false,
    }
}
