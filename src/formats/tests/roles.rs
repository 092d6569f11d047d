//! Choosing the roles, and reading their values.

use super::*;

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
fn a_file_without_reviews_lists_its_fields() {
    assert!(refusal("sku,price\nA1,4.99\nB2,7.50\n").contains("sku, price"));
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
fn no_field_keeps_a_nul() {
    let all = reviews(
        r#"{"text":"O\u0000ne","review_id":"r\u00001x","author":"A\u0000b","url":"https://a.example/\u0000"}"#,
    );
    assert!(all[0].url.is_some() && !format!("{all:?}").contains("\\0"));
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
fn a_kind_of_person_is_no_author() {
    let all = reviews(format!(
        "writer,text\n{}",
        "customer,One\nemployee,Two\n".repeat(3)
    ));
    assert!(all.iter().all(|review| review.author.is_none()));
}

#[test]
fn the_date_of_a_comment_on_a_review_is_not_its_own() {
    let all = reviews(
        r#"[{"when": "2024-01-02", "body": "Fine", "comments": [{"when": "2025-01-01", "by": "Owner"}]}]"#,
    );
    assert_eq!(all[0].posted.unwrap().to_string(), "2024-01-02");
}

#[test]
fn products_mapped_by_id_beside_the_reviews_each_name_their_own() {
    let text = r#"{
        "Results": [{"ProductId": "PD", "ReviewText": "Fine"}, {"ProductId": "PS", "ReviewText": "Blunt"}],
        "Includes": {"Products": {"PD": {"Id": "PD", "Name": "Drill"}, "PS": {"Id": "PS", "Name": "Saw"}}}
    }"#;
    assert_eq!(items(text), ["Drill", "Saw"]);
}

fn authors(column: &[&str]) -> Vec<String> {
    let rows: String = column.iter().map(|name| format!("Fine,{name}\n")).collect();
    let reviews = reviews(format!("text,author\n{rows}"));
    reviews
        .into_iter()
        .filter_map(|review| review.author)
        .collect()
}

#[test]
fn a_caption_goes_only_if_the_other_names_have_it_too() {
    assert_eq!(authors(&["By Ann", "by Bo"]), ["Ann", "Bo"]);
    assert_eq!(
        authors(&["Von Ann", "Von Bo", "Von Cy"]),
        ["Ann", "Bo", "Cy"]
    );
    let names = ["By The Sea", "Von Miller", "Ann on Wheels"];
    assert_eq!(authors(&names), names);
}

#[test]
fn a_byline_gives_its_date() {
    let review = &reviews("text,author\nFine,By Ann on 3 May 2024\n")[0];
    assert_eq!(review.author.as_deref(), Some("Ann"));
    assert_eq!(review.posted.unwrap().to_string(), "2024-05-03");
}

#[test]
fn a_title_that_never_changes_is_the_item_only_if_it_is_a_name() {
    let item = |title: &str| {
        let rows: String = (0..5).map(|n| format!("{title},Text {n}\n")).collect();
        items(format!("title,text\n{rows}")).remove(0)
    };
    for headline in ["Fine", "Great app", "Love It", "Would buy again!"] {
        assert_eq!(item(headline), "");
    }
    for name in ["Harbour Inn", "Great Wall Restaurant"] {
        assert_eq!(item(name), name);
    }
}

#[test]
fn ones_and_minus_ones_are_thumbs_but_ones_alone_are_stars() {
    let thumbs = reviews("text,score\na,1\nb,-1\nc,1\nd,1\n");
    assert!(thumbs.iter().all(|review| review.rating.is_none()));
    assert_eq!(thumbs[1].recommends, Some(false));
    assert_eq!(
        reviews("text,score\na,1\nb,1\nc,1\nd,1\n")[0].rating,
        Some(1.0)
    );
}

#[test]
fn a_bare_name_that_may_be_a_works_is_in_doubt() {
    let notes = |names: [&str; 5]| {
        let rows = names.map(|name| format!("{name},4,Worth it for the last half hour alone\n"));
        let file = format!("Name,Rating,Review\n{}", rows.concat());
        read_text(file).unwrap().1.notes
    };
    let films = notes(["Heat", "The Third Man", "Alien", "Jaws", "Past Lives"]);
    assert!(films.concat().contains("\"Name\""), "{films:?}");
    assert!(notes(["Ann Lee", "bo_77", "Cy", "Di van Dam", "Ed"]).is_empty());
}

#[test]
fn a_title_row_in_an_annotated_file_is_no_review_but_an_added_row_is() {
    let file = "Review,Rating,id,verdict,risk,reason\nFeedback for March,,,,,\n\
                Lovely,5,1,unscored,0.01,\nAdded later,4,,,,\n";
    assert_eq!(texts(file), ["Lovely", "Added later"]);
}
