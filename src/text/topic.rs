//! Tells whether a file is about lodging, the only subject the built-in model has seen.

/// Stems of "hotel", "room", "stay", "bed", "breakfast" and "reception" in the built-in model's languages.
const LODGING: &str = "hotel hôtel hostel motel room stay bed suite lobby breakfast reception check-in concierge \
    resort chambre séjour déjeuner réception zimmer frühstück aufenthalt unterkunft bett camera camere stanz colazione \
    soggiorn albergo struttura habitaci desayuno estancia alojamiento cama dejun cazare otel oda kahvalt konaklama \
    отел номер завтрак гостиниц";
const LODGING_UNSPACED: [&str; 13] = [
    "酒店", "房", "住", "早餐", "飯店", "호텔", "객실", "숙소", "조식", "침대", "방이", "방은",
    "숙박",
];

/// Shorter texts, such as "Great location", say nothing about the subject.
const TELLING_BYTES: usize = 60;
const TEXTS_CONSULTED: usize = 200;

/// True unless fewer than a third of the longer texts mention lodging.
pub fn is_about_lodging<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let telling: Vec<_> = texts
        .filter(|text| text.len() >= TELLING_BYTES)
        .take(TEXTS_CONSULTED)
        .collect();
    telling.iter().filter(|text| mentions_lodging(text)).count() * 3 >= telling.len()
}

fn mentions_lodging(text: &str) -> bool {
    let lower = text[..text.floor_char_boundary(2000)].to_lowercase();
    let starts_a_word = |at: usize| !lower[..at].ends_with(char::is_alphabetic);
    LODGING
        .split(' ')
        .any(|stem| lower.match_indices(stem).any(|(at, _)| starts_a_word(at)))
        || LODGING_UNSPACED.iter().any(|word| lower.contains(word))
}
