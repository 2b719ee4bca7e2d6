CREATE TABLE campaigns (
    id      INTEGER PRIMARY KEY,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    summary TEXT NOT NULL -- JSON: the seed, the adapter and a tally for each pipeline
) STRICT;

CREATE TABLE toolchains (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL, -- dxc@1.9.2602
    origin TEXT NOT NULL, -- the package and its checksum, or the path of a user's own build
    UNIQUE (name, origin)
) STRICT;

CREATE TABLE campaign_toolchains (
    campaign_id  INTEGER NOT NULL REFERENCES campaigns,
    toolchain_id INTEGER NOT NULL REFERENCES toolchains,
    PRIMARY KEY (campaign_id, toolchain_id)
) STRICT;

-- A case together with how it failed.
CREATE TABLE cases (
    id       INTEGER PRIMARY KEY,
    source   TEXT NOT NULL,
    flags    TEXT NOT NULL, -- JSON, as are the columns below
    inputs   TEXT NOT NULL,
    expected TEXT NOT NULL, -- null when the outputs depend on the lane layout
    result   TEXT NOT NULL  -- the outcome, the diagnostics, the evidence, and expected against actual outputs
) STRICT;

CREATE TABLE findings (
    id      TEXT PRIMARY KEY,
    outcome TEXT NOT NULL,
    stage   TEXT NOT NULL,
    title   TEXT NOT NULL,
    status  TEXT NOT NULL
) STRICT;

CREATE TABLE occurrences (
    id            INTEGER PRIMARY KEY,
    finding_id    TEXT NOT NULL REFERENCES findings,
    campaign_id   INTEGER NOT NULL REFERENCES campaigns,
    program       INTEGER NOT NULL, -- its number in the campaign
    pipeline      TEXT NOT NULL,
    original_case INTEGER NOT NULL REFERENCES cases,
    smallest_case INTEGER NOT NULL REFERENCES cases,
    reduced       INTEGER NOT NULL DEFAULT 0 -- whether the reducer ran to its end
) STRICT;

CREATE INDEX occurrences_by_finding ON occurrences (finding_id);
