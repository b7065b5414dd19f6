//! A whole answer, checked against files.

use std::path::Path;

use super::{REPAIR_HINT, check_quotes, diagnostic, mention};
use crate::{
    api::{
        files, json,
        proto::{CheckReplyResponse, Mention, MentionKind, MentionStatus, Source, Verdict, VerifyClaimsResponse},
        quoting::visible,
    },
    checks::{
        reply::{self, Settings, rules},
        text::Text,
        transcript::{Conversation, Item, Passage, Reply},
    },
    cli::output::{self, BAD, GOOD, count, say},
};

const TYPOGRAPHY: &str = "It differs from the source in typography.";

pub struct Checked {
    name: String,
    answer: Text,
    response: CheckReplyResponse,
    /// One check for each mention that is a quote.
    quotes: VerifyClaimsResponse,
}

impl Checked {
    pub fn of(path: &Path, sources: Vec<Source>, settings: &Settings, repair: bool) -> anyhow::Result<Self> {
        let reply = Reply::new(files::read_text(path, files::DOCUMENT_BYTES)?);
        let mut response = CheckReplyResponse { passed: true, ..CheckReplyResponse::default() };
        if !reply.text.trim().is_empty() {
            reply::validate(&reply.text)?;
            let items = sources.iter().map(|source| Item::Source(Passage::new(&source.id, source.text.clone())));
            let conversation = Conversation { tools: Vec::new(), items: items.collect(), has_tools: true };
            response = reply::check(settings, &conversation, &reply, reply::NEVER_CANCELLED);
        }
        let quoted = response.mentions.iter().filter(|found| is_quote(found)).map(|found| found.text.clone());
        let quotes = check_quotes(quoted.collect(), sources, repair)?;
        // The reply check always repairs, which this command does only when asked.
        for (found, check) in response.mentions.iter_mut().filter(|found| is_quote(found)).zip(&quotes.checks) {
            if check.verdict() == Verdict::Typography && found.status() == MentionStatus::Observed {
                found.set_status(MentionStatus::Unsupported);
                found.rule = rules::QUOTE_NOT_FOUND.id.to_owned();
                found.message = TYPOGRAPHY.to_owned();
                response.passed = false;
            }
        }
        Ok(Self { name: visible(&path.display().to_string()), answer: Text::new(reply.text), response, quotes })
    }

    /// An answer in which nothing could be checked is not supported.
    pub fn is_supported(&self) -> bool {
        self.response.passed && self.supported() > 0
    }

    pub fn print_json(&self) -> anyhow::Result<()> {
        let mut value = json::to_value(&self.quotes)?;
        value["passed"] = self.is_supported().into();
        value["mentions"] = json::to_value(&self.response)?["mentions"].take();
        output::print_json(&value)
    }

    pub fn print(&self) -> anyhow::Result<()> {
        let mentions = &self.response.mentions;
        let mut quotes = self.quotes.claims.iter().zip(&self.quotes.checks);
        for found in mentions {
            let quote = if is_quote(found) { quotes.next() } else { None };
            // A quote's own check knows nothing of markers, so it speaks only where it agrees.
            match quote.filter(|(_, check)| found.status() == status_of(check.supported)) {
                Some((claim, check)) => say!("{}", diagnostic::render(claim, check)),
                None => {
                    let line = self.answer.line_at(found.utf8.unwrap_or_default().start as usize);
                    say!("{}", mention::render(found, self.answer.body(), &format!("{}:{line}", self.name)));
                }
            }
        }
        if mentions.is_empty() {
            say!("{BAD}no quotes{BAD:#}, values, markers or actions are in the answer, so nothing was checked");
            return Ok(());
        }
        let style = if self.is_supported() { GOOD } else { BAD };
        say!("{style}{} of {} supported{style:#}", self.supported(), count(mentions.len(), "mention"));
        if mentions.iter().any(|found| found.message == TYPOGRAPHY) {
            say!("{REPAIR_HINT}");
        }
        if mentions
            .iter()
            .any(|found| found.kind() == MentionKind::Action && found.status() == MentionStatus::Unsupported)
        {
            say!("Files cannot show what an agent did. `evidenced scan` checks that against its calls.");
        }
        Ok(())
    }

    fn supported(&self) -> usize {
        let is_supported =
            |found: &&Mention| matches!(found.status(), MentionStatus::Observed | MentionStatus::Derived);
        self.response.mentions.iter().filter(is_supported).count()
    }
}

fn is_quote(mention: &Mention) -> bool {
    mention.kind() == MentionKind::Quote
}

fn status_of(is_supported: bool) -> MentionStatus {
    if is_supported { MentionStatus::Observed } else { MentionStatus::Unsupported }
}
