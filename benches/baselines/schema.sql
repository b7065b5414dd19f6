-- The least that a reservation with a receipt needs. Valid in SQLite and in PostgreSQL.
CREATE TABLE runs (id TEXT PRIMARY KEY, steps INTEGER NOT NULL);
CREATE TABLE stock (item_id TEXT PRIMARY KEY, available INTEGER NOT NULL, revision INTEGER NOT NULL);
CREATE TABLE ledger (
  item_id TEXT, revision INTEGER, delta INTEGER NOT NULL, remaining INTEGER NOT NULL, run_id TEXT NOT NULL,
  PRIMARY KEY (item_id, revision)
);
CREATE TABLE events (run_id TEXT, sequence INTEGER, event TEXT NOT NULL, PRIMARY KEY (run_id, sequence));
