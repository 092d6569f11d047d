use super::*;
use crate::review::Review;

fn read_text(text: impl AsRef<[u8]>) -> Result<(Vec<Result<Review, String>>, Summary), ReadError> {
    let (mut file, mut plan) = (tempfile::tempfile().unwrap(), Plan::default());
    std::io::Write::write_all(&mut file, text.as_ref()).unwrap();
    loop {
        let mut outcomes = Vec::new();
        let mut keep = |entry: Entry| {
            outcomes.push(entry.outcome);
            true
        };
        match read(Input::File(file.try_clone().unwrap()), &plan, &mut keep) {
            Err(ReadError::Reread(Some(witness))) => plan.witnesses.push(witness),
            outcome => return outcome.map(|summary| (outcomes, summary)),
        }
    }
}

fn reviews(text: impl AsRef<[u8]>) -> Vec<Review> {
    read_text(text).unwrap().0.into_iter().flatten().collect()
}

fn texts(text: impl AsRef<[u8]>) -> Vec<String> {
    reviews(text)
        .into_iter()
        .filter_map(|review| review.text)
        .collect()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read_text(text).unwrap_err().to_string()
}

#[test]
fn ratings_end_at_five() {
    let cases = [
        ("rating", "4", 4.0),
        ("rating", "8/10", 4.0),
        ("score_out_of_10", "4", 2.0),
        ("stars", "★★★☆☆", 3.0),
        ("score", "80", 4.0),
    ];
    for (name, value, stars) in cases {
        assert_eq!(
            reviews(format!("text,{name}\nFine,{value}\n"))[0].rating,
            Some(stars),
            "{name} {value}"
        );
    }
}

#[test]
fn what_cannot_be_settled_is_null_and_names_its_setting() {
    let (outcomes, summary) =
        read_text("text,date,rating\nFine,01/02/2024,17\nPoor,03/04/2024,3\n").unwrap();
    assert!(
        outcomes
            .iter()
            .flatten()
            .all(|review| review.posted.is_none() && review.rating.is_none())
    );
    assert!(
        summary.notes[0].contains("files.date_order")
            && summary.notes[1].contains("files.rating_scale")
    );
}

#[test]
fn a_late_row_overturns_the_scale_and_settles_the_order() {
    let all = reviews(format!(
        "text,date,rating\n{}Late,25/12/2024,9\n",
        "Fine,01/02/2024,4\n".repeat(900)
    ));
    assert_eq!(
        (all[0].rating, all[0].posted.unwrap().to_string()),
        (Some(2.0), "2024-02-01".into())
    );
}

#[test]
fn totals_units_and_one_wild_rating_change_no_other_review() {
    let all = reviews(format!(
        "text,rating\n(words),(stars)\n{}Typo,55\nTotal,135\n",
        "Fine,４\n".repeat(20)
    ));
    assert_eq!(
        (all.len(), all[0].rating, all[20].rating),
        (21, Some(4.0), None)
    );
}

#[test]
fn a_field_first_met_late_is_still_read() {
    let all = reviews(format!(
        "{}{}",
        "{\"text\":\"Fine\"}\n".repeat(900),
        r#"{"text":"Late","author":"ferry9"}"#
    ));
    assert_eq!(all[900].author.as_deref(), Some("ferry9"));
}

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
fn schema_org_reviews_name_their_item() {
    let all = reviews(
        r#"{"name":"Nice","author":{"name":"ferry9"},"reviewBody":"One","itemReviewed":{"name":"Inn"}}"#,
    );
    assert_eq!(
        (all[0].item.as_deref(), all[0].author.as_deref()),
        (Some("Inn"), Some("ferry9"))
    );
}

#[test]
fn markup_goes_and_the_guests_own_signs_stay() {
    assert_eq!(
        clean_text("Tea &amp;amp; cake<br/>I <3 it <sigh> <b>a lot</b>...").text,
        "Tea & cake\nI <3 it <sigh> a lot..."
    );
    assert_eq!(
        clean_text("Good bed… Read more"),
        Cleaned {
            text: "Good bed".into(),
            cut_off: true,
            translated: false
        }
    );
}

#[test]
fn row_numbers_and_shared_ids_are_not_review_ids() {
    for file in [
        "id,text\n1,One\n2,Two\n",
        "id,author,text\nh77x,a1,One\nh77x,b2,Two\nk88y,c3,Three\n",
    ] {
        assert!(
            reviews(file)
                .iter()
                .all(|review| review.source_id.is_none()),
            "{file}"
        );
    }
    assert!(
        reviews("id,text\nr77x,One\nr88y,Two\n")
            .iter()
            .all(|review| review.source_id.is_some())
    );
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
fn a_file_without_reviews_lists_its_fields() {
    assert!(refusal("sku,price\nA1,4.99\nB2,7.50\n").contains("sku, price"));
}

fn items(text: impl AsRef<[u8]>) -> Vec<String> {
    reviews(text)
        .into_iter()
        .map(|review| review.item.unwrap_or_default())
        .collect()
}

fn dates(column: &[&str]) -> Vec<String> {
    let rows: String = column.iter().map(|date| format!("Fine,{date}\n")).collect();
    let posted = |review: Review| {
        review
            .posted
            .map(|posted| posted.to_string())
            .unwrap_or_default()
    };
    reviews(format!("text,date\n{rows}"))
        .into_iter()
        .map(posted)
        .collect()
}

#[test]
fn short_dates_are_year_first_only_if_that_keeps_them_together() {
    assert_eq!(
        dates(&["24/03/07", "24/03/19", "24/02/01"])[0],
        "2024-03-07"
    );
    assert_eq!(
        dates(&["07/03/24", "19/03/24", "01/02/24"])[0],
        "2024-03-07"
    );
    assert_eq!(dates(&["07/03/24", "09/03/24", "01/02/24"])[0], "");
}

#[test]
fn a_site_first_met_late_gets_its_own_scale() {
    let all = reviews(format!(
        "site,rating,text\n{}b.com,4,Poor\nb.com,9,Good\n",
        "a.com,4,Fine\n".repeat(600)
    ));
    assert_eq!(
        [0, 600, 601].map(|at| all[at].rating),
        [Some(4.0), Some(2.0), Some(4.5)]
    );
}

#[test]
fn long_ids_are_exact_or_none() {
    let all = reviews(
        r#"{"text":"One","review_id":108152327514715019134,"user_id":9007199254740993,"place_id":1.1e18}
           {"text":"Two 108152327514715019134","review_id":208152327514715019135,"user_id":0,"place_id":"p1"}"#,
    );
    let ids = |review: &Review| {
        [&review.source_id, &review.author_id, &review.item_id]
            .map(|id| id.clone().unwrap_or_default())
    };
    assert_eq!(
        ids(&all[0]),
        ["108152327514715019134", "9007199254740993", ""]
    );
    assert_eq!(ids(&all[1]), ["208152327514715019135", "", "p1"]);
    assert_eq!(all[1].text.as_deref(), Some("Two 108152327514715019134"));
}

#[test]
fn a_url_is_a_reviews_own_only_if_it_tells_reviews_of_one_item_apart() {
    let is_own = |rows: &str| reviews(format!("hotel,text,url\n{rows}"))[0].url_is_own;
    assert!(is_own(
        "Inn,One,https://a.example/r/1\nInn,Two,https://a.example/r/2\n"
    ));
    assert!(!is_own(
        "Inn,One,https://a.example/inn\nInn,Two,https://a.example/inn\n"
    ));
    assert!(!is_own(
        "Inn,One,https://a.example/inn\nLodge,Two,https://a.example/lodge\n"
    ));
    assert!(!is_own(
        "Inn,One,https://a.example/Profile/a\nInn,Two,https://a.example/Profile/b\n"
    ));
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
fn no_field_keeps_a_nul() {
    let all = reviews(
        r#"{"text":"O\u0000ne","review_id":"r\u00001x","author":"A\u0000b","url":"https://a.example/\u0000"}"#,
    );
    assert!(all[0].url.is_some() && !format!("{all:?}").contains("\\0"));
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
fn a_key_is_an_item_only_if_it_is_a_name() {
    let list = r#"[{"text":"One","rating":5}]"#;
    for (key, item) in [
        ("City Hotel", "City Hotel"),
        ("B07X4410K", "B07X4410K"),
        ("otzyvy", ""),
        ("page_1", ""),
        ("us", ""),
    ] {
        assert_eq!(
            items(format!(r#"{{"message":"OK","{key}":{list}}}"#)),
            [item],
            "{key}"
        );
    }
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
fn a_stream_takes_up_a_text_that_first_comes_late() {
    let file =
        "{\"author\":\"a1\",\"rating\":4}\n".repeat(900) + r#"{"author":"b2","comment":"Late"}"#;
    let plan = Plan {
        single_pass: true,
        ..Plan::default()
    };
    let mut last = None;
    let mut keep = |entry: Entry| {
        last = entry.outcome.ok();
        true
    };
    read(
        Input::Stream(Box::new(std::io::Cursor::new(file))),
        &plan,
        &mut keep,
    )
    .unwrap();
    assert_eq!(last.and_then(|review| review.text).as_deref(), Some("Late"));
}

#[test]
fn witnesses_of_the_first_release_still_load() {
    let witnesses: Vec<Witness> = serde_json::from_str(r#"[["rating","9"]]"#).unwrap();
    assert_eq!(
        (&*witnesses[0].field, &*witnesses[0].value),
        ("rating", "9")
    );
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
