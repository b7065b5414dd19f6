//! A request to Finalize, validated.

use prost::Message;

use crate::{
    api::{
        error::{Error, Result},
        limits::LIST_ITEMS,
        proto::{AnswerStatus, FinalizeRequest, Stance},
        validate,
    },
    checks::{
        claim,
        run::{Demands, Facts, Language},
        text,
    },
    engine::executor::actions,
};

pub struct Proposal {
    pub request: FinalizeRequest,
    pub demands: Demands,
    pub language: Language,
    /// Tells the same request when it comes again, with or without a `run_id`.
    pub sha256: String,
}

impl Proposal {
    pub fn parse(mut request: FinalizeRequest) -> Result<Self> {
        let demands = Demands::of(validate::known("outcome", request.outcome)?)
            .ok_or_else(|| Error::invalid("outcome is required, and only the server sets EXHAUSTED"))?;
        let language = Language::parse(&request.language)?;
        match demands.facts {
            Facts::CardsAndRuns => validate::name("item_id", &request.item_id)?,
            Facts::Runs | Facts::Nobodys => request.item_id.clear(),
        }
        if request.extract && !request.claims.is_empty() {
            return Err(Error::invalid("extract and claims cannot both be given"));
        }
        validate::each("claims", &request.claims, LIST_ITEMS, claim::validate)?;
        validate::each("actions", &request.actions, LIST_ITEMS, actions::validate_claim)?;
        validate::each("findings", &request.findings, LIST_ITEMS, |_| Ok(()))?;
        validate::each("answers", &request.answers, LIST_ITEMS, |answer| {
            validate::known::<AnswerStatus>("status", answer.status)?;
            validate::known::<Stance>("stance", answer.stance).map(drop)
        })?;
        request.run_id.clear();
        Ok(Self { sha256: text::sha256_hex(&request.encode_to_vec()), request, demands, language })
    }
}
