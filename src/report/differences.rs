//! Marks what a copy has that the original lacks, by their longest common run of words.

use std::sync::LazyLock;

use regex::Regex;

use super::quote::Piece;

/// The comparison takes the square of this in time and memory. Later words go unmarked.
const MAX_TOKENS: usize = 2000;

/// A character of a script that is written without spaces, else a word, else any one character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
    Regex::new(&format!(r"[\w--[{unspaced}]]+|\S")).expect("a valid pattern")
});

/// The whole of `copy`, in pieces.
pub fn differences(original: &str, copy: &str) -> Vec<Piece> {
    let old: Vec<_> = TOKEN.find_iter(original).take(MAX_TOKENS).collect();
    let new: Vec<_> = TOKEN.find_iter(copy).take(MAX_TOKENS).collect();
    let same = |n: usize, o: usize| new[n].as_str() == old[o].as_str();

    // `common[n][o]` is how many tokens `new[n..]` and `old[o..]` share, in order.
    let mut common = vec![vec![0u16; old.len() + 1]; new.len() + 1];
    for n in (0..new.len()).rev() {
        for o in (0..old.len()).rev() {
            common[n][o] = if same(n, o) {
                common[n + 1][o + 1] + 1
            } else {
                common[n + 1][o].max(common[n][o + 1])
            };
        }
    }

    let mut pieces = Vec::new();
    let mut written = 0;
    let mut o = 0;
    for (n, token) in new.iter().enumerate() {
        while o < old.len() && !same(n, o) && common[n][o + 1] > common[n + 1][o] {
            o += 1;
        }
        if o < old.len() && same(n, o) {
            o += 1;
        } else {
            mark(&mut pieces, &copy[written..token.start()], token.as_str());
            written = token.end();
        }
    }
    pieces.push(Piece::new(&copy[written..], false));
    pieces
}

/// Marked words with only space between them make one piece.
fn mark(pieces: &mut Vec<Piece>, gap: &str, token: &str) {
    match pieces.last_mut().filter(|_| gap.trim().is_empty()) {
        Some(last) => last.text.extend([gap, token]),
        None => pieces.extend([Piece::new(gap, false), Piece::new(token, true)]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(original: &str, copy: &str) -> Vec<String> {
        let pieces = differences(original, copy);
        let whole: String = pieces.iter().map(|piece| piece.text.as_str()).collect();
        assert_eq!(whole, copy);
        let marked = pieces.into_iter().filter(|piece| piece.is_marked);
        marked.map(|piece| piece.text).collect()
    }

    #[test]
    fn only_what_changed_is_marked() {
        assert_eq!(
            marked("a nice room, a nice bed", "a nice room, a very soft bed"),
            ["very soft"]
        );
        assert_eq!(marked("离地铁站只有五分钟", "离地铁站只有十分钟"), ["十"]);
        assert!(marked("a very nice room", "a nice room").is_empty());
    }
}
