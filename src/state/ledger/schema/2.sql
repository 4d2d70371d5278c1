-- Version 2. An empty string stands for what version 1 did not record.
-- Times may have a fraction, which orders the events of one second.

ALTER TABLE records ADD COLUMN agent DEFAULT '';
ALTER TABLE records ADD COLUMN project DEFAULT '';
ALTER TABLE records ADD COLUMN machine DEFAULT '';
-- For a tool definition that changed: the lines that went, and those that came.
ALTER TABLE records ADD COLUMN difference;

-- One row for each answer to a risky call. `target` is masked.
CREATE TABLE calls (time, agent, session, project, machine, tool, call, effect, origin, target, answer);
CREATE INDEX calls_by_time ON calls (time);
CREATE INDEX calls_by_session ON calls (session);

-- When a body was last packed. For those of version 1, that is known only to be before now.
ALTER TABLE bodies ADD COLUMN time;
UPDATE bodies SET time = unixepoch() WHERE packed;

-- An allowance holds only in its `project` or its `session`, unless that is empty.
ALTER TABLE allowances RENAME TO allowances_1;
CREATE TABLE allowances (fingerprint, hash, rule, source, time, project, session,
    PRIMARY KEY (fingerprint, hash, project, session)) WITHOUT ROWID;
INSERT INTO allowances SELECT *, '', '' FROM allowances_1;

-- A fingerprint now covers more of the text, so those of version 1 match little. Each text whose
-- findings were all allowed is therefore allowed by its hash, as `text:HASH`.
INSERT OR IGNORE INTO allowances
SELECT 'text:' || records.hash, allowed.hash, allowed.rule, allowed.source, allowed.time, '', ''
FROM records, allowances_1 AS allowed
WHERE allowed.fingerprint = evidence ->> '$[0].fingerprint' AND NOT EXISTS (
    SELECT 1 FROM json_each(evidence)
    WHERE value ->> 'fingerprint' NOT IN (SELECT fingerprint FROM allowances_1));
-- The same where the records have expired. Ten is where `allow` stopped showing a longer list.
INSERT OR IGNORE INTO allowances
SELECT 'text:' || hash, hash, rule, source, time, '', '' FROM allowances_1
WHERE hash NOT IN (SELECT hash FROM records) GROUP BY hash HAVING count(*) != 10;
DROP TABLE allowances_1;

-- The latest definition of each tool of each MCP server, as JSON.
CREATE TABLE definitions (server, tool, json, PRIMARY KEY (server, tool));
