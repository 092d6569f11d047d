//! Whatever happens, in whatever order, the views hold what working everything out afresh gives.

use std::fs;

use fastrand::Rng;

use crate::generate::Writer;
use crate::site::Site;

const HEADER: &str = "review_id,hotel,author,date,rating,text\n";
const FOLDERS: [&str; 5] = ["", "", "", "fake/", "genuine/"];
const VIEWS: [&str; 7] = [
    "SELECT * FROM results ORDER BY id",
    "SELECT * FROM signals ORDER BY 1, 2",
    "SELECT * FROM items_with_teaching ORDER BY id",
    "SELECT * FROM items ORDER BY id",
    "SELECT * FROM incidents ORDER BY id",
    "SELECT * FROM campaigns ORDER BY id",
    "SELECT * FROM authors ORDER BY author",
];

/// A small world, so that authors, items, texts and days keep meeting.
struct World {
    rng: Rng,
    writer: Writer,
    texts: Vec<String>,
    /// By path under the inbox.
    files: Vec<(String, Vec<String>)>,
    rows_made: u32,
}

impl World {
    fn pick<'a, T>(rng: &mut Rng, list: &'a [T]) -> &'a T {
        &list[rng.usize(..list.len())]
    }

    fn text(&mut self) -> String {
        let copied = Self::pick(&mut self.rng, &self.texts).clone();
        match self.rng.u8(..10) {
            0 => copied,
            1 => copied.replacen(" the ", &format!(" word{} ", self.rng.u8(..5)), 2),
            2 => "Great".into(),
            3 => String::new(),
            _ => self.writer.text(self.rng.u8(..5) == 0),
        }
    }

    fn row(&mut self, hotel: u8, author: String, day: u16, rating: u8) -> String {
        self.rows_made += 1;
        let id = if self.rng.bool() {
            format!("r{}", self.rows_made)
        } else {
            String::new()
        };
        let day = jiff::civil::date(2023, 1, 1) + jiff::Span::new().days(day);
        format!(
            "{id},Hotel {hotel},{author},{day},{rating},{}\n",
            self.text()
        )
    }

    fn rows(&mut self) -> Vec<String> {
        let mut rows = Vec::new();
        let (hotel, day) = (self.rng.u8(..4), self.rng.u16(100..600));
        match self.rng.u8(..6) {
            0 => rows
                .extend((0..14).map(|n| {
                    self.row(hotel, format!("new{}_{n}", self.rows_made), day + n / 4, 1)
                })),
            1 => rows.extend(
                (0..9).map(|n| self.row(n / 3, format!("ring_{}", n % 3), day + u16::from(n), 5)),
            ),
            2 => rows.extend((0..6).map(|n| self.row(n, format!("busy_{hotel}"), day, 3))),
            3 => rows.extend(
                self.files
                    .iter()
                    .flat_map(|(_, rows)| rows.iter().take(6).cloned()),
            ),
            // A crew whose quick attacks give away their slow ones.
            4 => {
                let apart = *Self::pick(&mut self.rng, &[0, 0, 9]);
                rows.extend(
                    (0..12).map(|n| self.row(hotel, format!("crew_{n}"), day + n * apart, 1)),
                );
            }
            _ => {}
        }
        for _ in 0..self.rng.u8(5..30) {
            let (hotel, day, rating) = (self.rng.u8(..5), self.rng.u16(..700), self.rng.u8(2..6));
            let author = format!("guest_{}", self.rng.u8(..60));
            rows.push(self.row(hotel, author, day, rating));
        }
        rows
    }

    fn save(&self, site: &Site, at: usize) {
        let (path, rows) = &self.files[at];
        site.drop(path, HEADER.to_owned() + &rows.concat());
    }

    fn edit(&mut self, site: &Site, at: usize) {
        for _ in 0..3 {
            let row = self.rng.usize(..self.files[at].1.len());
            let mut cells: Vec<String> =
                self.files[at].1[row].split(',').map(String::from).collect();
            match self.rng.u8(..4) {
                0 => cells[1] = format!("Hotel {}", self.rng.u8(..5)),
                1 => cells[2] = format!("guest_{}", self.rng.u8(..60)),
                2 => cells[4] = self.rng.u8(1..6).to_string(),
                _ => cells[5] = self.text() + "\n",
            }
            self.files[at].1[row] = cells.join(",");
        }
        self.save(site, at);
    }

    fn act(&mut self, site: &Site, step: usize) {
        let new_path = format!("{}{step}.csv", Self::pick(&mut self.rng, &FOLDERS));
        let at = self.rng.usize(..self.files.len().max(1));
        match if step < 3 { 0 } else { self.rng.u8(..10) } {
            0..=2 => {
                let rows = self.rows();
                self.files.push((new_path, rows));
                self.save(site, self.files.len() - 1);
            }
            3 => {
                let rows = self.rows();
                site.append(&self.files[at].0, rows.concat());
                self.files[at].1.extend(rows);
            }
            4 | 5 => self.edit(site, at),
            6 => {
                fs::create_dir_all(site.inbox(&new_path).parent().unwrap()).unwrap();
                fs::rename(site.inbox(&self.files[at].0), site.inbox(&new_path)).unwrap();
                self.files[at].0 = new_path;
            }
            7 => {
                let ids = site.rows("SELECT id FROM results");
                let ruling = *Self::pick(&mut self.rng, &["fake", "genuine", "clear"]);
                site.ok(&[
                    "label",
                    &Self::pick(&mut self.rng, &ids)[..],
                    &Self::pick(&mut self.rng, &ids)[..],
                    ruling,
                ]);
            }
            8 => {
                let authors = site.rows("SELECT author FROM results");
                site.ok(&[
                    "forget",
                    "--author",
                    &Self::pick(&mut self.rng, &authors)[..],
                ]);
            }
            _ => {
                let misreadings = [
                    "",
                    "fields = { author = '' }",
                    "rating_scale = 10",
                    "item = 'One Inn'",
                ];
                let misreading = Self::pick(&mut self.rng, &misreadings);
                site.configure(&format!(
                    "[[files]]\npath = '{}'\n{misreading}",
                    self.files[at].0
                ));
            }
        }
    }
}

fn views(site: &Site) -> Vec<Vec<String>> {
    let counts = site.output(&["status"]).stdout;
    let counts = String::from_utf8_lossy(&counts);
    let counts = counts
        .lines()
        .filter(|line| line.starts_with("reviews") || line.starts_with("labels"));
    VIEWS
        .iter()
        .map(|sql| site.rows(sql))
        .chain([counts.map(String::from).collect()])
        .collect()
}

#[test]
fn random_drops_edits_moves_rulings_erasures_and_restarts_give_what_a_rebuild_gives() {
    let seeds = std::env::var("ORACLE_SEEDS").map_or(3, |count| count.parse().unwrap());
    let mut signals_met = Vec::new();
    for seed in 0..seeds {
        let site = Site::new();
        let mut writer = Writer::new(seed);
        let mut world = World {
            rng: Rng::with_seed(seed),
            texts: writer.texts(false, 8),
            writer,
            files: Vec::new(),
            rows_made: 0,
        };
        let mut daemon = None;
        for step in 0..36 {
            world.act(&site, step);
            if world.rng.u8(..4) == 0 {
                // Dropping the daemon kills it, perhaps in the middle of this very step.
                daemon = daemon.take().is_none().then(|| site.start());
            }
            site.once();
            if step % 12 == 11 {
                let incremental = views(&site);
                site.ok(&["rebuild"]);
                for (kept, rebuilt) in incremental.iter().zip(views(&site)) {
                    let differing = kept.iter().zip(&rebuilt).find(|(a, b)| a != b);
                    assert_eq!(
                        (differing, kept.len()),
                        (None, rebuilt.len()),
                        "seed {seed}, step {step}"
                    );
                }
                signals_met.extend(site.rows("SELECT DISTINCT signal FROM signals"));
            }
        }
    }
    for signal in [
        "near_duplicate",
        "same_text_many_items",
        "burst",
        "review_ring",
        "many_in_a_day",
    ] {
        assert!(
            signals_met.iter().any(|met| met == signal),
            "no history gave {signal}"
        );
    }
}
