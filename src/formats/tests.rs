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
fn dates_are_read_however_they_are_spelled() {
    let cases = [
        ("2024-03-07T01:30:00+02:00", Some("2024-03-06T23:30:00Z")),
        ("1709812800000", Some("2024-03-07T12:00:00Z")),
        (
            "Reviewed in the United States on March 7, 2024",
            Some("2024-03-07"),
        ),
        ("7 de marzo de 2024", Some("2024-03-07")),
        (
            "Thu Mar 07 14:05:00 +0000 2024",
            Some("2024-03-07T14:05:00Z"),
        ),
        ("3/27/24 2:05 PM", Some("2024-03-27T14:05:00Z")),
        ("07.03.2024", Some("2024-03-07")),
        ("2024年3月7日", Some("2024-03-07")),
        ("45358", Some("2024-03-07")),
        ("November 2018", Some("2018-11")),
        ("2 months ago", None),
        ("7/3/2024", None),
    ];
    for (spelled, posted) in cases {
        let got = dates::parse(spelled)
            .and_then(|date| date.read(None))
            .map(|posted| posted.to_string());
        assert_eq!(got.as_deref(), posted, "{spelled}");
    }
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
