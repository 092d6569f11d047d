//! The built-in model on reviews of any business. Every text here is model-written, and none trained it.

use std::fs;

use shillwatch::learn::{Card, Decision, Document, retrain};
use shillwatch::model::{FakeKind, Scorer, builtin};
use shillwatch::review::Provenance;
use shillwatch::settings::Settings;
use shillwatch::text::Analyzer;

use crate::generate::{HEADER, Writer};
use crate::site::Site;

const BY_MACHINE: [&str; 3] = [
    "This camera strikes a great balance between portability and performance. The controls feel intuitive, and the \
    battery easily lasts a full day. Low-light shots are a little soft, but overall it is a solid choice for the price.",
    "From the moment we arrived, the team made us feel welcome. Every dish was thoughtfully prepared and beautifully \
    presented, and the cozy atmosphere made the evening truly memorable. I can't wait to return.",
    "O atendimento foi atencioso do início ao fim, e a equipe explicou cada etapa com clareza. O prazo foi cumprido e o \
    preço é justo. No geral, uma experiência tranquila, que recomendo sem hesitar.",
];
const PAID: &str = "My husband and I went to Chicago for our anniversary and I was looking for luxury. When we arrived \
    I was amazed! The staff treated me and my husband like royalty. I will definitely be going to Chicago again and I \
    would recommend this to anyone looking for a luxurious vacation in Chicago with their family.";

fn reasons(site: &Site, file: &str) -> Vec<String> {
    fs::write(site.path("a.csv"), file).unwrap();
    let scored = site.json(&["score", "a.csv"]);
    let reason = |row: &serde_json::Value| row["reason"].as_str().unwrap_or_default().to_owned();
    scored.iter().map(reason).collect()
}

#[test]
fn machine_written_reviews_are_named_unless_they_are_older_than_chat_models() {
    let site = Site::new();
    for text in BY_MACHINE {
        let reasons = reasons(
            &site,
            &format!("date,text\n2022-11-29,\"{text}\"\n2022-11-30,\"{text}\"\n"),
        );
        assert!(reasons[0].is_empty(), "{reasons:?}");
        assert!(
            reasons[1].starts_with("reads as machine-written: “"),
            "{reasons:?}"
        );
    }
}

#[test]
fn a_vague_date_can_show_that_a_review_is_older_than_chat_models() {
    let text = BY_MACHINE[0];
    for (old, recent) in [("2019", "2022"), ("99 years ago", "2 weeks ago")] {
        let file = format!("date,text\n{old},\"{text}\"\n{recent},\"{text}\"\n");
        let reasons = reasons(&Site::new(), &file);
        assert!(reasons[0].is_empty(), "{reasons:?}");
        assert!(reasons[1].starts_with("reads as machine"), "{reasons:?}");
    }
}

#[test]
fn the_year_of_a_product_does_not_make_its_review_old() {
    let file = format!("product,year,text\nRetro 35,1995,\"{}\"\n", BY_MACHINE[0]);
    let reasons = reasons(&Site::new(), &file);
    assert!(reasons[0].starts_with("reads as machine"), "{reasons:?}");
}

#[test]
fn an_items_other_reviews_overrule_a_name_that_sounds_like_lodging() {
    let score_among = |subject: &str| {
        let (site, mut writer) = (Site::new(), Writer::new(1));
        let mut file = format!("business,date,text\nHarbour Lodge,2019-05-01,\"{PAID}\"\n");
        for _ in 0..12 {
            let text = writer.text_with([0, 40, 0]);
            let mut words: Vec<&str> = text.split([' ', '.']).collect();
            words.retain(|word| {
                !"hotel room bed stay desk lobby bathroom".contains(word) || word.len() < 3
            });
            file += &format!(
                "Harbour Lodge,2019-05-01,The {subject} {}\n",
                words.join(" ")
            );
        }
        site.drop("a.csv", file);
        site.once();
        site.number("SELECT text_score FROM results WHERE id = 1")
    };
    assert!(score_among("hotel") > 0.9);
    assert_eq!(score_among("skillet"), 0.0);
}

#[test]
fn a_small_site_is_adapted_to_at_once_and_as_it_doubles() {
    let (site, mut writer) = (Site::new(), Writer::new(1));
    site.configure("retrain.auto = true");
    let retrained = [49, 11, 59, 1].map(|count| {
        site.drop(
            format!("{count}.csv"),
            HEADER.to_owned() + &writer.rows(count, 1),
        );
        site.once().contains("model")
    });
    assert_eq!(retrained, [false, true, false, true]);

    let exact = Site::new();
    exact.configure("retrain.auto = true\nretrain.min_new_reviews = 200");
    exact.drop("a.csv", HEADER.to_owned() + &writer.rows(199, 1));
    assert!(!exact.once().contains("model"));
}

#[test]
fn the_expert_on_paid_reviews_speaks_only_of_lodging() {
    let rows =
        ["Harbour Inn", "Harbour Cameras"].map(|item| format!("{item},2019-05-01,\"{PAID}\"\n"));
    let reasons = reasons(
        &Site::new(),
        &format!("business,date,text\n{}", rows.concat()),
    );
    assert!(
        reasons[0].starts_with("reads like a paid review: “"),
        "{reasons:?}"
    );
    assert!(reasons[1].is_empty(), "{reasons:?}");
}

#[test]
fn a_chat_models_hotel_review_is_not_said_to_be_paid_for() {
    const GUSHING: &str = "My recent stay at the Copper Fox Hotel was an absolutely unforgettable experience. From the \
        moment I arrived, the staff were attentive and welcoming. The elegant rooms offer stunning views of the \
        vibrant city. I highly recommend it!";
    let file = format!("date,text\n2019-05-01,\"{GUSHING}\"\n2024-05-01,\"{GUSHING}\"\n");
    let reasons = reasons(&Site::new(), &file);
    assert!(reasons[0].starts_with("reads like a paid"), "{reasons:?}");
    assert!(reasons[1].starts_with("reads as machine"), "{reasons:?}");
}

#[test]
fn the_built_in_terms_are_whole_english_words() {
    let terms = &builtin().unwrap().terms;
    assert_eq!(terms.len(), 200);
    for term in terms {
        let is_word = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_lowercase());
        assert!(term.text.split(' ').all(is_word), "{}", term.text);
        assert!(
            !term
                .text
                .split(' ')
                .any(|word| word == "the" || word == "and")
        );
    }
}

#[test]
fn a_sites_old_reviews_teach_what_its_people_sound_like() {
    const OWN_MANNER: &str =
        "The staff were attentive and welcoming, and the whole experience was truly memorable.";
    let (settings, mut writer) = (Settings::default(), Writer::new(1));
    let mut polite = || {
        format!(
            "{OWN_MANNER} {} Overall, a wonderful experience.",
            &writer.text(true)[..70]
        )
    };
    let old = |_| Document {
        text: polite(),
        provenance: Provenance {
            before_chat_models: true,
            ..Provenance::default()
        },
        ..Document::default()
    };
    let documents: Vec<Document> = (0..1500).map(old).collect();
    let before = Scorer::new(None, builtin(), settings.verdict);
    let retrained = retrain(
        &documents,
        &before,
        builtin(),
        &settings.learning(),
        settings.verdict,
    )
    .unwrap();
    assert_eq!(retrained.decision, Decision::Promote);
    let spies = Card::of(&retrained.model.as_ref().unwrap().0).spy.unwrap();
    assert!(
        spies.reliably_genuine > 100 && spies.spies_accused.unwrap() < 0.02,
        "{spies:?}"
    );

    let after = Scorer::new(retrained.model, builtin(), settings.verdict);
    let mut analyzer = Analyzer::default();
    let mut is_doubted = |scorer: &Scorer, text: &str| {
        analyzer.read(text);
        scorer
            .opinion(&mut analyzer, Provenance::default())
            .alarmed()
            == Some(FakeKind::Machine)
    };
    let recent: Vec<String> = (0..300).map(|_| polite()).collect();
    let doubted =
        [&before, &after].map(|it| recent.iter().filter(|text| is_doubted(it, text)).count());
    assert!(doubted[0] > 100 && doubted[1] < 25, "{doubted:?}");
    assert!(BY_MACHINE.iter().all(|text| is_doubted(&after, text)));
}
