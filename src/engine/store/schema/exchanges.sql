-- The gateway's exchanges, by which a request finds the conversation that it follows from. They form trees.

-- The hashes are those of `checks::run::Digests`.
CREATE TABLE exchanges (
  number INTEGER PRIMARY KEY AUTOINCREMENT, -- Never given again, since a branch may still name an erased parent.
  run INTEGER NOT NULL REFERENCES runs,
  -- Its history is that of its parent, and then the run's events after `after`, up to `events`.
  parent INTEGER,
  after INTEGER NOT NULL,
  events INTEGER NOT NULL,
  is_last INTEGER NOT NULL, -- No other request has been recorded in its run since.
  is_named INTEGER NOT NULL, -- Its caller named the run.
  has_more INTEGER NOT NULL, -- Its history has more than its request had.
  seen_steps INTEGER NOT NULL, -- How many steps have come since the first request of its conversation.
  has_labels INTEGER NOT NULL, -- Its request had a label that tells whose it is.
  id INTEGER, -- A hash of the gateway's id for it.
  is_answered INTEGER NOT NULL,
  caller INTEGER NOT NULL,
  asked INTEGER NOT NULL,
  instructions INTEGER NOT NULL,
  results INTEGER NOT NULL,
  said INTEGER NOT NULL,
  tail INTEGER NOT NULL,
  recent BLOB NOT NULL,
  response_steps INTEGER NOT NULL,
  response_id TEXT, -- If the vendor keeps the history.
  calls TEXT NOT NULL -- Then a transcript of the response's calls, which the next request lacks.
) STRICT;

CREATE INDEX exchanges_by_run ON exchanges (run);
CREATE INDEX exchanges_by_id ON exchanges (id) WHERE id IS NOT NULL;
CREATE INDEX exchanges_by_tail ON exchanges (tail);
CREATE INDEX exchanges_by_response ON exchanges (response_id) WHERE response_id IS NOT NULL;
CREATE INDEX exchanges_by_request ON exchanges (asked);
CREATE INDEX exchanges_by_parent ON exchanges (parent) WHERE parent IS NOT NULL;
CREATE INDEX last_exchanges_by_steps ON exchanges (said) WHERE is_last;

-- For a few hours, what was erased, so that an exchange from before the erasure is not written after it.
CREATE TABLE tombstones (
  mark INTEGER NOT NULL, -- A salted hash of a label, or of an exchange.
  others BLOB NOT NULL, -- Those of the other labels that the erasure selected by.
  time INTEGER NOT NULL
) STRICT;

CREATE INDEX tombstones_by_mark ON tombstones (mark);
CREATE INDEX tombstones_by_time ON tombstones (time);

-- Which runs have a reply with each delivery, and with a fault by each rule.
CREATE TABLE reply_tags (
  run INTEGER NOT NULL REFERENCES runs,
  tag TEXT NOT NULL,
  PRIMARY KEY (run, tag)
) STRICT, WITHOUT ROWID;

CREATE INDEX reply_tags_by_tag ON reply_tags (tag);

-- The labels that a run was given later, or from a request's own members, are outside its seals.
ALTER TABLE labels ADD COLUMN is_sealed INTEGER NOT NULL DEFAULT 1;
