//! CheckTranscript.

use prost::Message;

use super::{Caller, Executor};
use crate::{
    api::{
        error::Result,
        proto::{CheckTranscriptRequest, CheckTranscriptResponse, CheckedConversation, CheckedReply},
        validate,
    },
    checks::{
        reply::{self, IsCancelled, Settings},
        transcript,
    },
};

/// The most that a message's tag and length add to it.
const FRAMING_BYTES: usize = 5;

impl Executor {
    pub async fn check_transcript(
        &self,
        _caller: &Caller,
        request: CheckTranscriptRequest,
    ) -> Result<CheckTranscriptResponse> {
        validate::required("record_json", &request.record_json)?;
        let (bytes, settings) = (request.encoded_len(), self.reply_settings.clone());
        self.compute_cancellable(bytes, move |is_cancelled| check_record(&settings, &request.record_json, is_cancelled))
            .await
    }
}

fn check_record(settings: &Settings, json: &str, is_cancelled: IsCancelled) -> Result<CheckTranscriptResponse> {
    let (mut conversations, mut bytes) = (Vec::new(), 0);
    for conversation in transcript::read_record(json)? {
        let mut replies = Vec::new();
        bytes += FRAMING_BYTES;
        reply::check_each(settings, &conversation, is_cancelled, |checker, reply, findings| {
            let mentions = checker.response(reply, findings).mentions;
            let checked = CheckedReply { message: reply.message as u32, reply: reply.text.clone(), mentions };
            bytes += checked.encoded_len() + FRAMING_BYTES;
            replies.push(checked);
            validate::response(bytes, "check so long a record with `evidenced scan`")
        })?;
        conversations.push(CheckedConversation { replies });
    }
    Ok(CheckTranscriptResponse { conversations })
}
