//! `evidenced ask`.

use std::path::PathBuf;

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, output};
use crate::{
    api::{
        files,
        json::{self, Object},
        limits,
        proto::{AskRequest, Source},
    },
    engine::executor,
};

/// Answer with the first current document that has every term, or decline
///
/// Reads {"query": "…", "documents": [{"id": "…", "text": "…", "current": true}]}, and prints
/// {"status": "answered" or "insufficient", "answer": "…", "citations": [{"id": "…", "quote": "…"}]}.
///
/// The punctuation around words is ignored. It declines with "Not enough evidence to answer.", or in Chinese with
/// "资料不足，无法回答".
#[derive(clap::Args)]
#[command(after_help = "Example:\n  evidenced ask question.json --language zh")]
pub struct Args {
    /// The question and its documents, or - for standard input
    #[arg(value_name = "FILE|-")]
    file: PathBuf,
    /// The language in which to decline
    #[arg(long, default_value = "en", value_parser = ["en", "zh"])]
    language: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    query: String,
    documents: Vec<Object<Document>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    id: String,
    text: String,
    current: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Answer> {
        let text = files::read_text(&self.file, limits::REQUEST_BYTES as u64)?;
        let Question { query, documents } = json::parse(&text).with_context(|| self.file.display().to_string())?;
        let sources =
            documents.into_iter().map(|Object(Document { id, text, current })| Source { id, text, outdated: !current });
        let response = executor::ask(AskRequest { query, sources: sources.collect(), language: self.language })
            .map_err(|error| anyhow::anyhow!(error.message.replacen("sources", "documents", 1)))?;
        let citations: Vec<_> =
            response.citations.iter().map(|cited| json!({"id": cited.document_id, "quote": cited.quote})).collect();
        let status = if response.answered { "answered" } else { "insufficient" };
        output::print_json(&json!({"status": status, "answer": response.answer, "citations": citations}))?;
        Ok(Answer::Yes)
    }
}
