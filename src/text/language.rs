//! Names a text's language from its script and its commonest words.
//!
//! It runs on tokens that are already hashed, at a hundredth of the cost of a trigram detector. Neighbours of the
//! built-in model's languages are listed so that Portuguese is not judged as Spanish, or Ukrainian as Russian.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};
use wide::u8x16;

use super::tokens::{Kind, Tokens, hash_word};

/// Model files store the position in this list: add at the end only.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Language {
    /// No telling words, as in "Great location, friendly staff".
    #[default]
    Undetermined,
    English,
    French,
    German,
    Italian,
    Spanish,
    Romanian,
    Turkish,
    Russian,
    Portuguese,
    Dutch,
    Polish,
    Indonesian,
    Scandinavian,
    Ukrainian,
    Chinese,
    Korean,
    Japanese,
    Thai,
}

use Language::*;

const COMMON_WORDS: [(Language, &str); 14] = [
    (
        English,
        "the and was were is to of for with it we our very but not this that had at my you they are in a i",
    ),
    (
        French,
        "le les et est très des du une pour dans nous pas avec était au qui il sont bien la de un à l mais",
    ),
    (
        German,
        "und der die das ist war sehr nicht mit ein eine für zu wir auch im es den auf waren gut sind in aber",
    ),
    (
        Italian,
        "il e è di che per molto non della con una un la le sono anche ma era nel alla ottima gli del in",
    ),
    (
        Spanish,
        "el y muy los las que es en con para una del por pero no la de un lo está estaba fue todo habitación",
    ),
    (
        Romanian,
        "si foarte este in cu nu pentru fost din sunt dar mai care pe la de un o ul au am era ca",
    ),
    (
        Turkish,
        "ve bir çok için bu ama daha iyi güzel otel oda yok değil gibi her olarak da de ile temiz biraz",
    ),
    (
        Russian,
        "и в не на очень с что но все было есть для это отель из был были как к номер от",
    ),
    (
        Portuguese,
        "o e muito não com uma um os do da em foi é que para de no na mas bom boa são quarto ótimo",
    ),
    (
        Dutch,
        "het een en van is niet zeer met voor op te zijn erg maar ook dat de heel goed kamer er wij",
    ),
    (
        Polish,
        "w na nie z się jest bardzo do że ale był było dla od jak oraz pokój",
    ),
    (
        Indonesian,
        "dan yang di tidak sangat dengan untuk ada saya ini itu juga dari ke bagus tapi sudah",
    ),
    (
        Scandinavian,
        "och og är er att det som på med för til inte ikke var mycket meget vi jeg jag av en et",
    ),
    (
        Ukrainian,
        "і та дуже що це було був є для з але від як готель в не на",
    ),
];

const WORDS_CONSULTED: usize = 60;
/// A language needs more than one vote in so many words.
const WORDS_PER_VOTE: usize = 14;

/// A word's hash, and one vote in the byte of each language that lists it.
#[derive(Clone, Copy, Default)]
struct Word {
    hash: u32,
    votes: u8x16,
}

/// A table in which no two words share a slot, so that a look-up needs no branch.
struct Ballot {
    multiplier: u32,
    /// Positions in `words`, whose first entry is blank.
    slots: Box<[u16; 1 << Self::SLOT_BITS]>,
    words: Vec<Word>,
}

impl Ballot {
    const SLOT_BITS: u32 = 13;

    fn slot(multiplier: u32, hash: u32) -> usize {
        (hash.wrapping_mul(multiplier) >> (32 - Self::SLOT_BITS)) as usize
    }

    /// `None` if two words collide under this multiplier.
    fn new(multiplier: u32) -> Option<Self> {
        let mut slots = Box::new([0; _]);
        let mut words = vec![Word::default()];
        for (language, (_, list)) in COMMON_WORDS.iter().enumerate() {
            for hash in list.split(' ').map(hash_word) {
                let position = &mut slots[Self::slot(multiplier, hash)];
                if *position == 0 {
                    *position = words.len() as u16;
                    words.push(Word {
                        hash,
                        votes: u8x16::ZERO,
                    });
                }
                let word = &mut words[usize::from(*position)];
                if word.hash != hash {
                    return None;
                }
                word.votes.as_mut_array()[language] = 1;
            }
        }
        Some(Self {
            multiplier,
            slots,
            words,
        })
    }

    fn votes(&self, hash: u32) -> u8x16 {
        let position = usize::from(self.slots[Self::slot(self.multiplier, hash)]);
        let listed = self.words[position].hash == hash;
        self.words[std::hint::select_unpredictable(listed, position, 0)].votes
    }
}

static BALLOT: LazyLock<Ballot> = LazyLock::new(|| {
    let mut multipliers = (1..).step_by(2);
    multipliers
        .find_map(Ballot::new)
        .expect("about one multiplier in fifty serves")
});

impl Language {
    pub(super) fn of(tokens: &Tokens) -> Self {
        let head = &tokens.list()[..tokens.list().len().min(WORDS_CONSULTED)];
        let ballot = &*BALLOT;
        let (mut votes, mut words, mut characters) = (u8x16::ZERO, 0, 0);
        for token in head {
            votes += ballot.votes(token.hash);
            words += usize::from(token.kind == Kind::Word);
            characters += usize::from(token.kind == Kind::Character);
        }
        if characters > words {
            return Self::by_script(tokens.text());
        }
        let most = votes.reduce_max();
        // Ties go to the earlier, commoner language.
        let winner = votes
            .simd_eq(u8x16::splat(most))
            .to_bitmask()
            .trailing_zeros();
        match COMMON_WORDS.get(winner as usize) {
            Some(&(language, _)) if usize::from(most) * WORDS_PER_VOTE > words => language,
            _ => Undetermined,
        }
    }

    fn by_script(text: &str) -> Self {
        let telling = text.chars().take(WORDS_CONSULTED).find_map(|c| match c {
            '가'..='힣' => Some(Korean),
            'ぁ'..='ゖ' => Some(Japanese),
            'ก'..='๛' => Some(Thai),
            _ => None,
        });
        telling.unwrap_or(Chinese)
    }

    pub(super) fn stemmer(self) -> Option<Stemmer> {
        Some(Stemmer::create(match self {
            English => Algorithm::English,
            French => Algorithm::French,
            German => Algorithm::German,
            Italian => Algorithm::Italian,
            Spanish => Algorithm::Spanish,
            Romanian => Algorithm::Romanian,
            Turkish => Algorithm::Turkish,
            Russian => Algorithm::Russian,
            Portuguese => Algorithm::Portuguese,
            Dutch => Algorithm::Dutch,
            _ => return None,
        }))
    }
}
