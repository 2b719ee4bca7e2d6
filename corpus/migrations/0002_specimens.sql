-- The programs that feedback kept. They only steer campaigns, and no finding depends on one.
CREATE TABLE specimens (
    key     TEXT PRIMARY KEY, -- a hash of the grammar and the bytes
    grammar TEXT NOT NULL,    -- a hash of the generator and its settings
    bytes   BLOB NOT NULL,    -- what the generator read
    cuts    BLOB NOT NULL,    -- where each statement starts in them, as little-endian 32-bit numbers
    traits  BLOB NOT NULL,    -- hashes of what the program reached, in the same form
    kept_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
) STRICT;
