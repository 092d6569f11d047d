-- Format 2. The rules at the top of the first migration hold here too. The views also keep to SQL that DuckDB can bind,
-- or it would read all their columns as text.
--
-- The facts of format 1 are set aside here, and converted by `ledger::upgrade`, which then drops `old_fact_pages`.

DROP VIEW results;
DROP VIEW files;
DROP VIEW signals;
DROP VIEW campaigns;
DROP VIEW items;
DROP TABLE digest_pages;
DROP TABLE item_totals;
DROP INDEX IF EXISTS verdicts_by_risk;
DROP INDEX IF EXISTS verdicts_by_item;
DROP INDEX item_names_by_name;
DELETE FROM meta WHERE key IN ('Settled', 'Tally', 'IndexesAside');
ALTER TABLE fact_pages RENAME TO old_fact_pages;

-- Files

ALTER TABLE sources ADD COLUMN inode INTEGER;
ALTER TABLE sources ADD COLUMN written INTEGER;     -- when the file was, in seconds since 1970; zero if that is unknown
ALTER TABLE sources ADD COLUMN labelled INTEGER;    -- it lies in a label folder
ALTER TABLE sources ADD COLUMN superseded INTEGER;  -- it was moved or edited into another source, whose labels count
UPDATE sources SET
    inode = json_extract(tracking, '$.stamp.inode'),
    written = json_extract(tracking, '$.stamp.modified') / 1000000000,
    labelled = json_extract(tracking, '$.labelled'),
    superseded = 0;
UPDATE sources SET written = 0 WHERE written > CAST(strftime('%s', 'now') AS INTEGER);
UPDATE sources SET superseded = 1 WHERE labelled AND location <> 'inbox' AND id NOT IN (
    SELECT max(id) FROM sources GROUP BY tracking -> '$.fingerprint'
);
CREATE INDEX sources_by_inode ON sources (inode);
CREATE INDEX sources_by_location ON sources (location, labelled);

-- A run holds at most 256 records, so that the runs that hold a review are found through an index.
ALTER TABLE sightings RENAME TO old_sightings;
CREATE TABLE sightings (source INTEGER, record INTEGER, review INTEGER, count INTEGER, label TEXT, first INTEGER, stale INTEGER);
WITH RECURSIVE rest AS (
    SELECT * FROM old_sightings
    UNION ALL
    SELECT source, record + 256, review + 256, count - 256, label, first, stale FROM rest WHERE count > 256
)
INSERT INTO sightings SELECT source, record, review, min(count, 256), label, first, stale FROM rest ORDER BY source, record;
DROP TABLE old_sightings;
CREATE INDEX sightings_by_source ON sightings (source, record);
CREATE INDEX sightings_by_review ON sightings (review);

-- Reviews

ALTER TABLE reviews ADD COLUMN author_id TEXT;
CREATE INDEX reviews_by_author ON reviews (author) WHERE author IS NOT NULL;
CREATE INDEX reviews_by_author_id ON reviews (author_id) WHERE author_id IS NOT NULL;

-- `reviews.ingested` as text. It is no column there, because all the reviews of one second share it.
CREATE TABLE moments (second INTEGER PRIMARY KEY, time TEXT);
INSERT INTO moments
SELECT ingested, strftime('%Y-%m-%dT%H:%M:%SZ', ingested, 'unixepoch') FROM (SELECT DISTINCT ingested FROM reviews);

CREATE TABLE earlier_forms (review INTEGER, replaced TEXT, rating REAL, title TEXT, text TEXT);
CREATE INDEX earlier_forms_by_review ON earlier_forms (review);
CREATE TABLE notices (review INTEGER PRIMARY KEY, edited TEXT, removed TEXT);

-- Items

-- `source` is set for the reviews of a file that names no item. `by_name` marks an item of format 1, which the first
-- item of that name that has an id takes over.
CREATE TABLE item_list (
    id INTEGER PRIMARY KEY, site TEXT, source_id TEXT, name TEXT, source INTEGER, merged_into INTEGER, by_name INTEGER
);
CREATE INDEX item_list_by_name ON item_list (name);
CREATE INDEX item_list_merged ON item_list (merged_into) WHERE merged_into IS NOT NULL;
CREATE TABLE item_keys (key INTEGER PRIMARY KEY, item INTEGER);

ALTER TABLE item_names RENAME TO listings;
ALTER TABLE listings ADD COLUMN key INTEGER;
ALTER TABLE listings ADD COLUMN item INTEGER;
CREATE INDEX listings_by_key ON listings (key);
CREATE INDEX listings_by_name ON listings (name);
CREATE INDEX listings_by_item ON listings (item);

-- An item has a second row, with `teaching`, if some of its reviews were seen only in the label folders.
CREATE TABLE item_totals (
    item INTEGER, teaching INTEGER, reviews INTEGER, likely_fake INTEGER, suspicious INTEGER, flagged_praise INTEGER,
    flagged_attacks INTEGER, incidents INTEGER, rating REAL, adjusted_rating REAL, fake_share REAL,
    some_up_to REAL, high_up_to REAL, reason TEXT, PRIMARY KEY (item, teaching)
) WITHOUT ROWID;

CREATE TABLE incident_list (
    id INTEGER PRIMARY KEY AUTOINCREMENT, item INTEGER, kind TEXT, first_day INTEGER, last_day INTEGER,
    first_posted TEXT, last_posted TEXT, reviews INTEGER, expected REAL, new_authors INTEGER, rating_before REAL,
    rating_after REAL, surprise REAL, summary TEXT, teaching INTEGER
);
CREATE INDEX incident_list_by_item ON incident_list (item);

-- Evidence. Every blob begins with a version and a checksum.

CREATE TABLE fact_pages (page INTEGER PRIMARY KEY, data BLOB);
-- The fact that a changed review is still filed under in the indexes.
CREATE TABLE retractions (review INTEGER PRIMARY KEY, data BLOB);
-- Pieces of the sorted indexes; see `index::SortedTable`. Their ids can be listed without reading them.
CREATE TABLE leaves (id INTEGER PRIMARY KEY, data BLOB);
CREATE INDEX leaf_ids ON leaves (id);
-- Confirmed look-alikes, both ways.
CREATE TABLE links (review INTEGER, other INTEGER, bucket INTEGER, PRIMARY KEY (review, other, bucket)) WITHOUT ROWID;
CREATE TABLE ties (
    author INTEGER, partner INTEGER, review INTEGER, beside INTEGER, items INTEGER,
    PRIMARY KEY (author, partner, review, beside)
) WITHOUT ROWID;
DELETE FROM findings;

-- Models

ALTER TABLE runs ADD COLUMN calibrated_up_to INTEGER;  -- the highest review id that the run could see
UPDATE runs SET calibrated_up_to = (SELECT max(id) FROM reviews) WHERE builtin_digest IS NULL;
ALTER TABLE model_files ADD COLUMN held_out_version INTEGER DEFAULT 1;

-- Verdicts. `history` and `newcomers` are the grades of those signals, in hundredths. With `quoted`, the review's
-- telling phrases follow the reason.

ALTER TABLE verdicts RENAME COLUMN item TO listing;
ALTER TABLE verdicts ADD COLUMN quoted INTEGER;
ALTER TABLE verdicts ADD COLUMN incident INTEGER;
ALTER TABLE verdicts ADD COLUMN history INTEGER;
ALTER TABLE verdicts ADD COLUMN newcomers INTEGER;
ALTER TABLE verdicts ADD COLUMN teaching INTEGER DEFAULT 0;
CREATE INDEX verdicts_by_risk ON verdicts (risk);
CREATE INDEX verdicts_by_listing ON verdicts (listing);
CREATE INDEX verdicts_by_incident ON verdicts (incident) WHERE incident IS NOT NULL;
ALTER TABLE signal_kinds ADD COLUMN grade TEXT;        -- the column of `verdicts` that the weight is multiplied by
ALTER TABLE signal_kinds ADD COLUMN accusing INTEGER;  -- `reason` names it

CREATE TABLE event_log (id INTEGER PRIMARY KEY AUTOINCREMENT, "at" TEXT, kind TEXT, review INTEGER, item INTEGER, detail TEXT);
CREATE INDEX event_log_by_item ON event_log (item) WHERE item IS NOT NULL;

-- Views

CREATE VIEW results AS
SELECT v.id, r.source_id, s.path AS file, r.record, r.site, l.name AS item, r.author, r.posted, r.title, r.text, r.url,
       r.rating, r.verified, r.author_reviews, v.label, v.text_score, v.risk,
       CASE v.verdict WHEN 3 THEN 'likely_fake' WHEN 2 THEN 'suspicious' WHEN 1 THEN 'likely_genuine' ELSE 'unscored' END AS verdict,
       CASE WHEN v.label IS NULL AND v.verdict >= 2 THEN rtrim(
           coalesce((SELECT group_concat(k.signal || ': ' || f.detail, '; ') || '; '
                     FROM findings f JOIN signal_kinds k ON k.bit = f.bit
                     WHERE f.review = v.id AND k.accusing = 1), '')
           || coalesce((SELECT 'burst: one of ' || summary || '; ' FROM incident_list WHERE id = v.incident), '')
           || coalesce(v.reason, '')
           || coalesce((SELECT ': ' || phrases FROM phrases WHERE review = v.id AND v.quoted = 1), ''), '; ')
       ELSE v.reason END AS reason,
       v.campaign, v.model, m.time AS ingested,
       l.item AS item_id, r.author_id, v.incident, n.edited, n.removed, v.teaching
FROM verdicts v
LEFT JOIN reviews r ON r.id = v.id
LEFT JOIN sources s ON s.id = r.source
LEFT JOIN moments m ON m.second = r.ingested
LEFT JOIN listings l ON l.id = v.listing
LEFT JOIN notices n ON n.review = v.id;

CREATE VIEW files AS
SELECT path, state, added + repeated + skipped AS records, added, repeated, skipped, error, location, archived, updated
FROM (
    SELECT path, CASE WHEN published = 1 THEN state ELSE 'reading' END AS state,
           (SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM sightings WHERE source = s.id AND stale = 0 AND first = 1) AS added,
           (SELECT CAST(coalesce(sum(count), 0) AS BIGINT) FROM sightings WHERE source = s.id AND stale = 0 AND first = 0) AS repeated,
           (SELECT count(*) FROM skips WHERE source = s.id) AS skipped,
           coalesce(error || '; ' || note, error, note) AS error, location, archived, updated
    FROM sources s WHERE location <> 'replaced'
) AS counted;

-- The range is stated from both sides, so that a file's records and a review's are both found through an index.
CREATE VIEW records AS
SELECT s.path AS file, g.record + v.id - g.review AS record, v.id AS review_id
FROM sightings g
JOIN sources s ON s.id = g.source
JOIN verdicts v ON v.id BETWEEN g.review AND g.review + g.count - 1 AND g.review BETWEEN v.id - 255 AND v.id
WHERE g.stale = 0 AND s.location <> 'replaced';

CREATE VIEW versions AS
SELECT e.review AS review_id, e.replaced, e.rating, e.title, e.text FROM earlier_forms e JOIN verdicts v ON v.id = e.review;

CREATE VIEW signals AS
SELECT v.id AS review_id, k.signal,
       round(k.weight * CASE k.grade WHEN 'history' THEN v.history WHEN 'newcomers' THEN v.newcomers ELSE 100 END / 100, 4) AS weight,
       CASE k.detail
           WHEN '' THEN (SELECT detail FROM findings WHERE review = v.id AND bit = k.bit)
           WHEN '{incident}' THEN (SELECT 'one of ' || summary FROM incident_list WHERE id = v.incident)
           WHEN '{history}' THEN (
               SELECT 'the author has ' || count(*) || ' stored reviews'
                      || coalesce(', from ' || substr(min(a.posted), 1, 10) || ' to ' || substr(max(a.posted), 1, 10), '')
               FROM reviews r
               JOIN reviews a ON a.author_id = r.author_id OR (a.author = r.author AND coalesce(a.author_id, r.author_id) IS NULL)
               JOIN verdicts shown ON shown.id = a.id
               WHERE r.id = v.id AND coalesce(a.site, '') = coalesce(r.site, ''))
           ELSE (
               SELECT replace(replace(replace(k.detail, '{count}', coalesce(CAST(r.author_reviews AS TEXT), '')),
                              '{rating}', coalesce(CAST(r.rating AS TEXT), '')),
                      '{mean}', coalesce((SELECT CAST(round(t.rating, 1) AS TEXT) FROM listings l JOIN item_totals t ON t.item = l.item
                                          WHERE l.id = v.listing ORDER BY t.teaching DESC LIMIT 1), ''))
               FROM reviews r WHERE r.id = v.id)
       END AS detail
FROM verdicts v CROSS JOIN signal_kinds k
WHERE (v.signals & k.bit) <> 0;

CREATE VIEW campaigns AS
SELECT v.campaign AS id, count(*) AS reviews, count(DISTINCT coalesce(r.author_id, r.author)) AS authors,
       count(DISTINCT CASE WHEN l.name IS NOT NULL THEN l.item END) AS items,
       min(r.posted) AS first_posted, max(r.posted) AS last_posted
FROM verdicts v JOIN reviews r ON r.id = v.id LEFT JOIN listings l ON l.id = v.listing
WHERE v.campaign IS NOT NULL
GROUP BY v.campaign;

-- Not for users: every row of `item_totals`, in the shape of `items`.
CREATE VIEW item_rows AS
SELECT coalesce(i.name, s.path) AS item, t.reviews, t.likely_fake, t.suspicious,
       round(1.0 * t.likely_fake / t.reviews, 4) AS likely_fake_share,
       round(1.0 * t.suspicious / t.reviews, 4) AS suspicious_share,
       t.flagged_praise, t.flagged_attacks, round(t.rating, 3) AS rating, round(t.adjusted_rating, 3) AS adjusted_rating,
       i.id, i.site, i.source_id, t.incidents, round(t.fake_share, 4) AS fake_share,
       CASE WHEN t.high_up_to >= (SELECT count(*) FROM item_totals WHERE teaching = 0) THEN 'high'
            WHEN t.some_up_to >= (SELECT count(*) FROM item_totals WHERE teaching = 0) THEN 'some'
            ELSE 'none' END AS concern,
       CASE WHEN t.some_up_to >= (SELECT count(*) FROM item_totals WHERE teaching = 0) THEN t.reason END AS reason,
       t.teaching
FROM item_totals t JOIN item_list i ON i.id = t.item LEFT JOIN sources s ON s.id = i.source;

CREATE VIEW items AS
SELECT item, reviews, likely_fake, suspicious, likely_fake_share, suspicious_share, flagged_praise, flagged_attacks,
       rating, adjusted_rating, id, site, source_id, incidents, fake_share, concern, reason
FROM item_rows WHERE teaching = 0;

CREATE VIEW items_with_teaching AS
SELECT item, reviews, likely_fake, suspicious, likely_fake_share, suspicious_share, flagged_praise, flagged_attacks,
       rating, adjusted_rating, id, site, source_id, incidents, fake_share, concern, reason
FROM item_rows r WHERE teaching = (SELECT max(teaching) FROM item_totals WHERE item = r.id);

CREATE VIEW incidents AS
SELECT c.id, c.item AS item_id, coalesce(i.name, s.path) AS item, c.kind, c.first_posted, c.last_posted, c.reviews,
       round(c.expected, 2) AS expected, c.new_authors, round(c.rating_before, 3) AS rating_before,
       round(c.rating_after, 3) AS rating_after, c.summary, round(c.surprise, 1) AS surprise, c.teaching
FROM incident_list c JOIN item_list i ON i.id = c.item LEFT JOIN sources s ON s.id = i.source;

-- Authors with no id, then those with one, under the name on their newest review.
CREATE VIEW authors AS
SELECT r.site, r.author, r.author_id, count(*) AS reviews, count(DISTINCT l.item) AS items,
       min(r.posted) AS first_posted, max(r.posted) AS last_posted,
       count(CASE v.verdict WHEN 3 THEN 1 END) AS likely_fake, count(CASE v.verdict WHEN 2 THEN 1 END) AS suspicious,
       round(avg(v.risk), 4) AS risk
FROM reviews r JOIN verdicts v ON v.id = r.id LEFT JOIN listings l ON l.id = v.listing
WHERE r.author IS NOT NULL AND r.author_id IS NULL
GROUP BY r.author, r.site, r.author_id
UNION ALL
SELECT a.site, a.author, a.author_id, count(*), count(DISTINCT l.item), min(r.posted), max(r.posted),
       count(CASE v.verdict WHEN 3 THEN 1 END), count(CASE v.verdict WHEN 2 THEN 1 END), round(avg(v.risk), 4)
FROM reviews a
CROSS JOIN reviews r JOIN verdicts v ON v.id = r.id LEFT JOIN listings l ON l.id = v.listing
WHERE a.author_id IS NOT NULL AND r.author_id = a.author_id AND coalesce(r.site, '') = coalesce(a.site, '')
  AND a.id = (SELECT max(id) FROM reviews WHERE author_id = a.author_id AND coalesce(site, '') = coalesce(a.site, ''))
GROUP BY a.author_id, a.site, a.author;

CREATE VIEW events AS
SELECT id, "at", kind, review AS review_id, item AS item_id, detail FROM event_log;
