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

-- A fingerprint now covers more of the text, so those of version 1 match little. The text that an
-- allowance was made for is therefore allowed by its hash, as `text:HASH`, if all its findings were.
-- Once its records have expired, the sign of a partial one is ten rows, the most that `allow` showed.
INSERT INTO allowances
SELECT 'text:' || hash, hash, rule, source, time, '', '' FROM allowances_1 AS allowed GROUP BY hash
HAVING iif(hash IN (SELECT hash FROM records), NOT EXISTS (
    SELECT 1 FROM records, json_each(evidence) WHERE records.hash = allowed.hash
    AND value ->> 'fingerprint' NOT IN (SELECT fingerprint FROM allowances_1)), count(*) != 10);
DROP TABLE allowances_1;

-- The latest definition of each tool of each MCP server, as JSON.
CREATE TABLE definitions (server, tool, json, PRIMARY KEY (server, tool));
