//! Whether an event could have happened when it did.

use super::{
    Check, VersionHistory,
    context::AuditContext,
    failures::{READ, RESERVE, SEARCH},
    text,
    violations::Violations,
};
use crate::api::proto::{Action, ActionState, Document, PromptKind, Receipt, Rules, Stock, event::Kind};

const RESULT_CHARS: usize = 200;

pub fn check(context: &AuditContext<'_>, kind: &Kind, violations: &mut Violations<'_>) {
    let AuditContext { rules, history, .. } = context;
    match kind {
        Kind::Searched(searched) => check_use(rules, SEARCH, &searched.document_ids, violations),
        Kind::Read(Document { id, sha256, .. }) if Document::is_attachment(id) => {
            check_use(rules, READ, [], violations);
            violations.require(history.has_seen(id, sha256), Check::Sequence, format_args!("{id:?} was not attached"));
        }
        Kind::Read(read @ Document { id, .. }) => {
            check_use(rules, READ, [id], violations);
            let cause =
                format_args!("it read a version of {id:?} that was not current, or that has been changed since");
            violations.require(context.has_current(id, |stored| is_same_version(stored, read)), Check::Sequence, cause);
        }
        Kind::Missed(_) => {
            let allowed = allows(rules, READ) || allows(rules, RESERVE);
            violations.require(allowed, Check::Permission, "the rules allow no tool that can miss");
        }
        Kind::Reserved(receipt) => check_receipt(context, receipt, violations),
        Kind::Shortage(shortage) => {
            check_use(rules, RESERVE, [&shortage.item_id], violations);
            violations.require(shortage.available < shortage.requested, Check::Sequence, "the stock was not short");
        }
        Kind::Released(receipt) => {
            let was_held = history.receipt(&receipt.id) == Some(&Receipt { released: false, ..receipt.clone() });
            violations.require(was_held, Check::Receipts, format_args!("the run held no receipt {:?}", receipt.id));
        }
        Kind::Denied(tool) => {
            violations.require(!allows(rules, tool), Check::Permission, format_args!("the rules allow {tool:?}"));
        }
        Kind::Attached(document) => {
            let id = format!("@{}", history.attachments.len() + 1);
            violations.require(document.id == id, Check::Sequence, format_args!("the attachment should be {id}"));
        }
        Kind::Action(action) => check_action(context, action, violations),
        Kind::Adopted(Action { id, tool, .. }) => {
            check_use(rules, tool, [], violations);
            let was_announced = history.action(id).is_some_and(|(_, known)| {
                known.action.appended && known.action.state() == ActionState::Pending && known.action.tool == *tool
            });
            violations.require(was_announced, Check::Sequence, format_args!("no transcript had announced {id:?}"));
        }
        Kind::Refused(refused) => {
            violations.require(!refused.refusals.is_empty(), Check::Sequence, "it gives no reason")
        }
        Kind::Prompt(prompt) => {
            violations.require(prompt.kind() != PromptKind::Unspecified, Check::Sequence, "the prompt has no kind");
        }
        Kind::Concluded(_) | Kind::Delivery(_) | Kind::Restored(_) | Kind::Expired(_) => {}
    }
}

fn is_same_version(stored: &Document, read: &Document) -> bool {
    (&stored.sha256, &stored.title, stored.version) == (&read.sha256, &read.title, read.version)
        && (stored.valid_from, stored.valid_until) == (read.valid_from, read.valid_until)
        && stored.original == read.original
}

/// `shown` is the stock that the event says the run saw.
pub fn check_stock(kind: &Kind, shown: Option<&Stock>, violations: &mut Violations<'_>) {
    let Some(Stock { item_id, .. }) = shown else { return };
    let was_read = matches!(kind, Kind::Read(document) if document.id == *item_id);
    violations.require(was_read, Check::Sequence, format_args!("it shows the stock of {item_id:?} without reading it"));
}

fn allows(rules: &Rules, tool: &str) -> bool {
    rules.tools.as_ref().is_none_or(|tools| tools.only.iter().any(|allowed| allowed == tool))
}

fn check_use<'i>(
    rules: &Rules,
    tool: &str,
    ids: impl IntoIterator<Item = &'i String>,
    violations: &mut Violations<'_>,
) {
    violations.require(allows(rules, tool), Check::Permission, format_args!("the rules do not allow {tool:?}"));
    for id in ids {
        let admits = |entry: &String| entry == id || (entry.ends_with('/') && id.starts_with(entry));
        let in_scope = rules.documents.as_ref().is_none_or(|scope| scope.only.iter().any(admits));
        violations.require(in_scope, Check::Permission, format_args!("{id:?} is out of scope"));
    }
}

fn check_receipt(context: &AuditContext<'_>, receipt: &Receipt, violations: &mut Violations<'_>) {
    let Receipt { id, item_id, .. } = receipt;
    check_use(context.rules, RESERVE, [item_id], violations);
    let may_be_erased = context.input.archive.history() == VersionHistory::PartlyErased;
    let exists = may_be_erased || context.has_current(item_id, |_| true);
    violations.require(exists, Check::Sequence, format_args!("{item_id:?} had no current version"));
    let is_new = !receipt.released && context.history.receipt(id).is_none();
    let is_own = receipt.run_id == context.input.run.id;
    violations.require(is_new && is_own, Check::Receipts, format_args!("{id:?} is not a new receipt of this run"));
}

fn check_action(context: &AuditContext<'_>, action: &Action, violations: &mut Violations<'_>) {
    let Action { id, tool, result_document_id, .. } = action;
    let known = context.history.action(id).map(|(_, known)| known);
    if action.refused {
        let has_failed = known.is_none()
            && !action.appended
            && action.state() == ActionState::Failed
            && result_document_id.is_empty();
        let cause = format_args!("the refused action {id:?} did more than fail");
        return violations.require(has_failed, Check::Sequence, cause);
    }
    // A call that was already made is recorded whatever its size, and whatever the rule on tools.
    let may_omit = action.appended && action.arguments_json.is_empty();
    violations.require(
        !action.arguments_omitted || may_omit,
        Check::Sequence,
        format_args!("{id:?} lacks its arguments"),
    );
    if action.state() == ActionState::Pending {
        if !action.appended {
            check_use(context.rules, tool, [], violations);
        }
        return violations.require(
            known.is_none(),
            Check::Sequence,
            format_args!("the action {id:?} had begun before"),
        );
    }
    let was_pending = known.is_some_and(|begun| {
        begun.action.state() == ActionState::Pending
            && begun.action.tool == *tool
            && (begun.action.appended, begun.action.arguments_omitted) == (action.appended, action.arguments_omitted)
            && begun.arguments_sha256 == text::sha256(&action.arguments_json)
    });
    violations.require(was_pending, Check::Sequence, format_args!("no such action as {id:?} was pending"));
    let attached = context.history.attachments.get(result_document_id);
    let agrees = match attached.and_then(|sha256| context.input.archive.text(sha256)) {
        Some(whole) => whole.body().chars().take(RESULT_CHARS).eq(action.result.chars()),
        None => action.result.is_empty() && result_document_id.is_empty(),
    };
    violations.require(
        agrees,
        Check::Sequence,
        format_args!("the result of {id:?} is not the start of its attachment"),
    );
}
