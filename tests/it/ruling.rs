//! Teaching by rulings: `review`, and the sheet that does the same.

use std::fs::{self, File};
use std::io::Read;

use calamine::Reader;

use crate::generate::{HEADER, Writer};
use crate::site::Site;

/// Sixty honest reviews, and one text under fifteen names.
fn copied_site() -> Site {
    let site = Site::new();
    let mut writer = Writer::new(1);
    let text = writer.text(true);
    let copy = |n| {
        format!(
            "Hotel {},copier{n},2024-{:02}-01,5,{text}\n",
            n % 5,
            n % 12 + 1
        )
    };
    let copies: String = (0..15).map(copy).collect();
    site.drop("a.csv", format!("{HEADER}{}{copies}", writer.rows(60, 5)));
    site.once();
    site
}

fn review(site: &Site, keys: &str) -> String {
    fs::write(site.path("keys"), keys).unwrap();
    let keys = File::open(site.path("keys")).unwrap();
    let output = site.command(&["review"]).stdin(keys).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn keys_rule_skip_and_undo_and_a_retrain_follows() {
    let site = copied_site();
    let queue = site.json(&["export", "--to-label", "4"]);
    let said = review(&site, "f\ns?gfuq");
    assert!(
        said.contains("Ruled 1 fake and 1 genuine; skipped 1."),
        "{said}"
    );
    assert!(
        said.contains("the same as review") && said.contains("before the retrain"),
        "{said}"
    );
    assert_eq!(
        site.rows("SELECT id, label FROM results WHERE label NOT NULL ORDER BY label"),
        [
            format!("{}|fake", queue[0]["id"]),
            format!("{}|genuine", queue[2]["id"])
        ]
    );
    assert!(!review(&site, "").contains("retrain"));
}

#[test]
fn a_campaign_is_asked_about_once() {
    let site = copied_site();
    let copies = || {
        site.ok(&["export", "--to-label", "100"])
            .matches(",copier")
            .count()
    };
    assert_eq!(copies(), 1);
    site.ok(&["label", "70", "fake"]);
    assert_eq!(copies(), 0);
}

#[test]
fn the_sheet_to_label_has_a_drop_down_and_comes_back() {
    let site = copied_site();
    site.ok(&["export", "--to-label", "5", "todo.xlsx"]);
    let mut archive = zip::ZipArchive::new(File::open(site.path("todo.xlsx")).unwrap()).unwrap();
    let mut xml = String::new();
    let mut sheet = archive.by_name("xl/worksheets/sheet1.xml").unwrap();
    sheet.read_to_string(&mut xml).unwrap();
    assert!(xml.contains("fake,genuine") && xml.contains("sqref=\"B2:"));

    let sheet = site.ok(&["export", "--to-label", "5"]);
    assert!(sheet.starts_with("\u{feff}id,label,text,"));
    fs::write(
        site.path("done.csv"),
        sheet.replacen(",,\"The", ",fake,\"The", 2),
    )
    .unwrap();
    assert_eq!(site.ok(&["label", "done.csv"]), "2 reviews updated\n");
}

#[test]
fn a_workbook_has_every_column_and_survives_a_long_text() {
    let site = Site::new();
    site.drop(
        "a.csv",
        format!("rating,text\n5,Lovely {}\n", "😀".repeat(20_000)),
    );
    site.once();
    site.ok(&["export", "out.xlsx"]);
    let mut workbook: calamine::Xlsx<_> = calamine::open_workbook(site.path("out.xlsx")).unwrap();
    let cells = workbook.worksheet_range("results").unwrap();
    let mut names = cells.headers().unwrap();
    let text = cells[(1, names.iter().position(|name| name == "text").unwrap())].to_string();
    assert!(text.ends_with('…') && text.encode_utf16().count() <= 32_767);
    names.sort();
    assert_eq!(
        names,
        site.rows("SELECT name FROM pragma_table_info('results') ORDER BY 1")
    );
}
