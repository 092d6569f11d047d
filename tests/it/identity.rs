//! Which records are one review, one item and one author.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::generate::Writer;
use crate::site::{Site, repository};

fn read(site: &Site, name: &str, content: &str) {
    site.drop(name, content);
    site.once();
}

#[test]
fn an_item_is_its_id_and_an_author_too() {
    let site = Site::new();
    let rows = "p1001,La Source,u1,Ann Lee,5,Lovely soup\np1002,La Source,u2,Ann Lee,1,Cold soup\n\
                p1001,Chez Source,u1,Ann Roe,4,Good bread\n";
    read(
        &site,
        "a.csv",
        &format!("place_id,place_name,author_id,author,rating,text\n{rows}"),
    );
    assert_eq!(
        site.rows("SELECT item, source_id, reviews FROM items"),
        ["La Source|p1001|2", "La Source|p1002|1"]
    );
    assert_eq!(
        site.value("SELECT item, item_id FROM results WHERE id = 3"),
        "Chez Source|1"
    );
    assert_eq!(
        site.rows("SELECT author, author_id, reviews FROM authors ORDER BY 2"),
        ["Ann Roe|u1|2", "Ann Lee|u2|1"]
    );
}

#[test]
fn a_layout_without_authors_repeats_one_with_them_in_either_order() {
    let texts = Writer::new(1).texts(false, 2);
    let rows = |author: &str, day: u8| {
        let row = |text| format!("Harbour Inn,{author}2024-03-0{day},4,{text}\n");
        texts.iter().map(row).collect::<String>()
    };
    let signed = format!("hotel,author,date,rating,text\n{}", rows("Ann Lee,", 1));
    let unsigned = |day| format!("hotel,date,rating,text\n{}", rows("", day));
    for files in [[&signed, &unsigned(1)], [&unsigned(1), &signed]] {
        let site = Site::new();
        for (at, file) in files.iter().cycle().take(4).enumerate() {
            read(&site, &format!("{at}.csv"), file);
        }
        assert_eq!(
            site.value("SELECT count(*), count(author) FROM results"),
            "2|2"
        );
        read(&site, "another-day.csv", &unsigned(2));
        assert_eq!(site.value("SELECT count(*) FROM results"), "4");
    }
}

#[test]
fn variants_share_their_reviews_by_a_parent_id_or_by_the_same_review() {
    let variants =
        fs::read_to_string(repository("tests/fixtures/innocent/product-variants.csv")).unwrap();
    for content in [
        variants.clone(),
        variants
            .replace("parent_asin,", "")
            .replace("B0ZZPARENT,", ""),
    ] {
        let site = Site::new();
        read(&site, "a.csv", &content);
        assert_eq!(site.value("SELECT reviews FROM items"), "3");
        assert_eq!(
            site.value("SELECT count(*), count(DISTINCT review_id) FROM records"),
            "9|3"
        );
    }
}

#[test]
fn reviews_with_no_item_are_grouped_by_their_file_and_by_files_that_repeat_them() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    let rows: Vec<String> = (0..12)
        .map(|n| format!("guest{n},{}\n", writer.text(false)))
        .collect();
    for (name, rows) in [
        ("inn.csv", &rows[..5]),
        ("cafe.csv", &rows[9..]),
        ("inn-later.csv", &rows[2..9]),
    ] {
        read(&site, name, &format!("author,text\n{}", rows.concat()));
    }
    assert_eq!(
        site.rows("SELECT item, reviews FROM items"),
        ["inn.csv|9", "cafe.csv|3"]
    );
    assert_eq!(
        site.value("SELECT count(item), count(DISTINCT item_id) FROM results"),
        "0|2"
    );
}

#[test]
fn a_bare_id_does_not_merge_unrelated_texts() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    for name in ["fake/a.csv", "genuine/b.csv"] {
        let rows: String = (0..50)
            .map(|n| format!("R{n:03},{}\n", writer.text(false)))
            .collect();
        read(&site, name, &format!("review_id,text\n{rows}"));
    }
    assert_eq!(
        site.rows("SELECT label, count(*) FROM results GROUP BY 1"),
        ["fake|50", "genuine|50"]
    );
}

#[test]
fn an_edit_keeps_the_earlier_form_in_whichever_order_the_files_come() {
    let forms = [
        ("old.csv", 100, "5,A fine stay."),
        ("new.csv", 200, "1,They kept my deposit."),
    ];
    for (column, key) in [
        ("review_id", "a17"),
        ("review_url", "https://example.com/reviews/17"),
    ] {
        for order in [[0, 1], [1, 0]] {
            let site = Site::new();
            for (name, written, form) in order.map(|at| forms[at]) {
                let other = key.replace("17", "18");
                let content = format!(
                    "{column},hotel,rating,text\n{key},Inn,{form}\n{other},Inn,4,Quiet rooms.\n"
                );
                site.drop_dated(
                    name,
                    content,
                    SystemTime::UNIX_EPOCH + Duration::from_secs(written),
                );
                site.once();
            }
            assert_eq!(
                site.value("SELECT rating, text FROM results WHERE edited NOT NULL"),
                "1.0|They kept my deposit."
            );
            assert_eq!(
                site.value("SELECT review_id, rating, text FROM versions"),
                "1|5.0|A fine stay."
            );
        }
    }
}

#[test]
fn a_cut_off_form_is_no_edit() {
    let site = Site::new();
    for (name, text) in [
        ("a.csv", "The room was"),
        ("b.csv", "The room was cold."),
        ("c.csv", "The room w"),
    ] {
        read(
            &site,
            name,
            &format!("review_id,hotel,text\na17,Inn,{text}\n"),
        );
    }
    assert_eq!(
        site.value("SELECT text, edited, (SELECT count(*) FROM versions) FROM results"),
        "The room was cold.||0"
    );
}

#[test]
fn a_short_anonymous_record_is_another_guest_unless_it_repeats_its_title_and_day() {
    let site = Site::new();
    read(
        &site,
        "a.csv",
        &format!(
            "hotel,date,title,text\n{}",
            "Inn,2024-01-02,Wow,Great\nInn,2024-01-02,,Nice\n".repeat(2)
        ),
    );
    assert_eq!(
        site.rows("SELECT record, review_id FROM records ORDER BY 1"),
        ["1|1", "2|2", "3|1", "4|3"]
    );
}

#[test]
fn look_alikes_that_are_innocent_raise_no_accusing_signal() {
    for file in fs::read_dir(repository("tests/fixtures/innocent"))
        .unwrap()
        .flatten()
    {
        let site = Site::new();
        site.drop("a.csv", fs::read(file.path()).unwrap());
        site.once();
        let accusing =
            "SELECT signal FROM signals WHERE signal IN ('near_duplicate', 'review_ring', 'burst')";
        assert!(site.number("SELECT count(*) FROM results") > 0.0);
        assert_eq!(site.value(accusing), "", "{file:?}");
    }
}

/// Thirty reviews of one inn, as `columns` makes them from a number, an author and a text.
fn thirty(seed: u64, header: &str, columns: impl Fn(usize, String, String) -> String) -> String {
    let mut writer = Writer::new(seed);
    let rows = (0..30).map(|n| columns(n, format!("guest_{seed}_{n}"), writer.text(false)) + "\n");
    format!("{header}\n{}", rows.collect::<String>())
}

const COUNTS: &str = "SELECT count(*), count(edited), count(DISTINCT item_id) FROM results";

#[test]
fn ids_that_number_the_rows_of_each_page_merge_nothing() {
    let site = Site::new();
    for page in [1, 2] {
        let rows = thirty(page, "review_id,site,hotel,date,text", |n, _, text| {
            format!("R{n:03},a.com,Inn,2024-01-02,{text}")
        });
        read(&site, &format!("{page}.csv"), &rows);
    }
    assert_eq!(site.value(COUNTS), "60|0|1");
}

#[test]
fn a_rescrape_is_recognised_when_a_field_is_added_respelt_renumbered_or_drifts() {
    let header = "review_id,hotel,author,date,text";
    let again = [
        thirty(1, "site,place_id,hotel,author,date,text", |_, by, text| {
            format!("a.com,p1001,Harbour Inn,{by},2024-01-02,{text}")
        }),
        thirty(1, "hotel,author,date,text", |_, by, text| {
            format!("HARBOUR INN,{by},2024-01-02,{text}")
        }),
        thirty(1, header, |n, by, text| {
            format!("R{:03},Harbour Inn,{by},2024-01-02,{text}", n + 3)
        }),
        thirty(1, "hotel,author,date,text", |_, by, text| {
            format!("Harbour Inn,{by},2024-01-09,{text}")
        }),
        thirty(1, "author,text", |_, by, text| format!("{by},{text}")),
    ];
    for again in again {
        let site = Site::new();
        read(
            &site,
            "a.csv",
            &thirty(1, header, |n, by, text| {
                format!("R{n:03},Harbour Inn,{by},2024-01-02,{text}")
            }),
        );
        read(&site, "b.csv", &again);
        assert_eq!(site.value(COUNTS), "30|0|1", "{}", &again[..120]);
    }
}

#[test]
fn a_mistyped_item_merges_no_businesses() {
    let site = Site::new();
    let rows = thirty(1, "review_id,hotel,author,text", |n, by, text| {
        format!("Zq{n}xK7wPa9,Hotel {},{by},{text}", n % 3)
    });
    read(&site, "a.csv", &rows);
    site.configure("[[files]]\npath = 'b.csv'\nitem = 'Oops'");
    read(&site, "b.csv", &rows);
    assert_eq!(site.value(COUNTS), "30|0|3");
}

#[test]
fn another_scrape_under_the_same_name_takes_over_no_review() {
    let (site, spam) = (Site::new(), Writer::new(9).text(false));
    for (seed, hotel) in [(1, "Inn"), (2, "Lodge")] {
        let row = |n, by, text| match n {
            0 => format!("{hotel},spammer_1,2024-01-02,{spam}"),
            _ => format!("{hotel},{by},2024-01-02,{text}"),
        };
        read(&site, "a.csv", &thirty(seed, "hotel,author,date,text", row));
    }
    assert_eq!(site.value(COUNTS), "60|0|2");
}

#[test]
fn a_field_corrected_in_its_file_is_corrected_and_a_copy_of_the_old_file_undoes_no_edit() {
    let site = Site::new();
    let old = thirty(1, "review_id,hotel,author,date,text", |n, by, text| {
        format!("R{n:03},Inn,{by},2024-01-02,{text}")
    });
    read(&site, "a.csv", &old);
    let new = old
        .replace("guest_1_4,2024-01-02,The", "guest_1_4,2024-01-02,No")
        .replace("guest_1_5,2024-01-02", "guest_1_5,2024-03-04");
    read(&site, "a.csv", &new.replace("guest_1_6,", "renamed_6,"));
    assert_eq!(
        site.value("SELECT author FROM results WHERE id = 7"),
        "renamed_6"
    );
    read(&site, "copy.csv", &old);
    assert_eq!(
        site.value("SELECT substr(text, 1, 2) FROM results WHERE edited NOT NULL"),
        "No"
    );
    assert_eq!(
        site.value("SELECT posted FROM results WHERE id = 6"),
        "2024-03-04"
    );
    site.ok(&["forget", "--author", "guest_1_4"]);
    read(
        &site,
        "no-ids.csv",
        &thirty(1, "author,text", |_, by, text| format!("{by},{text}")),
    );
    assert_eq!(
        site.value("SELECT count(*) FROM results WHERE author = 'guest_1_4'"),
        "0"
    );
}

#[test]
fn a_short_review_in_files_with_no_item_is_a_repeat_only_where_long_ones_are() {
    let site = Site::new();
    let mut writer = crate::generate::Writer::new(1);
    let [one, other] = [(); 2].map(|()| {
        let long = writer.text(false);
        format!("author,date,rating,text\nTom,2024-04-02,1,{long}\nJohn,2024-04-03,5,Great\n")
    });
    let read = |name: &str, content: &str| {
        site.drop(name, content);
        site.once()
    };
    read("one.csv", &one);
    assert!(read("other.csv", &other).contains("2 added"));
    assert!(read("other-again.csv", &other).contains("0 added"));
    assert_eq!(site.rows("SELECT reviews FROM items"), ["2", "2"]);
}
