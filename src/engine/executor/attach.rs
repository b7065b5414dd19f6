//! AttachDocument: freezing a text for one run to cite.

use super::{
    Executor, documents,
    step::{self, RunName},
};
use crate::{
    api::{
        error::{Error, Result},
        limits,
        proto::{AttachDocumentRequest, AttachDocumentResponse, Document, event::Kind},
        validate,
    },
    checks::text,
    engine::store::{
        Transaction,
        attachments::{self, Attachment},
        events::Entry,
        runs::RunRow,
        versions::Body,
    },
};

/// A text to attach, hashed before it reaches the writer.
pub(super) struct Enclosure {
    pub body: String,
    sha256: String,
    /// An action's result counts against no limit, since the action has already run.
    is_result: bool,
}

impl Executor {
    pub async fn attach_document(&self, request: AttachDocumentRequest) -> Result<AttachDocumentResponse> {
        let AttachDocumentRequest { run_id, title, body } = request;
        validate::name("run_id", &run_id)?;
        validate::chars("title", &title, limits::NAME_CHARS)?;
        validate::body("body", &body)?;
        let body_bytes = body.len();
        let prepare = || (documents::title(&title, &body).unwrap_or_default(), Enclosure::new(body, false));
        let (title, enclosure) = self.compute(body_bytes, prepare).await;
        let attached = self.writer.write(move |transaction| {
            let mut run = RunName::existing(&run_id).find(transaction)?;
            step::ensure_open(&run)?;
            enclosure.attach(transaction, &mut run, &title)
        });
        Ok(AttachDocumentResponse { document: Some(attached.await?) })
    }
}

impl Enclosure {
    pub fn new(body: String, is_result: bool) -> Self {
        Self { sha256: text::sha256_hex(body.as_bytes()), body, is_result }
    }

    /// Returns the run's attachment with this title and text, which is made if there is none.
    pub fn attach(&self, transaction: &Transaction<'_>, run: &mut RunRow, title: &str) -> Result<Document> {
        if let Some(known) = Attachment::by_content(transaction, run.number, title, &self.sha256)? {
            return Ok(known.document());
        }
        let usage = attachments::usage(transaction, run.number)?;
        let fits = (usage.count as usize) < limits::ATTACHMENTS
            && usage.bytes as usize + self.body.len() <= limits::ATTACHMENTS_BYTES;
        if !fits && !self.is_result {
            return Err(Error::too_large(
                "body does not fit: a run holds at most 1,000 attachments, and 64 MiB together",
            ));
        }
        let body = Body::insert(transaction, &self.body, &self.sha256)?;
        let attachment =
            Attachment { n: usage.last_n + 1, title: title.to_owned(), body, create_time: transaction.now };
        attachment.insert(transaction, run.number, self.is_result)?;
        run.record(transaction, &Entry::new(&Kind::Attached(attachment.document())))?;
        Ok(attachment.document())
    }
}
