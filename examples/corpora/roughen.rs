//! Makes a tidy text look carelessly typed, as someone hiding a chat model's work would.

/// Applies a random few of: lower case, no apostrophes, no commas, no last full stop, and swapped letters.
pub fn roughen(text: &str, rng: &mut fastrand::Rng) -> String {
    let mut text = text.to_owned();
    if rng.bool() {
        text = text.to_lowercase();
    }
    if rng.bool() {
        text = text.replace(['\'', '’'], "");
    }
    if rng.u8(..3) == 0 {
        text = text.replace(',', "");
    }
    if rng.bool() {
        text.truncate(text.trim_end_matches('.').len());
    }
    let mut letters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(..4) {
        let at = rng.usize(..letters.len().max(1));
        if let Some(inside) = letters.get_mut(at..at + 4)
            && inside.iter().all(char::is_ascii_alphabetic)
        {
            inside.swap(1, 2);
        }
    }
    letters.into_iter().collect()
}
