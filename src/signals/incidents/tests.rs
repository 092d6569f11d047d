use super::*;
use crate::model::{Alarm, KindEvidence, Opinion};
use crate::review::{ItemId, ReviewId};
use crate::signals::authors::History;
use crate::signals::{Part, Rating, Signal, Wording};

const START: i32 = 19_000;

fn review(day: i32, stars: u8) -> Member {
    let mut member = Member::update(ItemId(1), ReviewId(1), Part::Whole);
    member.day = START + day;
    member.traits = Traits::DATED;
    member.rating = Rating::new(Some(stars.into()));
    member.signals.set(Signal::OneStar, stars == 1);
    member
}

/// Three years of mostly good reviews, so many days apart on average.
fn history(apart: i32) -> Vec<Member> {
    let mut rng = fastrand::Rng::with_seed(1);
    let stars = [1, 3, 4, 4, 4, 5, 5, 5, 5, 5];
    let one = |_| review(rng.i32(0..1095), stars[rng.usize(..stars.len())]);
    (0..1095 / apart).map(one).collect()
}

fn found(mut members: Vec<Member>, added: impl IntoIterator<Item = Member>) -> Vec<Incident> {
    members.extend(added);
    find(&members, &Figures::default())
}

#[test]
fn an_attack_is_one_incident_that_holds_its_reviews() {
    let incidents = found(history(5), (0..15).map(|n| review(500 + n * 2 / 3, 1)));
    assert_eq!(incidents.len(), 1);
    let attack = &incidents[0];
    assert_eq!((attack.side, attack.first_day), (Side::Attack, START + 500));
    assert!(
        attack
            .summary
            .starts_with("15 one-star reviews in 10 days, where 0.")
    );
    assert!(
        attack.summary.contains("the rating fell from"),
        "{}",
        attack.summary
    );
}

#[test]
fn a_quiet_restaurant_shows_a_boost_even_at_the_end_of_its_history() {
    for start in [500, 1100] {
        let incidents = found(history(30), (0..18).map(|n| review(start + n / 6, 5)));
        assert_eq!(incidents.len(), 1);
        assert_eq!(incidents[0].members.len(), 18);
    }
}

#[test]
fn an_opening_a_season_a_rush_and_a_new_normal_are_no_incidents() {
    let opening = (0..25).map(|n| review(n / 3, 5));
    let seasons = (0..60).map(|n| review(200 + n / 20 * 365 + n % 20, 5));
    let rush = (0..40).map(|n| review(500 + n / 8, [5, 4, 5, 3][n as usize % 4]));
    let new_normal = (0..400).map(|n| review(900 + n / 2, 5));
    assert_eq!(found(history(10), []), []);
    assert_eq!(found(history(10), opening), []);
    assert_eq!(found(history(10), seasons), []);
    assert_eq!(found(history(10), rush), []);
    assert_eq!(found(history(10), new_normal), []);
}

#[test]
fn monthly_invitations_and_a_scrape_of_the_newest_reviews_are_no_incidents() {
    let batch = |month: i32| {
        let size = if month == 18 { 11 } else { 3 + month % 4 };
        (0..size).map(move |n| review(month * 30 + n % 2, 5))
    };
    assert_eq!(found(history(60), (0..36).flat_map(batch)), []);
    let newest = (0..50).map(|n| review(1100 + n, 5));
    assert_eq!(found(history(200), newest), []);
}

#[test]
fn neither_a_second_attack_nor_a_short_history_hides_an_attack() {
    let attack = |start: i32| (0..15).map(move |n| review(start + n * 2 / 3, 1));
    assert_eq!(found(history(5), attack(500).chain(attack(565))).len(), 2);
    let young = (0..50).map(|n| review(n * 2, 5)).collect();
    assert_eq!(found(young, attack(20)).len(), 1);
}

#[test]
fn rulings_dismiss_an_incident() {
    let ruled = (0..15).map(|n| {
        let mut member = review(500 + n * 2 / 3, 1);
        member.traits |= Traits::RULED | Traits::GENUINE;
        member
    });
    assert_eq!(found(history(5), ruled), []);
}

#[test]
fn dates_piled_up_by_a_scraper_are_no_incidents() {
    let piled = |mut member: Member| {
        let ago = START + 1095 - member.day;
        let unit = [365, 30, 7]
            .into_iter()
            .find(|&unit| ago >= unit)
            .unwrap_or(1);
        member.day = START + 1095 - ago / unit * unit;
        member.rating = Rating::new(Some(5.0));
        member
    };
    for apart in [1, 5, 20] {
        assert_eq!(found(Vec::new(), history(apart).into_iter().map(piled)), []);
    }
}

#[test]
fn shared_marks_show_a_campaign_too_slow_for_its_pace_to() {
    let worded = |mut member: Member, alarm| {
        let evidence = KindEvidence {
            log_ratio: 0.0,
            alarm,
        };
        let opinion = Opinion {
            score: Some(0.5),
            evidence: [Some(evidence), None, None],
            about_lodging: false,
            abstention: None,
            cut_off: false,
        };
        member.wording = Wording::new(&opinion, None);
        member.signals.set(Signal::AuthorHistory, true);
        if alarm == Alarm::Strong {
            member.history = History::short_lived();
        }
        member
    };
    let honest: Vec<Member> = history(3)
        .into_iter()
        .map(|m| worded(m, Alarm::Quiet))
        .collect();
    let slow = |alarm| (0..12).map(move |n| worded(review(500 + n * 9, 5), alarm));
    assert_eq!(found(honest.clone(), slow(Alarm::Quiet)), []);
    let incidents = found(honest.clone(), slow(Alarm::Strong));
    assert_eq!(incidents.len(), 1);
    assert!(incidents[0].members.iter().all(|&at| at >= honest.len()));
    assert!(incidents[0].summary.contains("read as machine-written"));
}
