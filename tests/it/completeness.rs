//! Fails when a signal, a field, a column or a command has been added only half-way.

use std::fs;
use std::path::Path;

use shillwatch::formats::Role;
use shillwatch::review::{Label, Posted, Provenance, Review};
use shillwatch::signals::Signal;
use strum::VariantArray;

use crate::generate::{HEADER, Writer};
use crate::listings::attack;
use crate::site::{Site, repository};

fn page(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// Reviews that between them show every signal. Add rows here for a new one.
fn site_with_every_signal() -> Site {
    let mut writer = Writer::new(1);
    let mut rows = writer.rows(800, 40) + &attack();
    let copied = writer.text(false);
    let reused = writer.text(false);
    for n in 0..6 {
        rows += &format!("Hotel 1,copier{n},2024-0{}-01,5,{copied}\n", n + 1);
        rows += &format!("Hotel {n},reuser_1,2024-0{}-02,4,{reused}\n", n + 1);
        rows += &format!("Hotel {n},busy_1,2024-02-03,3,Fine\n");
    }
    for hotel in 10..14 {
        for member in 0..4 {
            rows += &format!(
                "Hotel {hotel},ring_{member},2024-{:02}-0{},5,\n",
                hotel - 9,
                member + 1
            );
        }
    }
    for words in [200, 400] {
        let text = "quiet room ".repeat(words / 2);
        rows += &format!("Hotel 20,talker_{words},2024-05-06,4,{text}\n");
    }
    let mut profiles = String::from("hotel,author,author_reviews,verified,rating,text\n");
    for doublings in 0..8 {
        let verified = doublings % 2 == 0;
        profiles += &format!(
            "Inn,walker{doublings},{},{verified},4,Good\n",
            1 << doublings
        );
    }
    let site = Site::new();
    site.drop("a.csv", HEADER.to_owned() + &rows);
    site.drop("b.csv", profiles);
    site.once();
    site
}

#[test]
fn every_signal_is_raised_worded_and_documented() {
    let site = site_with_every_signal();
    let manual = page("docs/signals.md");
    for signal in Signal::VARIANTS {
        let name = signal.describe().name;
        let raised = format!(
            "SELECT count(*) FROM verdicts WHERE signals & {}",
            signal.bit()
        );
        assert!(site.number(&raised) > 0.0, "nothing raises {signal:?}");
        assert!(
            manual.contains(&format!("`{name}`")),
            "docs/signals.md lacks {name}"
        );
    }
    // Its description has no words and no `Finding` gave any, or it has a blank that the view does not fill.
    let unworded =
        "SELECT DISTINCT signal FROM signals WHERE coalesce(detail, '') = '' OR detail LIKE '%{%'";
    assert_eq!(site.value(unworded), "");
}

#[test]
fn every_field_of_a_review_reaches_the_views() {
    let site = Site::new();
    site.drop(
        "fake/a.csv",
        "review_id,site,hotel,hotel_id,author,author_id,date,title,text,review_url,rating,verified,author_reviews\n\
         r-8f3a21,a.example,Inn,p1001,Ann Lee,u1001,2024-01-02,Wow,A fine stay,https://a.example/1,4,true,17\n",
    );
    site.once();
    let cell = |column: &str| site.rows(&format!("SELECT {column} FROM results")).pop();
    // Every field is named, so that a new one does not compile until it is read back here.
    let stored = Review {
        source_id: cell("source_id"),
        site: cell("site"),
        item: cell("item"),
        item_id: site.rows("SELECT source_id FROM items_with_teaching").pop(),
        author: cell("author"),
        author_id: cell("author_id"),
        posted: cell("posted").map(|day| Posted::Day(day.parse().unwrap())),
        title: cell("title"),
        text: cell("text"),
        url: cell("url"),
        rating: cell("rating").map(|rating| rating.parse().unwrap()),
        verified: cell("verified").map(|flag| flag == "1"),
        author_reviews: cell("author_reviews").map(|count| count.parse().unwrap()),
        label: cell("label").and_then(|word| Label::from_word(&word)),
        // These steer how a review is recognised and judged, and have no column.
        item_parent: None,
        recommends: None,
        url_is_own: false,
        provenance: Provenance::default(),
    };
    let expected = Review {
        source_id: Some("r-8f3a21".into()),
        site: Some("a.example".into()),
        item: Some("Inn".into()),
        item_id: Some("p1001".into()),
        author: Some("Ann Lee".into()),
        author_id: Some("u1001".into()),
        posted: Some(Posted::Day(jiff::civil::date(2024, 1, 2))),
        title: Some("Wow".into()),
        text: Some("A fine stay".into()),
        url: Some("https://a.example/1".into()),
        rating: Some(4.0),
        verified: Some(true),
        author_reviews: Some(17),
        label: Some(Label::Fake),
        ..Review::default()
    };
    assert_eq!(stored, expected);
}

#[test]
fn the_settings_file_names_every_role() {
    let settings = page("config/shillwatch.toml");
    let (_, list) = settings.split_once("Any of:").unwrap();
    let words: Vec<&str> = list.split([' ', ',', '.', '\n']).collect();
    for role in Role::ALL {
        assert!(words.contains(&role.to_string().as_str()), "{role}");
    }
}

#[test]
fn the_reference_names_every_view_column_and_command() {
    let site = Site::new();
    site.once();
    let reference = page("docs/reference.md");
    let views = "SELECT name FROM sqlite_master WHERE type = 'view' AND name <> 'item_rows'";
    for view in site.rows(views) {
        let columns = site.rows(&format!("SELECT name FROM pragma_table_info('{view}')"));
        for name in columns.iter().chain([&view]) {
            assert!(reference.contains(&format!("`{name}`")), "{view}: {name}");
        }
    }
    let help = site.ok(&["--help"]);
    let commands = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let commands = commands.take_while(|line| !line.starts_with("  help"));
    for line in commands.filter(|line| !line.starts_with("   ")) {
        let command = line.split_whitespace().next().unwrap();
        assert!(reference.contains(&format!("`{command}")), "{command}");
    }
}

#[test]
fn imports_point_down_the_list_of_modules() {
    let architecture = page("docs/architecture.md");
    let (_, section) = architecture.split_once("## Modules").unwrap();
    let (table, _) = section.split_once("## ").unwrap();
    let first_cells = table.lines().filter_map(|row| row.split('|').nth(1));
    let modules: Vec<&str> = first_cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .collect();
    let library = page("src/lib.rs");
    for declared in library
        .lines()
        .filter_map(|line| line.strip_suffix(';')?.split("mod ").nth(1))
    {
        let place = modules.iter().position(|&module| module == declared);
        let place = place.unwrap_or_else(|| panic!("the list lacks {declared}"));
        let code = code_of(&repository("src").join(declared));
        for above in &modules[..place] {
            assert!(
                !code.contains(&format!("crate::{above}::")),
                "{declared} imports {above}"
            );
        }
    }
}

/// Of a module that is a file or a folder, without its unit tests.
fn code_of(module: &Path) -> String {
    if module.file_stem().is_some_and(|name| name == "tests") {
        return String::new();
    }
    if let Ok(entries) = module.read_dir() {
        return entries
            .map(|entry| code_of(&entry.unwrap().path()))
            .collect();
    }
    let code = fs::read_to_string(module.with_extension("rs")).unwrap_or_default();
    code.split("#[cfg(test)]\nmod tests {")
        .next()
        .unwrap()
        .into()
}
