//! Records as release 0.1 made them.

use crate::{
    api::{
        clock::timestamp,
        proto::{event::Kind, *},
    },
    audit::{ArchivedVersion, AuditInput, MemoryArchive, RunAudit, audit_events, finder, text::sha256},
};

pub const FACTS: [&str; 4] = ["- name: camera", "- deposit: 100", "- 三天内归还", "- no tripod"];
pub const CARD: &str = "# 📷\r\n- name: camera\n- deposit: 100\n- 三天内归还\n- no tripod\n";

/// Event `n` happens at the time `10 * n`.
pub struct TestRun {
    pub rules: Rules,
    pub kinds: Vec<Kind>,
    pub versions: Vec<ArchivedVersion>,
    pub entries: Vec<LedgerEntry>,
}

pub fn card() -> Document {
    Document {
        id: "camera".into(),
        sha256: sha256(CARD),
        version: 1,
        create_time: Some(timestamp(0)),
        ..Document::default()
    }
}

pub fn cite(quote: &str) -> Citation {
    let before = CARD.split_once(quote).unwrap().0;
    let span = |length: fn(&str) -> usize| {
        Some(Span { start: length(before) as u32, end: (length(before) + length(quote)) as u32 })
    };
    Citation {
        document_id: "camera".into(),
        sha256: sha256(CARD),
        quote: quote.into(),
        quote_sha256: sha256(quote),
        line: before.matches('\n').count() as u32 + 1,
        utf8: span(str::len),
        utf16: span(|text| text.encode_utf16().count()),
        code_points: span(|text| text.chars().count()),
        text: quote.strip_prefix("- ").unwrap_or_default().into(),
        ..Citation::default()
    }
}

pub fn receipt() -> Receipt {
    let (id, run_id, item_id) = ("r1".into(), "run".into(), "camera".into());
    Receipt { id, run_id, item_id, quantity: 1, remaining: 2, revision: 2, ..Receipt::default() }
}

pub fn entry(revision: u64, delta: i64, remaining: u32) -> LedgerEntry {
    LedgerEntry { item_id: "camera".into(), revision, delta, remaining, ..LedgerEntry::default() }
}

pub fn action(id: &str, arguments_json: &str, state: ActionState) -> Action {
    let (id, arguments_json) = (id.into(), arguments_json.into());
    Action { id, tool: "refund".into(), arguments_json, state: state.into(), ..Action::default() }
}

impl TestRun {
    /// An honest run that reads the card, reserves one and concludes RESERVED.
    pub fn reserved() -> Self {
        let conclusion = Conclusion {
            outcome: Outcome::Reserved.into(),
            citations: FACTS.map(cite).into(),
            receipts: vec![receipt()],
            ..Conclusion::default()
        };
        Self {
            rules: Rules::default(),
            kinds: vec![Kind::Read(card()), Kind::Reserved(receipt()), Kind::Concluded(conclusion)],
            versions: vec![ArchivedVersion { document: card(), revoke_time: None }],
            entries: vec![LedgerEntry { receipt_id: "r1".into(), run_id: "run".into(), ..entry(2, -1, 2) }],
        }
    }

    pub fn conclusion(&mut self) -> &mut Conclusion {
        let concluded = self.kinds.iter_mut().rev().find_map(|kind| match kind {
            Kind::Concluded(conclusion) => Some(conclusion),
            _ => None,
        });
        concluded.unwrap()
    }

    pub fn conclude(&mut self, outcome: Outcome) {
        self.conclusion().set_outcome(outcome);
        self.conclusion().citations.clear();
    }

    /// Records an action just before the conclusion, which lists it.
    pub fn act(&mut self, id: &str, arguments_json: &str, state: ActionState) {
        let mut states = vec![ActionState::Pending, state];
        states.dedup();
        let at = self.kinds.len() - 1;
        self.kinds.splice(at..at, states.into_iter().map(|state| Kind::Action(action(id, arguments_json, state))));
        self.conclusion().actions.push(action(id, arguments_json, state));
    }

    /// Audits it as a closed run of `steps` steps, after `doctor` has had the run and its events.
    pub fn audit(mut self, steps: u32, doctor: impl FnOnce(&mut Run, &mut [Event])) -> RunAudit {
        let conclusion = Some(self.conclusion().clone());
        // A Read shows the period of validity that its version has.
        if let (Some(Kind::Read(read)), Some(stored)) = (self.kinds.first_mut(), self.versions.first()) {
            (read.valid_from, read.valid_until) = (stored.document.valid_from, stored.document.valid_until);
        }
        let mut run = Run {
            labels: Default::default(),
            unsealed_labels: Vec::new(),
            id: "run".into(),
            rules: Some(self.rules),
            steps,
            closed: true,
            conclusion,
            create_time: None,
            ..Run::default()
        };
        let event = |(kind, sequence)| Event {
            stock: None,
            sequence,
            time: Some(timestamp(i64::from(sequence) * 10)),
            kind: Some(kind),
            decision: None,
        };
        let mut events: Vec<Event> = self.kinds.into_iter().zip(1..).map(event).collect();
        doctor(&mut run, &mut events);

        let migrated_events = events.len() as u32;
        let mut archive = MemoryArchive::default();
        archive.add_text(CARD);
        self.versions.into_iter().for_each(|version| archive.add_version(version));
        let (run, entries, event_at) = (&summed_up(run, &events), Some(&*self.entries), &finder(&events));
        audit_events(AuditInput { run, migrated_events, entries, archive: &archive, event_at, trust: None }, &events)
    }
}

/// The run with the outcome and the update time that follow from its record.
pub fn summed_up(run: Run, events: &[Event]) -> Run {
    let outcome = events.iter().rev().find_map(|event| match &event.kind {
        Some(Kind::Concluded(conclusion)) => Some(conclusion.outcome),
        _ => None,
    });
    let update_time = events.iter().filter_map(|event| event.time).max_by_key(|time| (time.seconds, time.nanos));
    Run { outcome: outcome.unwrap_or(0), update_time, ..run }
}
