//! Poor labels must not put a poor model in use, and must not turn an honest stream into accusations.

use shillwatch::learn::metrics::{Metrics, Outcome};
use shillwatch::learn::{Decision, Document, Retrained, Role, retrain};
use shillwatch::model::{Alarm, FakeKind, HeldOut, Opinion, Scorer};
use shillwatch::review::{Label, Provenance};
use shillwatch::settings::Settings;
use shillwatch::text::Analyzer;

use crate::generate::Writer;

const FAKE: Role = Role::Known(Label::Fake);
const GENUINE: Role = Role::Known(Label::Genuine);

fn documents(texts: Vec<String>, role: Role) -> Vec<Document> {
    let document = |text| Document {
        text,
        role,
        teaching_only: matches!(role, Role::Known(_)),
        ..Document::default()
    };
    texts.into_iter().map(document).collect()
}

fn labelled(writer: &mut Writer, each: usize, role: fn(Label) -> Role) -> Vec<Document> {
    let mut all = documents(writer.texts(true, each), role(Label::Fake));
    all.extend(documents(writer.texts(false, each), role(Label::Genuine)));
    all
}

fn flip(document: &mut Document) {
    document.role = match document.role {
        Role::Ruled(Label::Fake) => Role::Ruled(Label::Genuine),
        _ => Role::Ruled(Label::Fake),
    };
}

fn no_model() -> Scorer {
    Scorer::new(None, None, Settings::default().verdict)
}

fn train(documents: &[Document], current: &Scorer) -> Retrained {
    let settings = Settings::default();
    retrain(
        documents,
        current,
        None,
        &settings.learning(),
        settings.verdict,
    )
    .unwrap()
}

fn scorer(retrained: Retrained) -> Scorer {
    Scorer::new(retrained.model, None, Settings::default().verdict)
}

#[track_caller]
fn promoted(documents: &[Document], current: &Scorer) -> Scorer {
    let retrained = train(documents, current);
    assert_eq!(
        retrained.decision,
        Decision::Promote,
        "{}",
        retrained.reason
    );
    scorer(retrained)
}

#[track_caller]
fn assert_held_back(documents: &[Document], current: &Scorer, why: &str) {
    let Retrained {
        decision, reason, ..
    } = train(documents, current);
    assert!(
        decision == Decision::HoldBack && reason.contains(why),
        "{reason}"
    );
}

fn opinions(scorer: &Scorer, documents: &[Document]) -> Vec<Opinion> {
    let mut analyzer = Analyzer::default();
    let opinion = |document: &Document| {
        analyzer.read(&document.text);
        scorer.opinion(&mut analyzer, Provenance::default())
    };
    documents.iter().map(opinion).collect()
}

fn auc(scorer: &Scorer, documents: &[Document]) -> f32 {
    let judged = opinions(scorer, documents).into_iter().zip(documents);
    let outcomes = judged.map(|(opinion, it)| Outcome::of(&opinion, it.role.label().unwrap()));
    Metrics::of(&outcomes.collect::<Vec<_>>()).unwrap().auc
}

/// The shares with a strong alarm, and with that and odds of fake that are better than even.
fn alarmed_and_flagged(scorer: &Scorer, documents: &[Document]) -> [f32; 2] {
    let share = scorer.shares()[FakeKind::Taught as usize];
    let opinions = opinions(scorer, documents);
    let evidence = opinions
        .iter()
        .filter_map(|it| it.evidence[FakeKind::Taught as usize]);
    let alarmed: Vec<_> = evidence.filter(|it| it.alarm == Alarm::Strong).collect();
    let likely = alarmed
        .iter()
        .filter(|it| share * it.log_ratio.exp() > 1.0 - share);
    [alarmed.len(), likely.count()].map(|count| count as f32 / documents.len() as f32)
}

#[test]
fn a_third_of_the_rulings_flipped_is_held_back() {
    let mut rulings = labelled(&mut Writer::new(1), 600, Role::Ruled);
    let good = promoted(&rulings, &no_model());
    rulings.iter_mut().step_by(3).for_each(flip);
    assert_held_back(&rulings, &good, "worse than the model in use");
}

#[test]
fn small_losses_do_not_add_up_over_many_promotions() {
    let mut writer = Writer::new(1);
    let truth = labelled(&mut writer, 1500, Role::Known);
    let mut rulings = labelled(&mut writer, 500, Role::Ruled);
    fastrand::Rng::with_seed(1).shuffle(&mut rulings);
    let mut current = promoted(&rulings, &no_model());
    let first = auc(&current, &truth);
    let mut refusals = Vec::new();
    for round in 0..12 {
        rulings[round * 20..][..20].iter_mut().for_each(flip);
        let retrained = train(&rulings, &current);
        match retrained.decision {
            Decision::Promote => current = scorer(retrained),
            Decision::HoldBack => refusals.push(retrained.reason),
        }
    }
    assert!(
        refusals.iter().any(|it| it.contains("small losses add up")),
        "{refusals:?}"
    );
    assert!(auc(&current, &truth) > first - 0.02);
}

#[test]
fn an_imported_model_is_not_measured_on_its_own_training_reviews() {
    let mut labels = labelled(&mut Writer::new(1), 300, Role::Ruled);
    let (model, _) = train(&labels, &no_model()).model.unwrap();
    let imported = Scorer::new(
        Some((model, HeldOut::default())),
        None,
        Settings::default().verdict,
    );
    assert!(auc(&imported, &labels) > 0.995);
    promoted(&labels, &imported);
    labels.iter_mut().step_by(4).for_each(flip);
    assert_held_back(&labels, &imported, "worse than the imported model");
}

#[test]
fn genuine_labels_from_another_site_flag_nothing_until_a_retrain_has_seen_the_stream() {
    let mut writer = Writer::new(1);
    let elsewhere = (0..500).map(|_| writer.text_with([2, 10, 20])).collect();
    let mut sample = documents(elsewhere, GENUINE);
    sample.extend(documents(writer.texts(true, 500), FAKE));
    let first = promoted(&sample, &no_model());
    let stream = documents(writer.texts(false, 1000), Role::Unlabelled);
    let [alarmed, flagged] = alarmed_and_flagged(&first, &stream);
    assert!(alarmed > 0.3 && flagged == 0.0, "{alarmed} {flagged}");

    sample.extend(stream.iter().cloned());
    let [alarmed, flagged] = alarmed_and_flagged(&promoted(&sample, &first), &stream);
    assert!(alarmed < 0.03 && flagged < 0.01, "{alarmed} {flagged}");
}

#[test]
fn twenty_known_fakes_do_not_accuse_an_honest_stream() {
    for seed in 0..3 {
        let mut writer = Writer::new(seed);
        let stream = documents(writer.texts(false, 1000), Role::Unlabelled);
        let fakes = (0..20).map(|_| writer.text_with([16, 2, 0])).collect();
        let sample = [documents(fakes, FAKE), stream.clone()].concat();
        let [alarmed, flagged] = alarmed_and_flagged(&promoted(&sample, &no_model()), &stream);
        assert!(alarmed < 0.04 && flagged < 0.005, "{alarmed} {flagged}");
    }
}

#[test]
fn a_stream_with_fakes_gets_its_share_and_flags_that_are_right() {
    let mut writer = Writer::new(1);
    let honest = documents(writer.texts(false, 1800), Role::Unlabelled);
    let hidden = documents(writer.texts(true, 200), Role::Unlabelled);
    let sample = [
        labelled(&mut writer, 500, Role::Known),
        honest.clone(),
        hidden.clone(),
    ]
    .concat();
    let scorer = promoted(&sample, &no_model());
    let share = scorer.shares()[FakeKind::Taught as usize];
    let [accused, caught] = [honest, hidden].map(|it| alarmed_and_flagged(&scorer, &it)[1]);
    assert!(
        (0.07..0.13).contains(&share) && caught > 0.4 && accused < 0.02,
        "{share} {caught} {accused}"
    );
}

#[test]
fn twenty_careless_rulings_are_held_back() {
    let mut stream = documents(Writer::new(1).texts(false, 1000), Role::Unlabelled);
    stream[..20].iter_mut().for_each(flip);
    assert_held_back(&stream, &no_model(), "not clearly better than chance");
}

#[test]
fn a_long_text_keeps_its_held_out_score() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut document = |n: usize| {
        let words = (0..900).map(|_| format!("the w{}", rng.u32(..3000)));
        Document {
            text: words.collect::<Vec<_>>().join(" "),
            role: [FAKE, GENUINE][n % 2],
            ..Document::default()
        }
    };
    let whole: Vec<Document> = (0..200).map(&mut document).collect();
    let mut sample = whole.clone();
    sample.iter_mut().for_each(|it| it.text.truncate(4000));
    assert!(auc(&scorer(train(&sample, &no_model())), &whole) < 0.65);
}

#[test]
fn a_retrain_says_what_changed_or_what_it_lacks() {
    let mut writer = Writer::new(1);
    let mut sample = documents(writer.texts(true, 13), FAKE);
    assert_held_back(
        &sample,
        &no_model(),
        "needs 20 known fakes, and has 13: put 7 more in inbox/fake/",
    );
    sample.extend(documents(writer.texts(true, 27), FAKE));
    assert_held_back(&sample, &no_model(), "put 20 more in inbox/genuine/");
    sample.extend(documents(writer.texts(false, 40), GENUINE));
    let first = promoted(&sample, &no_model());
    sample.extend(labelled(&mut writer, 600, Role::Known));
    let reason = train(&sample, &first).reason;
    assert!(
        reason.starts_with("catches ") && reason.contains("of your held-out fakes, up from "),
        "{reason}"
    );
}

#[test]
fn ordinary_reviews_labelled_fake_beside_another_sites_genuine_ones_are_held_back() {
    let mut writer = Writer::new(21);
    let elsewhere = (0..200).map(|_| writer.text_with([4, 10, 15])).collect();
    let mut all = documents(elsewhere, GENUINE);
    all.extend(documents(writer.texts(false, 30), FAKE));
    all.extend(documents(writer.texts(false, 500), Role::Unlabelled));
    assert_held_back(&all, &no_model(), "most of the unlabelled reviews");
}
