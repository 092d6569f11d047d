//! Finding the records, in sound files and broken ones.

use super::*;

#[test]
fn a_stray_quote_costs_no_other_record() {
    let unclosed = "author,text,rating\na1,\"Fine stay,4\nb2,Poor stay,2\nc3,Good stay,5\n";
    let closed_much_later =
        "author,text,rating\na1,\"Fine stay,4\nb2,Poor stay,2\nc3,\"Good stay\",5\n";
    for file in [unclosed, closed_much_later] {
        assert_eq!(texts(file), ["\"Fine stay", "Poor stay", "Good stay"]);
    }
}

#[test]
fn a_broken_json_record_costs_no_other() {
    let lines = "{\"text\":\"One\"}\n{\"text\":\"Tw\n{\"text\":\"Three\",\"rating\":NaN}\n";
    let array = r#"[{"text":"One"},{"text":oops},{"text":"Three"}]"#;
    let wrapper = r#"{"hotel":"Inn","reviews":[{"text":"One"},{"text":"Three"},{"text":"Fo"#;
    for file in [lines, array, wrapper] {
        assert_eq!(texts(file), ["One", "Three"], "{file}");
        assert!(read_text(file).unwrap().1.damage.is_some());
    }
}

#[test]
fn a_list_too_long_to_load_streams_under_its_parent() {
    let list = vec![format!(r#"{{"body":"{}"}}"#, "A quiet room. ".repeat(40)); 9000].join(",");
    let all = reviews(format!(
        r#"{{"data":{{"hotelName":"Inn","reviews":[{list}]}},"total":9000}}"#
    ));
    assert_eq!((all.len(), all[8999].item.as_deref()), (9000, Some("Inn")));
}

#[test]
fn other_json_layouts_are_found() {
    let files = [
        r#"{"columns":["text","stars"],"index":[0,1],"data":[["One",1],["Two",2]]}"#,
        r#"{"0":{"text":"One","stars":1},"1":{"text":"Two","stars":2}}"#,
        r#"{"text":["One","Two"],"stars":[1,2]}"#,
        r#"[["text","stars"],["One",1],["Two",2]]"#,
        r#"{"data":{"reviews":{"edges":[{"node":{"body":"One"}},{"node":{"body":"Two"}}]}}}"#,
        r#"[{"text":"One","comments":[{"text":"Thanks"}],"ownerResponse":{"text":"Dear guest"}},{"text":"Two"}]"#,
        r#"{"feed":{"entry":[{"content":{"label":"One"}},{"content":{"label":"Two"}}]}}"#,
        "```json\n// saved today\n[{\"text\":\"One\",\"x\":-Infinity,},{\"text\":\"Two\"},]\n```\n",
        "name,reviews/0/text,reviews/1/text\nInn,One,Two\n",
    ];
    for file in files {
        assert_eq!(texts(file), ["One", "Two"], "{file}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(refusal(format!("text{}\n", ",x".repeat(limits::COLUMNS + 5))).contains("columns"));
    assert!(refusal(format!("{}1{}", r#"{"a":"#.repeat(50), "}".repeat(50))).contains("nested"));
    let bomb = zstd::encode_all(std::io::Read::take(std::io::repeat(b'a'), 300 << 20), 1).unwrap();
    assert!(refusal(bomb).contains("times its size"));
    let nested = (0..5).fold(b"text\nFine\n".to_vec(), |bytes, _| {
        zstd::encode_all(&bytes[..], 1).unwrap()
    });
    assert!(refusal(nested).contains("layers"));
    let (outcomes, summary) = read_text(format!(
        "text,rating\nOne,1\n{},2\nThree,3\n",
        "x".repeat(5 << 20)
    ))
    .unwrap();
    assert_eq!(
        outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(),
        [true, false, true]
    );
    assert!(summary.damage.unwrap().contains("longer than 4 MB"));
}

#[test]
fn a_hole_is_damage_and_no_place_to_resume_after() {
    let rows = |row: &str| row.repeat(600);
    let hole = "\0".repeat(5 << 20);
    let files = [
        (
            format!("rating,text\n{}", rows("4,Whole\n")),
            "4,\"Who",
            "le\nstill\"\n",
            rows("4,Whole\n"),
        ),
        (
            rows("{\"text\":\"Whole\"}\n"),
            "{\"text\":\"Who",
            "le\"}\n",
            rows("{\"text\":\"Whole\"}\n"),
        ),
        (rows("Whole\n"), "Who", "le\n", rows("Whole\n")),
    ];
    for (before, start, end, after) in files {
        let (outcomes, summary) = read_text(format!("{before}{start}{hole}{end}{after}")).unwrap();
        let whole = outcomes
            .iter()
            .flatten()
            .filter(|review| review.text.as_deref() == Some("Whole"));
        assert_eq!((whole.count(), outcomes.len()), (1200, 1201), "{start}");
        assert_eq!(summary.position.records, 600, "{start}");
        assert!(summary.damage.unwrap().contains("NUL"), "{start}");
    }
}

#[test]
fn binary_junk_is_no_review() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let junk: Vec<u8> = std::iter::repeat_with(|| random.u8(..))
            .take(3000)
            .collect();
        assert!(read_text(junk).is_err());
    }
}

#[test]
fn xml_entities_are_never_expanded() {
    let file = r#"<?xml version="1.0"?><!DOCTYPE r [<!ENTITY big "expanded"><!ENTITY file SYSTEM "notes.txt">]>
        <r><review><text>Tea &amp; <b>cake</b> &big; &file; &#233;</text><rating>4</rating></review></r>"#;
    assert_eq!(texts(file), ["Tea & cake &big; &file; é"]);
}

#[test]
fn a_place_without_reviews_is_counted_and_skipped() {
    let place = |name: &str, reviews: &str| {
        format!(r#"{{"name":"{name}","rating":4.3,"description":"A house by the river"{reviews}}}"#)
    };
    let places = [
        place("Empty", r#","reviews":[]"#),
        place("Null", r#","reviews":null"#),
        place("Inn", r#","reviews":[{"text":"One","rating":5}]"#),
        place("Silent", ""),
    ];
    let file = format!("[{}]", places.join(","));
    assert_eq!(
        (read_text(&file).unwrap().0.len(), items(&file)),
        (4, vec!["Inn".to_owned()])
    );
}

#[test]
fn only_a_last_average_is_a_total() {
    assert_eq!(
        texts("text,score\nFine,8.8\nAverage,5.8\nGood,9.2\nAverage,7.9\n"),
        ["Fine", "Average", "Good"]
    );
}

#[test]
fn a_first_review_is_no_header() {
    for file in [
        "Good\nThe soup was cold, and so was the room\n",
        "Anna,Good\nBen,The soup was cold and the waiter never came back to ask\n",
        "Good,5 stars\nThe soup was cold and so was the room,1 star\nThe bed was soft and the lift was slow,4 stars\n",
    ] {
        assert_eq!(
            texts(file).first().map(String::as_str),
            Some("Good"),
            "{file}"
        );
    }
}

#[test]
fn other_dialects_of_csv_are_found() {
    let files = [
        "rating, text\n4, \"One, two\"\n5, Three\n",
        "rating,text\n\"4,\"\"One, two\"\"\"\n5,Three\n",
        "\"rating,text\"\n\"4,\"\"One, two\"\"\"\n\"5,Three\"\n",
        "\"rating\",\"text\"\n\"1\",4,\"One, two\"\n\"2\",5,\"Three\"\n",
        "rating~text\n4~One, two\n5~Three\n",
    ];
    for file in files {
        assert_eq!(texts(file), ["One, two", "Three"], "{file}");
    }
}

#[test]
fn deep_and_wide_wrappers_are_no_trouble() {
    let review = r#""text":"One","rating":5"#;
    for (open, close) in [
        (format!(r#"{{{review},"reviews":"#), "}"),
        (format!(r#"{{"a1":{{{review},"x":["#), "]}}"),
    ] {
        // A search that doubled at each level would never end.
        assert_eq!(
            texts(format!(
                "{}{{{review}}}{}",
                open.repeat(40),
                close.repeat(40)
            )),
            ["One"]
        );
    }
    let phrases: Vec<String> = (0..limits::COLUMNS + 1)
        .map(|n| format!(r#""p{n}":"x""#))
        .collect();
    let page = format!(
        r#"{{"phrases":{{{}}},"hotel":"Inn","reviews":[{{{review}}}]}}"#,
        phrases.join(",")
    );
    assert_eq!(items(page), ["Inn"]);
}

#[test]
fn named_lines_make_one_review_and_the_authors_own_colons_stay() {
    let block = |n| format!("Review {n}\nName: Guest {n}\nRating: 4\nText: Stay {n}\n\n");
    let file = format!(
        "Hotel: Harbour Inn\n\n{}{}Update: it leaks\n{}",
        block(1),
        block(2),
        block(3)
    );
    assert_eq!(
        texts(&file),
        ["Stay 1", "Stay 2\nUpdate: it leaks", "Stay 3"]
    );
    assert_eq!(items(&file), ["Harbour Inn"; 3]);
    assert_eq!(
        texts("Pros: cheap and quiet\nCons: far from town\n").len(),
        2
    );
}

#[test]
fn a_table_in_markup_keeps_its_columns_past_gaps_and_tall_cells() {
    let html = "<html><table><tr><th>Hotel</th><th>Text</th></tr>\
        <tr><td rowspan=2>Inn</td><td>Tea &amp; cake<br>at four</td></tr><tr><td>Noisy</td></tr></table>";
    assert_eq!(texts(html), ["Tea & cake\nat four", "Noisy"]);
    assert_eq!(items(html), ["Inn"; 2]);
    let excel = r#"<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Table>
        <Row><Cell><Data>Hotel</Data></Cell><Cell><Data>Text</Data></Cell></Row>
        <Row><Cell ss:Index="2"><Data>Noisy</Data></Cell></Row></Table></Workbook>"#;
    assert_eq!(texts(excel), ["Noisy"]);
}

#[test]
fn a_web_page_and_an_sql_script_are_refused_by_name() {
    let page =
        "<html><table><tr><td>Sorry, this page could not be found here.</td></tr></table></html>";
    assert!(refusal(page).contains("web page"));
    assert!(refusal("INSERT INTO reviews (text, rating) VALUES ('Fine', 4);").contains("SQL"));
}
