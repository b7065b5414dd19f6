//! Where a request belongs in the record: which exchange it follows, and in which run.
//!
//! A request continues a run if it holds all that the run holds, or if it has a proof that it follows from it: the
//! run's name, a response's id, the same `user`, or steps that nobody else would share. In doubt, it starts a new run.

use rusqlite::Connection;

use crate::{
    api::{error::Result, limits, proto::Outline},
    checks::{
        run::{State, USER_LABEL, hash, identity},
        text::first_chars,
    },
    engine::store::{
        exchanges::{self, By, StoredExchange},
        labels::{self, Labels},
        runs,
    },
};

/// So many of the newest exchanges that end alike must all be of one run.
const COMPARED: usize = 32;

/// With fewer steps, two conversations of one user may end alike by chance.
const STEPS_OF_USER: usize = 4;
/// So many requests in a row may have got no reply.
const UNANSWERED: usize = 4;

/// A request, as far as its place depends on it.
pub struct Asked {
    /// The number of the key that it is recorded with.
    pub key: i64,
    pub caller: i64,
    /// Empty if the caller names no run.
    pub name: String,
    pub labels: Labels,
    /// The id of the response that it follows, if the vendor keeps the history.
    pub previous: String,
    pub outline: Outline,
}

pub enum Link {
    /// As far as the record knows, it is the first of its conversation.
    None,
    /// Something went before it that it lacks, and we cannot tell what.
    Unknown,
    /// It is the request of this exchange again.
    Repeats(StoredExchange),
    Follows {
        earlier: StoredExchange,
        /// How many of the request's steps come after its response.
        added_steps: usize,
        /// Unless it has all that the record has: how many of its last steps are not among the earlier request's.
        new_steps: Option<usize>,
    },
}

pub struct Place {
    /// `None` if it starts a new run.
    pub run: Option<State>,
    /// The id of that run, if the caller names it.
    pub name: Option<String>,
    pub link: Link,
}

impl Asked {
    pub fn place(&self, connection: &Connection) -> Result<Place> {
        if self.name.is_empty() {
            return self.unnamed(connection);
        }
        let (name, run) = self.named_run(connection)?;
        let link = match &run {
            _ if !self.previous.is_empty() => {
                self.by_response(connection)?.map_or(Link::None, |earlier| self.follows(earlier, 0))
            }
            Some(run) => self.within(connection, run)?,
            None => Link::None,
        };
        Ok(Place { run, name: Some(name), link })
    }

    /// The run with the caller's name. If that is over, or is someone else's, another stands in for it.
    fn named_run(&self, connection: &Connection) -> Result<(String, Option<State>)> {
        let mut name = self.name.clone();
        loop {
            let Some(run) = runs::find(connection, &name)? else { return Ok((name, None)) };
            let had = labels::of_run(connection, run.number)?;
            let conflicts: Vec<_> =
                identity(&self.labels).filter(|&(name, value)| had.get(name).is_some_and(|own| own != value)).collect();
            // The exchanges from format 2 have no caller.
            let last = exchanges::find(connection, self.key, By::Run(run.number))?;
            let is_callers =
                run.key == self.key && last.is_none_or(|last| last.caller == self.caller || last.caller == 0);
            if is_callers && !run.closed && conflicts.is_empty() {
                return Ok((name, Some(run)));
            }
            let suffix = hash([format!("{name} {} {} {conflicts:?}", self.key, self.caller)]) as u32;
            name = format!("{}~{suffix:08x}", first_chars(&self.name, limits::NAME_CHARS - 9));
        }
    }

    fn by_response(&self, connection: &Connection) -> Result<Option<StoredExchange>> {
        exchanges::find(connection, self.key, By::ResponseId(&self.previous))
    }

    /// `end` is the number of steps that the request shares with it.
    fn follows(&self, earlier: StoredExchange, end: usize) -> Link {
        let is_whole = self.previous.is_empty() && !earlier.has_more && self.outline.holds_all(end, &earlier.digests);
        let new_steps = self.outline.steps.len() - end.saturating_sub(earlier.digests.response_steps as usize);
        Link::Follows {
            earlier,
            added_steps: self.outline.steps.len() - end,
            new_steps: Some(new_steps).filter(|_| !is_whole),
        }
    }

    fn within(&self, connection: &Connection, run: &State) -> Result<Link> {
        if exchanges::find(connection, self.key, By::Run(run.number))?.is_none() {
            return Ok(Link::None);
        }
        let (asked, ends) =
            (self.outline.asked(""), self.outline.ends().map(|end| (end, self.outline.tail(end))).collect::<Vec<_>>());
        let found = exchanges::find_map(connection, self.key, By::Run(run.number), |earlier| {
            let mut ends = ends.iter().filter(|_| earlier.digests.response_steps > 0);
            let end = ends.find(|&&(end, tail)| {
                (tail == earlier.digests.tail || end == 1) && self.outline.overlaps(end, &earlier.digests)
            });
            Ok(match end {
                Some(&(end, _)) => Some(self.follows(earlier, end)),
                None => (earlier.digests.asked == asked).then_some(Link::Repeats(earlier)),
            })
        })?;
        Ok(found.unwrap_or(Link::Unknown))
    }

    fn unnamed(&self, connection: &Connection) -> Result<Place> {
        let link = if self.previous.is_empty() {
            self.by_steps(connection)?
        } else {
            self.by_response(connection)?.map_or(Link::None, |earlier| self.follows(earlier, 0))
        };
        let run = match &link {
            Link::Repeats(earlier) | Link::Follows { earlier, .. }
                if earlier.is_last && self.is_own(connection, earlier)? =>
            {
                runs::numbered(connection, earlier.run)?.filter(|run| !run.closed)
            }
            _ => None,
        };
        Ok(Place { run, name: None, link })
    }

    fn by_steps(&self, connection: &Connection) -> Result<Link> {
        let mut ends = self.outline.ends();
        let Some(latest) = ends.next() else { return Ok(Link::None) };
        // An exchange whose reply was blocked ends in a step of the user.
        for end in (latest + 1..=self.outline.steps.len()).take(UNANSWERED).chain([latest]) {
            if let Some(earlier) = self.held_whole(connection, end)? {
                return Ok(self.follows(earlier, end));
            }
        }
        let asked = By::Asked(self.outline.asked(""));
        if let Some(earlier) = exchanges::find_map(connection, self.key, asked, |earlier| {
            Ok(self.repeats(connection, &earlier)?.then_some(earlier))
        })? {
            return Ok(Link::Repeats(earlier));
        }
        let mut link = self.proven(connection, latest)?;
        for end in ends {
            if !matches!(link, Link::None) {
                break;
            }
            // The last responses may have gone unrecorded, or be the agent's own insertions.
            link = match self.held_whole(connection, end)? {
                Some(earlier) => self.follows(earlier, end),
                None => self.proven(connection, end)?,
            };
        }
        Ok(link)
    }

    /// Whether an equal request is that one again, and not someone else's.
    fn repeats(&self, connection: &Connection, earlier: &StoredExchange) -> Result<bool> {
        if earlier.is_named
            || self.shared_labels(connection, earlier)?.is_none()
            || self.is_opening(connection, earlier)?
        {
            return Ok(false);
        }
        let seen = earlier.seen_before_response();
        Ok(self.has_same_user(connection, earlier)? || self.outline.is_telling(self.outline.steps.len(), seen))
    }

    fn has_same_user(&self, connection: &Connection, earlier: &StoredExchange) -> Result<bool> {
        let user = self.labels.get(USER_LABEL);
        Ok(user.is_some() && labels::of_run(connection, earlier.run)?.get(USER_LABEL) == user)
    }

    /// Whether its run has had no other request. Many people open with the same greeting or examples.
    fn is_opening(&self, connection: &Connection, earlier: &StoredExchange) -> Result<bool> {
        let is_other = |other: StoredExchange| Ok((other.digests.asked != earlier.digests.asked).then_some(()));
        Ok(exchanges::find_map(connection, self.key, By::Run(earlier.run), is_other)?.is_none())
    }

    /// The last exchange of a run of which the request holds every word. Of several, that with the most labels.
    fn held_whole(&self, connection: &Connection, end: usize) -> Result<Option<StoredExchange>> {
        let (mut best, own) = (None::<(usize, StoredExchange)>, identity(&self.labels).count());
        exchanges::find_map(connection, self.key, By::Said(self.outline.said(end)), |earlier| {
            let is_held = !earlier.is_named
                && earlier.is_answered
                && (earlier.digests.response_steps > 0 || !self.is_opening(connection, &earlier)?)
                && earlier.digests.instructions == self.outline.instructions
                && self.outline.holds_all(end, &earlier.digests);
            let shared = if is_held { self.shared_labels(connection, &earlier)? } else { None };
            if let Some(shared) = shared.filter(|&shared| best.as_ref().is_none_or(|(most, _)| shared > *most)) {
                best = Some((shared, earlier));
            }
            Ok((shared == Some(own)).then_some(()))
        })?;
        Ok(best.map(|(_, earlier)| earlier))
    }

    /// The exchange that the steps up to `end` follow, although the request lacks or has changed a part of its run.
    fn proven(&self, connection: &Connection, end: usize) -> Result<Link> {
        let mut alike: Vec<StoredExchange> = Vec::new();
        exchanges::find_map(connection, self.key, By::Tail(self.outline.tail(end)), |earlier| {
            if earlier.digests.response_steps > 0
                && self.outline.overlaps(end, &earlier.digests)
                && self.is_own(connection, &earlier)?
            {
                alike.push(earlier);
            }
            let has_two_runs = alike.first().map(|first| first.run) != alike.last().map(|last| last.run);
            Ok((has_two_runs || alike.len() == COMPARED).then_some(()))
        })?;
        let Some(earlier) = alike.first() else { return Ok(Link::None) };
        let has_all_steps = self.outline.said(end) == earlier.digests.said;
        let is_whole =
            self.outline.holds_all(end, &earlier.digests) && earlier.digests.instructions == self.outline.instructions;
        let is_proven = (is_whole && !earlier.is_named && !earlier.has_more)
            || ((has_all_steps || end >= STEPS_OF_USER) && self.has_same_user(connection, earlier)?)
            || self.outline.is_telling(end, earlier.seen_steps);
        if is_proven && alike.iter().all(|other| other.run == earlier.run) {
            return Ok(self.follows(earlier.clone(), end));
        }
        let may_be_whole =
            |earlier: &StoredExchange| !earlier.has_more && self.outline.said(end) == earlier.digests.said;
        Ok(if alike.iter().any(may_be_whole) { Link::None } else { Link::Unknown })
    }

    /// Whether it has a label that tells whose it is.
    pub fn has_labels(&self) -> bool {
        identity(&self.labels).next().is_some()
    }

    /// Whether it has the same caller, and no label of its run says otherwise than the request's.
    pub fn is_own(&self, connection: &Connection, earlier: &StoredExchange) -> Result<bool> {
        let agrees = |(name, value)| self.labels.get(name).is_none_or(|own| own == value);
        Ok(earlier.caller == self.caller && identity(&labels::of_run(connection, earlier.run)?).all(agrees))
    }

    /// How many labels its run has, if it has the same caller and the request has them all.
    fn shared_labels(&self, connection: &Connection, earlier: &StoredExchange) -> Result<Option<usize>> {
        if earlier.caller != self.caller {
            return Ok(None);
        }
        let labels = labels::of_run(connection, earlier.run)?;
        Ok(identity(&labels)
            .all(|(name, value)| self.labels.get(name) == Some(value))
            .then(|| identity(&labels).count()))
    }
}
