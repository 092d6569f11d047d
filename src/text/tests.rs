use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_normalization::UnicodeNormalization;

use super::*;

fn read(text: &str) -> Analyzer {
    let mut analyzer = Analyzer::default();
    analyzer.read(text);
    analyzer
}

fn digest(text: &str) -> u64 {
    let mut analyzer = read(text);
    let features: Vec<u8> = analyzer
        .features(FeatureKind::Wording)
        .iter()
        .flat_map(|feature| feature.0.to_le_bytes())
        .collect();
    let sketch = analyzer.sketch();
    xxhash_rust::xxh3::xxh3_64(
        &[
            &features,
            bytemuck::bytes_of(&sketch),
            &analyzer.shape().print.to_le_bytes(),
        ]
        .concat(),
    )
}

/// If these change, stored models and sketches are void: raise the model format version and write a migration.
#[test]
fn tokens_features_and_sketches_have_their_golden_values() {
    assert_eq!(tokens::hash_word("hotel"), 2752434428);
    let texts = [
        "We LOVED the Harbour Inn's 2 rooms - uncharacteristically quiet, $120!",
        "Cameră curată și très calme. Номер чистый. 房间很干净 방이 깨끗해요",
    ];
    assert_eq!(
        texts.map(digest),
        [6593604484749141861, 9586059148246828115]
    );
}

#[test]
fn typography_changes_no_feature() {
    let mut plain = read("It's a \"café\" - really... good");
    let decomposed: String = "It’s  a\u{a0}“café”\n– really… good".nfd().collect();
    assert_eq!(
        plain.features(FeatureKind::Wording),
        read(&decomposed).features(FeatureKind::Wording)
    );
}

#[test]
fn languages_are_told_apart() {
    let cases = [
        (
            "The room was clean and we slept well in it",
            Language::English,
        ),
        (
            "La chambre était très propre et nous avons bien dormi",
            Language::French,
        ),
        (
            "La habitación estaba muy limpia y el personal fue amable",
            Language::Spanish,
        ),
        (
            "O quarto é muito limpo e os funcionários são simpáticos",
            Language::Portuguese,
        ),
        (
            "Номер был очень чистый и все было хорошо",
            Language::Russian,
        ),
        ("房间很干净，服务也很好", Language::Chinese),
        ("部屋はとても綺麗でした", Language::Japanese),
        ("Great location friendly staff", Language::Undetermined),
    ];
    for (text, language) in cases {
        assert_eq!(read(text).shape().language, language, "{text}");
    }
}

#[test]
fn stemming_joins_the_forms_of_a_word() {
    let [mut a, mut b] = [
        "we were walking to the stations",
        "we were walked to the station",
    ]
    .map(read);
    assert_ne!(
        a.features(FeatureKind::Wording),
        b.features(FeatureKind::Wording)
    );
    a.stem();
    b.stem();
    assert_eq!(
        a.features(FeatureKind::Wording),
        b.features(FeatureKind::Wording)
    );
}

#[test]
fn phrases_begin_and_end_with_words_that_mean_something() {
    let cases = [
        (
            "Overall, it is in the heart of the city, and the top-notch staff can't be beaten.",
            vec!["Overall", "heart of the city", "top-notch staff", "beaten"],
        ),
        ("And then it was, so it is", vec![]),
        (
            "部屋はとても綺麗でした。また来ます",
            vec!["部屋はとても綺麗でした", "また来ます"],
        ),
    ];
    for (text, wanted) in cases {
        let phrases = read(text).phrases().into_iter();
        assert_eq!(phrases.map(|it| &text[it.span]).collect::<Vec<_>>(), wanted);
    }
}

#[test]
fn only_whole_and_meaningful_words_and_pairs_are_spelt_out() {
    let mut analyzer = read("Truly  Memorable, and the 2 beds didn't creak");
    let features = analyzer.features(FeatureKind::Placement).to_vec();
    let spelt: Vec<_> = features
        .into_iter()
        .filter_map(|it| analyzer.spelling(it))
        .collect();
    assert_eq!(
        spelt,
        ["truly", "memorable", "truly memorable", "beds", "creak"]
    );
}

#[test]
fn escape_codes_are_not_printable() {
    assert_eq!(one_line("a\x1b[2Jb\u{202e}c\nd"), "a [2Jb c d");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn spans_lie_in_order_within_any_text(text in "\\PC{0,200}") {
        let analyzer = read(&text);
        let mut end = 0;
        for span in analyzer.tokens.list().iter().map(|token| token.span()) {
            prop_assert!(end <= span.start && analyzer.text().get(span.clone()).is_some_and(|token| !token.is_empty()));
            end = span.end;
        }
        for phrase in analyzer.phrases() {
            prop_assert!(analyzer.text().get(phrase.span).is_some() && phrase.tokens.end <= analyzer.token_count());
        }
    }

    /// An invisible character sends a word down the character path.
    #[test]
    fn both_paths_give_the_same_features(words in prop::collection::vec("[A-Za-z0-9]{1,20}", 1..30)) {
        let (mut vector, mut character) = (read(&words.join(" ")), read(&(words.join("\u{200b} ") + "\u{200b}")));
        prop_assert_eq!(vector.features(FeatureKind::Wording), character.features(FeatureKind::Wording));
    }
}

/// Like the other golden values. The function words are part of the first.
#[test]
fn style_and_placement_features_have_their_golden_values() {
    let mut analyzer = read("Honestly, it was NOT bad.We loved the 2 dishes! Très bon. 很好。");
    let digests = [FeatureKind::Style, FeatureKind::Placement].map(|kind| {
        let features = analyzer.features(kind).iter();
        let bytes: Vec<u8> = features.flat_map(|it| it.0.to_le_bytes()).collect();
        xxhash_rust::xxh3::xxh3_64(&bytes)
    });
    assert_eq!(digests, [6574291547392768044, 6639585565935343334]);
}
