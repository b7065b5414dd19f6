//! Writing an exchange at its place.

use rusqlite::Connection;

use super::{
    Exchange,
    place::{Link, Place},
};
use crate::{
    api::{
        clock::Micros,
        error::{Error, ErrorReason, Result},
        limits,
        proto::Rules,
    },
    checks::{
        reply::Settings,
        run::{
            State,
            decide::{self, NewItem, Utterance},
            hash, last_and_repeated, start_of_last,
        },
        transcript::{Conversation, Item, Unreadable},
    },
    engine::{
        executor::append::{self, take},
        store::{
            Transaction,
            erasure::{
                self,
                tombstones::{self, Applies, Marks},
            },
            exchanges::{self, By, StoredExchange},
            labels, listing, runs, turns,
        },
    },
};

pub struct Plan {
    place: Place,
    /// Those of the request that its run lacks.
    items: Vec<NewItem>,
}

impl Exchange {
    pub(super) fn plan(&self, connection: &Connection, settings: &Settings) -> Result<Plan> {
        let place = match self.own_row(connection)? {
            Some(same) => Place { run: runs::numbered(connection, same.run)?, name: None, link: Link::Repeats(same) },
            None => self.asked.place(connection)?,
        };
        let (Conversation { tools, items, has_tools }, mut key) = (&self.conversation, self.asked.previous.clone());
        let with = |items| Conversation { tools: tools.clone(), items, has_tools: *has_tools };
        let mut recorded = Vec::new();
        let conversation = match &place.link {
            Link::Repeats(_) if place.run.is_some() => Conversation::default(),
            Link::Follows { earlier, .. } if !key.is_empty() => {
                let mut conversation = self.conversation.clone();
                conversation.continue_from(earlier.response_calls()?);
                key = format!("{key} {}", earlier.number);
                conversation
            }
            // Counted within a part of the conversation, a second "Yes" would look like the first.
            Link::Follows { earlier, new_steps: Some(new_steps), .. } if place.run.is_some() => {
                key = earlier.number.to_string();
                let (known, new) = items.split_at(start_of_last(items, *new_steps));
                with(known.iter().filter(|item| matches!(item, Item::System(_))).chain(new).cloned().collect())
            }
            Link::Follows { earlier, added_steps, .. }
                if place.run.as_ref().is_some_and(|run| run.number == earlier.run) =>
            {
                let last;
                (last, recorded) = last_and_repeated(items, added_steps + earlier.digests.response_steps as usize);
                with(last)
            }
            Link::Unknown => with([&[Item::Unreadable(Unreadable::History)], &items[..]].concat()),
            _ => self.conversation.clone(),
        };
        let items = decide::new_items(conversation, &recorded, &key, settings)?;
        let items = append::unrecorded(connection, place.run.as_ref().unwrap_or(&State::default()), &items)?;
        Ok(Plan { place, items })
    }

    /// An exchange may come twice: before its response and after it, or when its sender did not learn that it arrived.
    fn own_row(&self, connection: &Connection) -> Result<Option<StoredExchange>> {
        self.id.map_or(Ok(None), |id| exchanges::find(connection, self.asked.key, By::Id(id)))
    }

    /// Returns the run's id, or `None` if the record has changed since the plan was made.
    pub(super) fn write(&self, transaction: &mut Transaction<'_>, plan: &Plan, new_id: &str) -> Result<Option<String>> {
        let (Plan { place, items }, own_row) = (plan, self.own_row(transaction)?);
        if let Some(same) = own_row.as_ref().filter(|same| same.is_answered || !self.is_answered) {
            return Ok(Some(runs::known(transaction, same.run)?.id));
        }
        if let Some(time) = self.erased_at(transaction, place)? {
            // The exchanges that wait behind this one follow from it.
            tombstones::add_hashes(transaction, self.kept_response.iter().map(|(id, _)| hash([id])), time)?;
            let error = Error::new(ErrorReason::RunErased, "the exchange began before its run or its label was erased");
            return Err(transaction.keeping_writes(error));
        }
        if !self.still_holds(transaction, place, own_row.as_ref())? {
            return Ok(None);
        }
        let id = place.run.as_ref().map(|run| run.id.as_str()).or(place.name.as_deref()).unwrap_or(new_id);
        let rules = Rules { max_steps: limits::STEPS, ..Rules::default() };
        let mut run = self.caller.opening_run(id)?.open(transaction, &rules, &self.given_labels)?;
        self.add_labels(transaction, place, &run)?;
        let mut row = self.row(transaction, place, &run, own_row)?;
        if !matches!(place.link, Link::Repeats(_)) {
            exchanges::supersede(transaction, run.number)?;
        }
        for item in items {
            if matches!(item, NewItem::Call(_)) && run.used.appended_actions >= limits::STEPS {
                say(transaction, &mut run, &Utterance::abstention()?)?;
            }
            let item = item.within_limits(&run);
            append::append(transaction, &mut run, &item)?;
        }
        if !matches!(place.link, Link::Repeats(_)) || place.run.is_none() {
            row.events = run.events;
        }
        self.utterances.iter().try_for_each(|utterance| say(transaction, &mut run, utterance))?;
        runs::update(transaction, &run)?;
        exchanges::save(transaction, &row)?;
        Ok(Some(run.id))
    }

    /// The time of an erasure that it began before, and that would have taken it.
    fn erased_at(&self, transaction: &Transaction<'_>, place: &Place) -> Result<Option<Micros>> {
        if self.begin_time < transaction.now - tombstones::KEPT {
            let erased = erasure::latest(transaction)?;
            return Ok(Some(erased).filter(|&time| time >= self.begin_time));
        }
        if !tombstones::are_any_since(transaction, self.begin_time)? {
            return Ok(None);
        }
        let (marks, outline) = (Marks::of(transaction)?, &self.asked.outline);
        let mut own = marks.of_labels(&self.asked.labels);
        let ids = [&self.asked.name, &self.asked.previous].into_iter().filter(|id| !id.is_empty()).map(|id| hash([id]));
        own.extend(ids.chain(self.id).map(|id| marks.of_hash(id)));
        let tails =
            (1..=outline.steps.len()).filter(|&end| outline.steps[end - 1].is_models).map(|end| outline.tail(end));
        // Someone else's conversation may have the same steps, but then it has other labels, or a run of its own.
        let has_labels = self.asked.has_labels();
        for steps in tails.chain([self.digests.asked]) {
            own.push(marks.of_steps(self.asked.caller, steps, Applies::WithLabels));
            if place.run.is_none() {
                own.push(marks.of_steps(self.asked.caller, steps, Applies::Always));
                own.extend((!has_labels).then(|| marks.of_steps(self.asked.caller, steps, Applies::WithoutLabels)));
            }
        }
        tombstones::covering(transaction, &own, self.begin_time)
    }

    /// Whether no other request has taken the place meanwhile.
    fn still_holds(&self, connection: &Connection, place: &Place, own_row: Option<&StoredExchange>) -> Result<bool> {
        if let Some(own) = own_row {
            return Ok(matches!(&place.link, Link::Repeats(same) if same.number == own.number));
        }
        let Some(planned) = &place.run else {
            return Ok(place.name.as_ref().map(|name| runs::find(connection, name)).transpose()?.flatten().is_none());
        };
        let run = runs::known(connection, planned.number)?;
        Ok(match &place.link {
            _ if run.closed => false,
            Link::Repeats(earlier) | Link::Follows { earlier, .. } if place.name.is_none() => {
                self.is_still_last(connection, earlier)? && self.asked.is_own(connection, earlier)?
            }
            // Another `user` may have come first.
            _ => {
                run.events == planned.events
                    || self.asked.place(connection)?.run.is_some_and(|now| now.number == run.number)
            }
        })
    }

    fn is_still_last(&self, connection: &Connection, earlier: &StoredExchange) -> Result<bool> {
        Ok(exchanges::find(connection, self.asked.key, By::Number(earlier.number))?.is_some_and(|now| now.is_last))
    }

    fn add_labels(&self, transaction: &Transaction<'_>, place: &Place, run: &State) -> Result<()> {
        let mut labels = self.asked.labels.clone();
        // Erasing a person's runs by label must reach a branch too.
        if let Link::Follows { earlier, .. } = &place.link
            && earlier.run != run.number
            && earlier.has_labels
            && self.asked.is_own(transaction, earlier)?
        {
            labels = labels::of_run(transaction, earlier.run)?.into_iter().chain(labels).collect();
        }
        listing::add_labels(transaction, run.number, labels)
    }

    /// Its row, but for the events that it adds.
    fn row(
        &self,
        connection: &Connection,
        place: &Place,
        run: &State,
        own_row: Option<StoredExchange>,
    ) -> Result<StoredExchange> {
        let has_others = exchanges::find(connection, self.asked.key, By::Run(run.number))?.is_some();
        let first = StoredExchange {
            after: if has_others { run.events } else { 0 },
            is_last: true,
            ..StoredExchange::default()
        };
        let lineage = match &place.link {
            Link::Repeats(same) if same.run == run.number => {
                StoredExchange { is_last: self.is_still_last(connection, same)?, ..same.clone() }
            }
            Link::Follows { earlier, new_steps, .. }
                if earlier.run == run.number && self.is_still_last(connection, earlier)? =>
            {
                StoredExchange { has_more: new_steps.is_some(), ..earlier.clone() }
            }
            Link::Follows { earlier, new_steps, .. } => {
                StoredExchange { parent: Some(earlier.number), has_more: new_steps.is_some(), ..first }
            }
            Link::Unknown => StoredExchange { has_more: true, ..first },
            Link::None | Link::Repeats(_) => first,
        };
        let seen_before = match &place.link {
            Link::Follows { earlier, added_steps, .. } => earlier.seen_steps + *added_steps as u32,
            Link::Repeats(same) => same.seen_before_response(),
            Link::None | Link::Unknown => 0,
        };
        let (response_id, calls) = self.kept_response.clone().unzip();
        Ok(StoredExchange {
            number: own_row.map_or(0, |own| own.number),
            run: run.number,
            is_named: !self.asked.name.is_empty(),
            seen_steps: seen_before + self.digests.response_steps,
            has_labels: self.asked.has_labels(),
            id: self.id,
            is_answered: self.is_answered,
            caller: self.asked.caller,
            digests: self.digests.clone(),
            response_id,
            calls: calls.unwrap_or_default(),
            ..lineage
        })
    }
}

/// The caller saves the run's row.
fn say(transaction: &mut Transaction<'_>, run: &mut State, utterance: &Utterance) -> Result<()> {
    let step = match utterance {
        Utterance::Delivery(delivery) => decide::record_delivery(run, delivery),
        Utterance::Delivered(words) => decide::record_delivered(run, words),
        Utterance::Proposed(proposal, check) => {
            decide::record_proposed(run, &turns::current(transaction, run)?.0, proposal, check.as_ref())
        }
    };
    take(transaction, step, run)
}
