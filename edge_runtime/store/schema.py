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
        "ALTER TABLE events ADD COLUMN detail TEXT",
    ],
]
