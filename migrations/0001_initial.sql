-- Users query the views; the tables may change in any release.
-- Everything here must open in SQLite 3.31, so: no STRICT tables, iif, ->>, concat or math functions.
-- The tables filled in bulk have no NOT NULL constraints, which would cost a statement journal for each insert.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- One row for each version of each input file.
CREATE TABLE sources (
    id        INTEGER PRIMARY KEY,
    path      TEXT,
    state     TEXT,
    error     TEXT,
    note      TEXT,
    location  TEXT,     -- inbox, archive, gone or replaced
    archived  TEXT,
    published INTEGER,  -- its reviews have verdicts
    updated   TEXT,
    tracking  TEXT      -- JSON: the exact path, what the file looked like, and how far it was read
);

CREATE INDEX sources_by_path ON sources (path);

-- `count` records of a file, from `record` on, are the reviews from `review` on.
CREATE TABLE sightings (source INTEGER, record INTEGER, review INTEGER, count INTEGER, label TEXT, first INTEGER, stale INTEGER);
CREATE INDEX sightings_by_source ON sightings (source);

CREATE TABLE skips (source INTEGER, record INTEGER, cause TEXT, PRIMARY KEY (source, record)) WITHOUT ROWID;

-- Wide and written once, so it has no index.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY, source INTEGER, record INTEGER, ingested INTEGER, source_id TEXT, site TEXT, author TEXT,
    posted TEXT, rating REAL, verified INTEGER, author_reviews INTEGER, url TEXT, title TEXT, text TEXT
);

-- Narrow and rewritten as models and evidence change. `verdict` counts from 0: unscored, genuine, suspicious, fake.
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, item INTEGER, model INTEGER, text_score REAL, risk REAL, verdict INTEGER, signals INTEGER,
    campaign INTEGER, label TEXT, reason TEXT
);
CREATE INDEX verdicts_by_risk ON verdicts (risk);
CREATE INDEX verdicts_by_item ON verdicts (item);
CREATE INDEX verdicts_by_campaign ON verdicts (campaign) WHERE campaign IS NOT NULL;

CREATE TABLE phrases (review INTEGER PRIMARY KEY, phrases TEXT);
CREATE TABLE findings (review INTEGER, bit INTEGER, detail TEXT, PRIMARY KEY (review, bit)) WITHOUT ROWID;
CREATE TABLE signal_kinds (bit INTEGER PRIMARY KEY, signal TEXT, weight REAL, detail TEXT);
CREATE TABLE rulings (review INTEGER PRIMARY KEY, label TEXT);

-- Hashes of forgotten reviews, which keep a rescan from bringing them back.
CREATE TABLE erased (key INTEGER PRIMARY KEY);

CREATE TABLE item_names (id INTEGER PRIMARY KEY, name TEXT);
CREATE INDEX item_names_by_name ON item_names (name);
CREATE TABLE item_totals (
    id INTEGER PRIMARY KEY, digest INTEGER, reviews INTEGER, likely_fake INTEGER, suspicious INTEGER,
    flagged_praise INTEGER, flagged_attacks INTEGER, rating REAL, adjusted_rating REAL
);

-- Pages of fixed-size records, one for each review id: its facts and MinHash, and a digest of its row in `verdicts`.
CREATE TABLE fact_pages (page INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE digest_pages (page INTEGER PRIMARY KEY, data BLOB);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY, trained TEXT NOT NULL, kind TEXT NOT NULL, state TEXT NOT NULL, reason TEXT NOT NULL,
    known_fake INTEGER, known_genuine INTEGER, unlabelled INTEGER,
    reliably_fake INTEGER, reliably_genuine INTEGER, spies_accused REAL, fake_share REAL,
    linear_c REAL, c REAL, gamma REAL, parameters TEXT,
    accuracy REAL, precision REAL, recall REAL, f1 REAL, auc REAL, caught REAL, accused REAL,
    signal_weights TEXT, builtin_digest INTEGER
);
CREATE TABLE model_files (model INTEGER PRIMARY KEY, file BLOB NOT NULL, held_out BLOB NOT NULL);
CREATE TABLE model_terms (model INTEGER, term TEXT, weight REAL);

CREATE VIEW results AS
SELECT v.id, r.source_id, s.path AS file, r.record, r.site, i.name AS item, r.author, r.posted, r.title, r.text, r.url,
       r.rating, r.verified, r.author_reviews, v.label, v.text_score, v.risk,
       CASE v.verdict WHEN 3 THEN 'likely_fake' WHEN 2 THEN 'suspicious' WHEN 1 THEN 'likely_genuine' ELSE 'unscored' END AS verdict,
       CASE WHEN v.label IS NULL AND v.verdict >= 2
            THEN v.reason || coalesce((SELECT ': ' || phrases FROM phrases WHERE review = v.id), '')
            ELSE v.reason END AS reason,
       v.campaign, v.model, strftime('%Y-%m-%dT%H:%M:%SZ', r.ingested, 'unixepoch') AS ingested
FROM verdicts v
LEFT JOIN reviews r ON r.id = v.id
LEFT JOIN sources s ON s.id = r.source
LEFT JOIN item_names i ON i.id = v.item;

CREATE VIEW files AS
SELECT path, state, added + repeated + skipped AS records, added, repeated, skipped, error, location, archived, updated
FROM (
    SELECT path, CASE WHEN published THEN state ELSE 'reading' END AS state,
           (SELECT coalesce(sum(count), 0) FROM sightings WHERE source = s.id AND stale = 0 AND first) AS added,
           (SELECT coalesce(sum(count), 0) FROM sightings WHERE source = s.id AND stale = 0 AND NOT first) AS repeated,
           (SELECT count(*) FROM skips WHERE source = s.id) AS skipped,
           coalesce(error || '; ' || note, error, note) AS error, location, archived, updated
    FROM sources s WHERE location <> 'replaced'
);

CREATE VIEW skipped AS
SELECT s.path AS file, k.record, k.cause FROM skips k JOIN sources s ON s.id = k.source WHERE s.location <> 'replaced';

CREATE VIEW signals AS
SELECT v.id AS review_id, k.signal, k.weight,
       coalesce(
           (SELECT detail FROM findings WHERE review = v.id AND bit = k.bit),
           (SELECT replace(replace(replace(k.detail, '{count}', coalesce(r.author_reviews, '')),
                           '{rating}', coalesce(r.rating, '')),
                   '{mean}', coalesce((SELECT round(rating, 1) FROM item_totals WHERE id = v.item), ''))
            FROM reviews r WHERE r.id = v.id)
       ) AS detail
FROM verdicts v CROSS JOIN signal_kinds k
WHERE v.signals & k.bit;

CREATE VIEW campaigns AS
SELECT v.campaign AS id, count(*) AS reviews, count(DISTINCT r.author) AS authors, count(DISTINCT v.item) AS items,
       min(r.posted) AS first_posted, max(r.posted) AS last_posted
FROM verdicts v JOIN reviews r ON r.id = v.id
WHERE v.campaign IS NOT NULL
GROUP BY v.campaign;

CREATE VIEW items AS
SELECT n.name AS item, t.reviews, t.likely_fake, t.suspicious,
       round(1.0 * t.likely_fake / t.reviews, 4) AS likely_fake_share,
       round(1.0 * t.suspicious / t.reviews, 4) AS suspicious_share,
       t.flagged_praise, t.flagged_attacks, round(t.rating, 3) AS rating, round(t.adjusted_rating, 3) AS adjusted_rating
FROM item_totals t JOIN item_names n ON n.id = t.id
WHERE t.reviews > 0;

CREATE VIEW models AS
SELECT id, trained, kind, state, reason, known_fake, known_genuine, unlabelled, reliably_fake, reliably_genuine,
       spies_accused, fake_share, linear_c, c, gamma, accuracy, precision, recall, f1, auc, caught, accused, parameters,
       signal_weights
FROM runs;

CREATE VIEW terms AS SELECT model, term, weight FROM model_terms;
