-- As the first release wrote it. Never change this.
PRAGMA user_version = 1;
CREATE TABLE changes (
    user TEXT NOT NULL, item TEXT NOT NULL, rating REAL, context TEXT NOT NULL, time REAL NOT NULL,
    PRIMARY KEY (user, item, context)
);
INSERT INTO changes VALUES
    ('7', 'x', NULL, 'null', 1), ('7', 'x', 4, '{}', 2), ('7', 'y', 3, '{"mood": "calm"}', 3);
