-- Runs and their records, and what else format 1 lacked.
--
-- A run's id is the only value that the hot path looks up in random order. All that people or models
-- wrote in a run is in ranges of keys that start with its number, apart from its row of counts and times.

CREATE TABLE meta (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  -- Mixed into run tokens, so that two databases with one key do not accept each other's.
  token_salt BLOB NOT NULL,
  -- Of the latest write. No later write has an earlier one, whatever the clock says.
  time INTEGER NOT NULL
) STRICT;

-- A run's state, as `checks::run::State` describes it. It sums up the events, so that a step need not read them.
CREATE TABLE runs (
  number INTEGER PRIMARY KEY CHECK (number < 2147483648),
  id TEXT NOT NULL UNIQUE,
  create_time INTEGER NOT NULL,
  token_binding INTEGER NOT NULL,
  migrated_events INTEGER NOT NULL,
  events INTEGER NOT NULL,
  steps INTEGER NOT NULL,
  refusals INTEGER NOT NULL,
  turns INTEGER NOT NULL,
  last_conclusion INTEGER NOT NULL,
  outcome INTEGER NOT NULL, -- An evidence.v1.Outcome: the latest conclusion's, or 0.
  closed INTEGER NOT NULL CHECK (closed = 0 OR closed = 1),
  effects INTEGER NOT NULL,
  pending_actions INTEGER NOT NULL,
  attachments INTEGER NOT NULL,
  met INTEGER NOT NULL, -- The sum of 1 for required claims, 2 for required actions and 4 for questions.
  used_steps INTEGER NOT NULL,
  used_attachments INTEGER NOT NULL,
  used_attachment_bytes INTEGER NOT NULL,
  used_calls_over_budget INTEGER NOT NULL,
  used_appended_actions INTEGER NOT NULL,
  update_time INTEGER NOT NULL,
  expire_time INTEGER,
  erase_time INTEGER,
  key INTEGER NOT NULL, -- The number of the key that opened it, or 0 for the server's own.
  shortages INTEGER NOT NULL,
  rules BLOB NOT NULL -- An evidence.v1.Rules.
) STRICT;

CREATE INDEX runs_by_expiry ON runs (expire_time) WHERE expire_time IS NOT NULL AND NOT closed;

-- The record.
--
--   kind        key                subject
--   read        document id        its hash, then its id
--   reserved    idempotency key    item id
--   released    receipt id
--   begun       idempotency key
--   ended       action id          tool, if it succeeded
--   prompt      its identity       `instructions`, if the system's or the tools'
--   refused                        digest of the proposal
--   concluded   idempotency key    digest of the proposal
CREATE TABLE events (
  number INTEGER PRIMARY KEY, -- runs.number << 32 | the event's sequence.
  kind TEXT NOT NULL, -- The name of the field of evidence.v1.Event that `event` holds, but for `begun` and `ended`.
  time INTEGER NOT NULL,
  key TEXT,
  subject TEXT,
  ledger INTEGER REFERENCES ledger,
  event BLOB NOT NULL, -- An evidence.v1.Event with its kind and stock alone. Actions are without their arguments.
  decision BLOB -- An evidence.v1.Decision.
) STRICT;

-- A run's first 64 events are scanned, so that a short run, and with that Reserve, writes to no index.
CREATE INDEX events_by_key ON events (number >> 32, kind, key) WHERE number & 0xffffffff > 64 AND key IS NOT NULL;
CREATE INDEX events_by_subject ON events (number >> 32, kind, subject) WHERE number & 0xffffffff > 64 AND subject IS NOT NULL;

-- An action's arguments, once for all the events and conclusions that show them.
CREATE TABLE arguments (
  event INTEGER PRIMARY KEY REFERENCES events, -- The action's first.
  digest TEXT NOT NULL,
  json TEXT NOT NULL
) STRICT;

CREATE TABLE pending_actions (
  event INTEGER PRIMARY KEY REFERENCES events
) STRICT;

CREATE TABLE labels (
  run INTEGER NOT NULL REFERENCES runs,
  name TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run, name)
) STRICT, WITHOUT ROWID;

-- The file that a version was converted from.
CREATE TABLE originals (
  number INTEGER PRIMARY KEY REFERENCES versions,
  name TEXT NOT NULL,
  media_type TEXT NOT NULL,
  sha256 TEXT NOT NULL CHECK (length(sha256) = 64)
) STRICT;

CREATE INDEX attachments_by_hash ON attachments (run, sha256);

CREATE TRIGGER events_no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events is append-only'); END;
CREATE TRIGGER events_no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events is append-only'); END;
CREATE TRIGGER arguments_no_update BEFORE UPDATE ON arguments BEGIN SELECT RAISE(ABORT, 'arguments is append-only'); END;
CREATE TRIGGER arguments_no_delete BEFORE DELETE ON arguments BEGIN SELECT RAISE(ABORT, 'arguments is append-only'); END;
CREATE TRIGGER originals_no_update BEFORE UPDATE ON originals BEGIN SELECT RAISE(ABORT, 'originals is append-only'); END;
CREATE TRIGGER originals_no_delete BEFORE DELETE ON originals BEGIN SELECT RAISE(ABORT, 'originals is append-only'); END;
