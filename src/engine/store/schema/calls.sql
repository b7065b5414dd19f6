-- The calls that BeginAction recorded. Each stands for at most one call of a transcript, which is then not appended.
-- A call that a transcript has shown without a result is here too, under the keys that store/calls.rs gives it.
CREATE TABLE begun_calls (
  run INTEGER NOT NULL REFERENCES runs,
  key TEXT NOT NULL, -- That call's. Until there is one, the tool and the digest of the arguments.
  sequence INTEGER NOT NULL, -- Of the action's first event.
  PRIMARY KEY (run, key, sequence)
) STRICT, WITHOUT ROWID;
