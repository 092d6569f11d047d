//! What the words of a field's name mean, in the languages scrapers are written in.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::record::PARENT;

/// A set of the meanings below.
pub type Meanings = u64;

macro_rules! meanings {
    ($($bit:literal $name:ident $words:literal;)*) => {
        $(pub const $name: Meanings = 1 << $bit;)*
        const VOCABULARY: &[(Meanings, &str)] = &[$(($name, $words)),*];
    };
}

meanings! {
    0 TEXT "text texts content contents body comment comments snippet caption message feedback opinion testimonial \
        texte commentaire commentaires contenu texto comentario comentarios contenido testo commento kommentar inhalt \
        komentar isi tekst yorum tresc текст комментарии 内容 评论 评价 本文 내용";
    1 REVIEWS "review reviews rev avis ulasan resena resenas opinion opiniones recensione recensioni rezension \
        rezensionen bewertungen avaliacao avaliacoes recensie opinia отзыв отзывы レビュー 리뷰";
    2 PLURAL "reviews texts comments avis resenas opiniones recensioni rezensionen bewertungen avaliacoes отзывы";
    3 BLURB "description descriptions descripcion descrizione beschreibung desc about";
    4 LIKED "positive positives pos liked pros pro good positiv positif positivo upside advantages";
    5 DISLIKED "negative negatives neg disliked dislikes cons con bad negativ negatif negativo downside disadvantages";
    6 TITLE "title summary headline heading header tagline subject titre titel titulo titolo judul uberschrift \
        заголовок 标题";
    7 RATING "rating ratings stars star score overall rate bubble bubbles etoiles note bewertung sterne puntuacion \
        calificacion valoracion estrellas nota voto punteggio stelle valutazione angka bintang nilai puan ocena grade \
        оценка реитинг 评分";
    8 DATE "date datetime time at timestamp when datum fecha data tanggal waktu tarih zeit дата 日期 时间";
    9 POSTED "published posted created submit submitted submission written reviewed publish publication creation post";
    10 AUTHOR "author user username reviewer consumer guest customer member profile nickname nick screenname pseudo \
        autor autore auteur verfasser benutzer nutzer gast usuario utente pengguna penulis by writer client автор 用户";
    11 ITEM "hotel place business restaurant venue company product asin app package location property listing \
        establishment attraction item store shop brand entity accommodation offering movie book game etablissement \
        produit producto produkt prodotto restaurante ristorante отель 酒店";
    12 NAME "name nom nombre nome nama display naam имя";
    13 ID "id ids uuid guid key identifier sku cid";
    14 URL "url link permalink href uri";
    15 SITE "site platform source website portal provider origin";
    16 VERIFIED "verified";
    17 COUNT "count counts total";
    18 LABEL "label class deceptive fake spam truth verdict";
    19 REPLY "response responses reply replies replied responded answer answers owner developer partner management \
        manager host reponse respuesta antwort risposta balasan";
    20 OTHER_DATE "stay stayed travel experience experienced visit visited checkin checkout check trip scrape scraped \
        crawl crawled retrieval retrieved added seen fetched collected extracted joined since registered booking \
        sejour aufenthalt release";
    21 UPDATED "update updated modified edited last";
    22 AGGREGATE "average avg mean aggregate histogram distribution globale per max best worst";
    23 NOISE "image images img photo photos picture pictures avatar thumbnail video media language lang locale \
        nationality country city address province state type typename helpful likes votes vote thumbs useful funny \
        cool word words length version tags tag category categories sentiment flag page level badge device color \
        price amenities highlights topics keywords status rank ranking hours phone email";
    24 TRANSLATED "translated translation";
    25 ASPECT "service food cleanliness rooms room sleep atmosphere ambiance cuisine staff comfort facilities \
        sub subratings detailed aspect";
    26 YEAR "year annee jahr ano anno tahun";
    27 MONTH "month mois monat mes mese bulan";
    28 DAY "day jour dia giorno";
    29 LIST "data items results records rows edges nodes list entries entry feed hits docs payload all cards";
    30 FILLER "of the is has given and utc iso unix millis ms full original info details detail node \
        purchase buyer out de du en parts localized";
    31 NUMBER "number num n nb";
    32 CONTRIBUTIONS "contributions contribution";
    33 STARS "stars star etoiles sterne estrellas stelle bubbles";
    34 VALUE "value";
    35 EPOCH "epoch";
    36 LOCATION "location";
    37 GROUP "parent group";
    38 CODE "asin";
}

static WORDS: LazyLock<HashMap<&'static str, Meanings>> = LazyLock::new(|| {
    let mut words = HashMap::default();
    for (meaning, list) in VOCABULARY {
        list.split_whitespace()
            .for_each(|word| *words.entry(word).or_default() |= meaning);
    }
    words
});

#[derive(Clone, Copy, Debug, Default)]
pub struct Name {
    meanings: Meanings,
    /// Words that mean nothing here.
    pub unknown: u8,
    /// A number among the words, as in `score_out_of_10` or `photos/0`.
    pub number: Option<u32>,
    pub inherited: bool,
}

impl Name {
    pub fn new(name: &str) -> Self {
        let mut parsed = Self {
            inherited: name.starts_with(PARENT),
            ..Self::default()
        };
        // Feeds converted from XML keep each value under `label`.
        for word in words(name.strip_suffix(".label").unwrap_or(name)) {
            match (word.parse(), meanings_of(&word)) {
                (Ok(number), _) => parsed.number = Some(number),
                (_, Some(meanings)) => parsed.meanings |= meanings,
                (_, None) => parsed.unknown = parsed.unknown.saturating_add(1),
            }
        }
        parsed
    }

    pub fn has(&self, any: Meanings) -> bool {
        self.meanings & any != 0
    }

    /// True if it has no meanings but these.
    pub fn is_only(&self, allowed: Meanings) -> bool {
        self.meanings & !(allowed | FILLER) == 0
    }
}

/// Splits at punctuation, at digits and at the humps of camel case; folds case and accents.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in name
        .nfd()
        .filter(|&c| !is_combining_mark(c))
        .nfc()
        .take(200)
    {
        let hump = c.is_uppercase() && previous.is_lowercase();
        if !c.is_alphanumeric() || hump || c.is_ascii_digit() != previous.is_ascii_digit() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_alphanumeric()) {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Also reads words run together, as in `reviewtext` or `HOTELNAME`.
fn meanings_of(word: &str) -> Option<Meanings> {
    WORDS.get(word).copied().or_else(|| {
        let mut heads = word
            .char_indices()
            .skip(2)
            .take(if word.len() > 40 { 0 } else { 16 });
        heads.find_map(|(at, _)| {
            Some(
                WORDS.get(&word[..at])?
                    | meanings_of(&word[at..]).filter(|_| word.len() > at + 1)?,
            )
        })
    })
}
