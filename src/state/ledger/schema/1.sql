-- Version 1. A released step never changes: each later file upgrades the version before it.
-- Times are seconds since 1970.

-- One row for each output that the hook flagged. `evidence` is a JSON array.
CREATE TABLE records (time, session, tool, source, hash, action, evidence);
CREATE INDEX records_by_time ON records (time);
CREATE INDEX records_by_hash ON records (hash);

-- A body that is not `packed` goes when the last record that withheld it expires.
CREATE TABLE bodies (hash PRIMARY KEY, packed, text);

CREATE TABLE allowances (fingerprint, hash, rule, source, time, PRIMARY KEY (fingerprint, hash)) WITHOUT ROWID;

-- Texts that were fenced, packed or derived. `words` is a hash that ignores white space.
CREATE TABLE labels (hash PRIMARY KEY, words, label, source) WITHOUT ROWID;
CREATE INDEX labels_by_words ON labels (words, label);
CREATE TABLE parents (hash, parent, PRIMARY KEY (hash, parent)) WITHOUT ROWID;
CREATE INDEX parents_by_parent ON parents (parent);

-- Digests of what was printed. `hash` is the body at whose end the digest was taken, if any.
CREATE TABLE seals (seal PRIMARY KEY, hash) WITHOUT ROWID;
