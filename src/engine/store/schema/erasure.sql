-- Erasure. It turns a run or a version into a stub at once, and deletes the bulk of its rows later, in slices.

-- Erased runs that may still have events, arguments or attachments.
CREATE TABLE unpurged_runs (
  run INTEGER PRIMARY KEY REFERENCES runs
) STRICT;

-- The bodies of erased versions that are still stored.
CREATE TABLE unpurged_bodies (
  body INTEGER PRIMARY KEY REFERENCES bodies
) STRICT;

-- The ledger entries of erased runs. Those of other runs are found through their events.
CREATE TABLE erased_entries (
  run INTEGER NOT NULL REFERENCES runs,
  entry INTEGER NOT NULL REFERENCES ledger,
  PRIMARY KEY (run, entry)
) STRICT, WITHOUT ROWID;

CREATE TABLE erasure_progress (
  only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
  -- The time of the latest erasure.
  begun INTEGER NOT NULL,
  -- What was erased up to this time is in no file any more.
  finished INTEGER NOT NULL
) STRICT;

INSERT INTO erasure_progress VALUES (1, 0, 0);
