"""The store's format. Its version is the number of migrations that it has been through.

Never edit a released migration: add one.
"""

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE people (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL,
            enrolled TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
        )""",
        "CREATE INDEX people_by_name ON people (name_key)",
        """CREATE TABLE credentials (
            id TEXT PRIMARY KEY,
            person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
            modality TEXT NOT NULL,
            side TEXT
        )""",
        "CREATE INDEX credentials_by_person ON credentials (person_id)",
        """CREATE TABLE samples (
            id TEXT PRIMARY KEY,
            credential_id TEXT NOT NULL REFERENCES credentials ON DELETE CASCADE,
            arrays BLOB NOT NULL
        )""",
        "CREATE INDEX samples_by_credential ON samples (credential_id, id)",
        # Ids are never used again, so a detail that a gallery has cached cannot become another's.
        # The owner is repeated here so that loading a gallery reads this one small table.
        """CREATE TABLE templates (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            sample_id TEXT NOT NULL REFERENCES samples ON DELETE CASCADE,
            person_id TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            key BLOB NOT NULL,
            UNIQUE (sample_id, fingerprint)
        )""",
        "CREATE INDEX templates_by_person ON templates (person_id)",
        """CREATE TABLE details (
            template_id INTEGER PRIMARY KEY REFERENCES templates ON DELETE CASCADE,
            arrays BLOB NOT NULL
        )""",
        """CREATE TABLE models (
            modality TEXT PRIMARY KEY,
            fingerprint TEXT NOT NULL
        )""",
        # The change feed: each person's latest revision. With no such person, it is a tombstone.
        """CREATE TABLE changes (
            revision INTEGER PRIMARY KEY AUTOINCREMENT,
            person_id TEXT NOT NULL UNIQUE
        )""",
        # One row for each erasure whose traces may still be in the file.
        "CREATE TABLE unscrubbed (id INTEGER PRIMARY KEY AUTOINCREMENT)",
        """CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ')),
            kind TEXT NOT NULL,
            person_id TEXT
        )""",
    ],
    [
        "ALTER TABLE models ADD COLUMN name TEXT",
        "ALTER TABLE models ADD COLUMN is_chosen INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE models ADD COLUMN declined TEXT",
        # Any but the one model that was shipped with format 1 was the user's choice.
        "UPDATE models SET is_chosen = fingerprint != '437ac3e39e1f0de4'",
        # So that finding whose sample a match was does not read the sample.
        "CREATE INDEX samples_by_id ON samples (id, credential_id)",
        "ALTER TABLE credentials ADD COLUMN duress INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE people ADD COLUMN valid_from TEXT",
        "ALTER TABLE people ADD COLUMN valid_until TEXT",
        "ALTER TABLE people ADD COLUMN suspended INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE people ADD COLUMN card TEXT",
        "ALTER TABLE people ADD COLUMN card_key TEXT",
        "ALTER TABLE people ADD COLUMN pin BLOB",
        "ALTER TABLE people ADD COLUMN consent TEXT",
        # Null means lately: the next purge under a trusted clock fills it in.
        "ALTER TABLE people ADD COLUMN last_seen TEXT",
        "CREATE UNIQUE INDEX people_by_card ON people (card_key)",
        """CREATE TABLE schedules (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL UNIQUE,
            periods TEXT NOT NULL,
            on_holidays INTEGER NOT NULL
        )""",
        """CREATE TABLE groups (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            name_key TEXT NOT NULL UNIQUE,
            schedule_id TEXT REFERENCES schedules,
            needs_both INTEGER NOT NULL
        )""",
        """CREATE TABLE memberships (
            person_id TEXT REFERENCES people ON DELETE CASCADE,
            group_id TEXT REFERENCES groups ON DELETE CASCADE,
            PRIMARY KEY (person_id, group_id)
        ) WITHOUT ROWID""",
        "CREATE TABLE holidays (day TEXT PRIMARY KEY, name TEXT NOT NULL)",
        "ALTER TABLE events ADD COLUMN reason TEXT",
        "ALTER TABLE events ADD COLUMN author TEXT",
        "ALTER TABLE events ADD COLUMN uuid TEXT",
        "CREATE UNIQUE INDEX events_by_uuid ON events (uuid)",
        "CREATE INDEX events_by_kind ON events (kind)",
        "CREATE INDEX events_by_person ON events (person_id)",
        # Where each day's events lie. They are not in order of time if the clock has been wrong.
        "CREATE TABLE event_days (day TEXT PRIMARY KEY, first INTEGER, last INTEGER)",
        "INSERT INTO event_days SELECT date(time), min(id), max(id) FROM events GROUP BY 1",
        """CREATE TRIGGER event_day AFTER INSERT ON events BEGIN
            INSERT INTO event_days VALUES (date(new.time), new.id, new.id)
            ON CONFLICT (day) DO UPDATE SET last = new.id;
        END""",
        # People who are erased, and whom a bundle that was fitted to them still holds.
        "CREATE TABLE unforgotten (bundle TEXT NOT NULL, label INTEGER NOT NULL)",
        "CREATE TABLE lockdown (is_on INTEGER PRIMARY KEY)",
        """CREATE TABLE accounts (
            name TEXT NOT NULL,
            name_key TEXT NOT NULL,
            kind TEXT NOT NULL,
            secret TEXT NOT NULL UNIQUE,
            scopes TEXT NOT NULL,
            created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
            PRIMARY KEY (kind, name_key)
        )""",
    ],
    [
        "CREATE TABLE site (name TEXT PRIMARY KEY, content BLOB NOT NULL)",
        """CREATE TABLE terminals (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            exchange_key BLOB,
            is_expelled INTEGER NOT NULL,
            heard REAL,
            condition BLOB,
            last_event TEXT
        )""",
        # The digest of each person's record, as it was published or received at that revision.
        """CREATE TABLE shared (
            person_id TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
            revision INTEGER NOT NULL,
            digest BLOB NOT NULL
        ) WITHOUT ROWID""",
        "CREATE TABLE errands (id TEXT PRIMARY KEY, deadline REAL, content BLOB, answer BLOB)",
        # A JSON list of terminals' names. An empty one stands for every door.
        "ALTER TABLE groups ADD COLUMN doors TEXT NOT NULL DEFAULT '[]'",
        # Null for this terminal's own.
        "ALTER TABLE events ADD COLUMN terminal TEXT",
    ],
    [
        # The padding fills a row's share of its page, which puts `arrays` on pages of their own.
        """CREATE TABLE padded (
            id TEXT PRIMARY KEY,
            credential_id TEXT NOT NULL REFERENCES credentials ON DELETE CASCADE,
            padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
            arrays BLOB NOT NULL
        )""",
        "INSERT INTO padded (id, credential_id, arrays) SELECT * FROM samples",
        "DROP TABLE samples",
        "ALTER TABLE padded RENAME TO samples",
        "CREATE INDEX samples_by_credential ON samples (credential_id, id)",
        "CREATE INDEX samples_by_id ON samples (id, credential_id)",
        """CREATE TABLE padded (
            template_id INTEGER PRIMARY KEY REFERENCES templates ON DELETE CASCADE,
            padding BLOB NOT NULL DEFAULT (zeroblob(4096)),
            arrays BLOB NOT NULL
        )""",
        "INSERT INTO padded (template_id, arrays) SELECT * FROM details",
        "DROP TABLE details",
        "ALTER TABLE padded RENAME TO details",
    ],
]

# SQLite can leave a stale copy of a row on a page that it has moved the row from, which
# secure_delete never sees. An erasure so rewrites these tables. The others hold nothing that it
# removes, or hold it beyond their padding, on pages that are never shared or copied.
REWRITTEN = (
    *("people", "credentials", "memberships", "templates", "unforgotten", "accounts"),
    *("site", "terminals", "shared", "errands"),
)
