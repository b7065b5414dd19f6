//! Finding a run, and taking a step in it on the writer.

use rusqlite::Connection;

use super::{Executor, RunToken};
use crate::{
    api::{
        error::{Error, ErrorReason, Result},
        proto::Rules,
        quoting,
    },
    checks::run::{State, Step},
    engine::store::{Transaction, runs},
};

/// About what loading one event costs, in bytes of text searched.
const EVENT_WORK_BYTES: usize = 512;

/// The run that a request names.
#[derive(Clone)]
pub enum RunName {
    Existing(String),
    /// A step opens it with default rules if there is none.
    Opening(String),
    OfToken(RunToken),
}

impl RunName {
    pub fn existing(id: &str) -> Self {
        Self::Existing(id.to_owned())
    }

    fn id(&self) -> &str {
        match self {
            Self::Existing(id) | Self::Opening(id) | Self::OfToken(RunToken { run_id: id, .. }) => id,
        }
    }

    pub fn find(&self, connection: &Connection) -> Result<State> {
        self.try_find(connection)?.ok_or_else(|| self.unknown())
    }

    fn try_find(&self, connection: &Connection) -> Result<Option<State>> {
        let run = runs::find(connection, self.id())?;
        if let (Self::OfToken(token), Some(run)) = (self, &run)
            && token.binding != run.token_binding
        {
            let message = "this token was made for an earlier run with the same id; StartRun gives a new one";
            return Err(Error::new(ErrorReason::BadCredential, message));
        }
        Ok(run)
    }

    fn unknown(&self) -> Error {
        Error::new(ErrorReason::UnknownRun, format!("there is no run {}; StartRun opens one", quoting::name(self.id())))
    }

    /// Loads the run, lets `decide` gather its inputs and decide, and appends what it gives.
    /// A new run is saved with its first event, so a request that fails opens none.
    pub fn step<R>(
        &self,
        transaction: &mut Transaction<'_>,
        decide: impl FnOnce(&Transaction<'_>, &State) -> Result<Step<R>>,
    ) -> Result<R> {
        let (mut run, is_new) = match (self.try_find(transaction)?, self) {
            (Some(run), _) => (run, false),
            (None, Self::Opening(id)) => {
                (State::new(runs::next_number(transaction)?, id, Rules::default(), transaction.now), true)
            }
            (None, _) => return Err(self.unknown()),
        };
        let Step { entries, reply } = decide(transaction, &run)?;
        if !entries.is_empty() {
            runs::append(transaction, &mut run, is_new, &entries)?;
        }
        reply.map_err(|error| transaction.keeping_writes(error))
    }
}

/// What going through so many events costs, as `Executor::compute` counts.
pub fn work_bytes(events: u32) -> usize {
    events as usize * EVENT_WORK_BYTES
}

impl Executor {
    pub(super) fn find_run(&self, name: &RunName) -> Result<State> {
        self.readers.read(|connection| name.find(connection))
    }

    /// The run as a Search or Read finds it before it computes. The writer has the last word.
    pub(super) fn run_before_step(&self, name: &RunName) -> Result<State> {
        match (self.readers.read(|connection| name.try_find(connection))?, name) {
            (Some(run), _) => run.ensure_steps_left().map(|()| run),
            (None, RunName::Opening(_)) => Ok(State::default()),
            (None, _) => Err(name.unknown()),
        }
    }
}
