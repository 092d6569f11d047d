//! What kind of thing a value looks like.

use super::{dates, is_among, letter_runs};

/// Sites whose names turn up as values, and those of them that rate out of ten.
const SITES: &str = "google|googlemaps|googleplay|gmaps|playstore|appstore|itunes|tripadvisor|booking|agoda|expedia|\
    hotels|airbnb|vrbo|holidaycheck|hostelworld|ctrip|traveloka|priceline|orbitz|yelp|trustpilot|amazon|ebay|etsy|\
    walmart|aliexpress|shopee|lazada|tokopedia|flipkart|facebook|foursquare|zomato|opentable|thefork|glassdoor|\
    capterra|imdb|metacritic|goodreads|steam|yandex|naver|kakao";
const TEN_POINT_SITES: &str = "booking|agoda|hostelworld|traveloka|priceline|thefork|imdb";
/// Ways in which a review comes in, and what it is written on.
const CHANNELS: &str = "web|website|email|mail|sms|mobile|desktop|tablet|app|api|import|imported|widget|form|organic|\
    invitation|invited|manual|android|ios|iphone|ipad|pc|windows|mac|linux|xbox|playstation|switch|online|offline";
/// The stock answers of a site's own forms, and its captions.
const CATEGORIES: &str = "couple|couples|family|families|solo|friends|business|leisure|group|solo traveler|\
    solo traveller|solo leisure|couple leisure|family leisure|economy|economy class|business class|first class|\
    positive|negative|neutral|male|female|recommended|not recommended|local guide|verified purchase|verified buyer|\
    critical|recent|newest|latest|top|like|share|helpful|more|read more|new|published|approved|pending|active|fake|genuine|truthful|deceptive";
/// Where most reviews come from.
const COUNTRIES: &str = "united states|usa|united kingdom|uk|canada|australia|new zealand|ireland|india|germany|france|\
    spain|italy|netherlands|belgium|switzerland|austria|sweden|norway|denmark|poland|portugal|greece|turkey|brazil|\
    mexico|japan|china|singapore|malaysia|indonesia|thailand|philippines|hong kong|south africa|united arab emirates|\
    deutschland|españa|italia|brasil|nederland";
/// The words of a name that have no capital.
const PARTICLES: &str = "van|von|der|den|de|da|di|do|dos|du|la|le|del|al|bin|y|and|&";
const JOBS: &str = "manager|engineer|developer|analyst|consultant|administrator|director|owner|founder|ceo|cto|\
    employee|intern|associate|assistant|specialist|designer|executive|officer|student|teacher|nurse|senior|lead";

/// Words that pass judgement, and the titles that sites put where the author gave none.
const OPINIONS: &str = "good|great|nice|fine|ok|okay|best|love|loved|like|perfect|excellent|amazing|awesome|wonderful|\
    fantastic|super|bad|worst|poor|terrible|awful|horrible|disappointed|disappointing|recommended|recommend|happy|\
    satisfied|review|untitled|title|stars|gut|toll|schlecht|bien|bon|parfait|excelente|bueno|buena|malo|bom|ótimo|\
    ottimo|buono|goed|отлично|хорошо|плохо|отзыв|好评|差评|中评|満足|만족|좋아요";
const OPENINGS_OF_REPLIES: &str = "response from|reply from|thank|dear |sorry|hello|hi |merci|bonjour|gracias|estimad|hola|obrigad|olá|grazie|\
    gentile|dank|geehrte|dziękuj|děkuj|tack |teşekkür|merhaba|terima kasih|cảm ơn|спасибо|здравствуйте|благодарим|感谢|\
    谢谢|尊敬|您好|ありがとうござい|감사합니다|안녕하세요|ขอบคุณ|شكر";

pub fn is_url(value: &str) -> bool {
    ["http://", "https://", "www.", "/"]
        .iter()
        .any(|start| value.starts_with(start))
        && !value.contains(' ')
}

pub fn is_profile_url(url: &str) -> bool {
    const STEPS: &str = "profile|user|users|user_details|member|members|contrib";
    url.split(['/', '?']).any(|step| is_among(STEPS, step))
}

/// `places/ChIJ0`: how Google's APIs name a thing to themselves.
pub fn is_resource_path(value: &str) -> bool {
    let is_collection = |step: &str| {
        step.len() > 3 && step.ends_with('s') && step.bytes().all(|b| b.is_ascii_lowercase())
    };
    !value.contains(' ')
        && value
            .split_once('/')
            .is_some_and(|(step, _)| is_collection(step))
}

pub fn is_wordy(value: &str) -> bool {
    let is_json = value.starts_with("{\"") || value.starts_with("{'") || value.starts_with("[{");
    !is_url(value) && !is_json && (!value.is_ascii() || value.contains(char::is_alphabetic))
}

/// Could be the name of a person or a thing.
pub fn is_label(value: &str) -> bool {
    value.len() < 300 && !is_url(value) && !value.starts_with('{') && !is_among("true|false", value)
}

pub fn is_sentence(value: &str) -> bool {
    let words = value
        .split(' ')
        .filter(|word| word.contains(char::is_alphabetic));
    is_wordy(value) && (words.take(4).count() == 4 || (!value.is_ascii() && value.len() > 30))
}

/// A handle, or a few capitalised words.
pub fn is_like_a_person(value: &str) -> bool {
    let words: Vec<&str> = value.split_whitespace().collect();
    let is_capitalised =
        |word: &&str| !word.starts_with(char::is_lowercase) || is_among(PARTICLES, word);
    let is_unspaced_phrase =
        words.len() == 1 && value.len() > 2 * value.chars().count() && value.len() > 24;
    is_wordy(value)
        && value.chars().count() <= 32
        && words.len() <= 4
        && (words.len() == 1 || words.iter().all(is_capitalised))
        && !value.contains([',', '!', '?', ':', '/', '@', '。', '，'])
        && !is_unspaced_phrase
        && !is_like_an_id(value)
        && !value.starts_with(|c: char| c.is_ascii_digit() || c == '+')
}

/// "The Third Man" or "Gone with the Wind".
pub fn is_like_a_title(value: &str) -> bool {
    const JOINING_WORDS: &str = "the|of|in|for|with|to|on";
    value.contains(' ') && letter_runs(value).any(|word| is_among(JOINING_WORDS, &word))
}

/// "Great app" or "Love it!", but not the "Great Wall Restaurant".
pub fn is_like_a_headline(value: &str) -> bool {
    let words = || value.split_whitespace();
    let is_name = words().count() > 1
        && is_like_a_person(value)
        && !letter_runs(value).all(|word| is_among(OPINIONS, &word) || word.len() <= 4);
    value.ends_with('!')
        || (!is_name
            && words().count() <= 5
            && letter_runs(value).any(|word| is_among(OPINIONS, &word)))
}

pub fn opens_like_a_reply(value: &str) -> bool {
    /// In characters: room for a greeting and a name.
    const OPENING: usize = 40;
    let opening: String = value
        .chars()
        .take(OPENING)
        .flat_map(char::to_lowercase)
        .collect();
    OPENINGS_OF_REPLIES
        .split('|')
        .any(|words| opening.contains(words))
}

pub fn is_verified_badge(value: &str) -> bool {
    const BADGES: &str = "verified purchase|verified buyer|verified_buyer|verified owner|certified buyer|achat vérifié|\
        verifizierter kauf|compra verificada|acquisto verificato";
    is_among(BADGES, value)
}

/// A long number, or a long run of letters mixed with digits.
pub fn is_like_an_id(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let is_token = value
        .bytes()
        .all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    let is_long = (digits >= 7 && digits * 2 > value.len()) || (digits > 0 && value.len() >= 20);
    is_token && is_long && !dates::is_unmistakable(value)
}

pub fn is_date_like(value: &str) -> bool {
    dates::is_unmistakable(value) || dates::is_relative(value)
}

pub fn is_site(value: &str) -> bool {
    let has_ending = |(_, ending): (&str, &str)| {
        (2..=3).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_lowercase())
    };
    let is_domain =
        !value.contains([' ', '/', '_']) && value.rsplit_once('.').is_some_and(has_ending);
    let is_file = [".csv", ".txt", ".xml", ".xls"]
        .iter()
        .any(|ending| value.ends_with(ending));
    (is_domain && !is_file) || is_known_site(value)
}

/// `Google Maps`, `app_store` or `booking.com`, but not the `Amazon River Lodge`.
pub fn is_known_site(value: &str) -> bool {
    let words =
        letter_runs(value).filter(|word| !is_among("www|com|co|uk|de|fr|reviews|apple", word));
    value.len() < 40 && is_among(SITES, &words.collect::<String>())
}

pub fn is_ten_point_site(value: &str) -> bool {
    letter_runs(value).any(|word| is_among(TEN_POINT_SITES, &word))
}

pub fn is_channel(value: &str) -> bool {
    !is_site(value) && letter_runs(value).any(|word| is_among(CHANNELS, &word))
}

pub fn is_category(value: &str) -> bool {
    let is_code = value.len() <= 3 && value.is_ascii();
    is_code
        || is_among(CATEGORIES, value)
        || is_among(CHANNELS, value)
        || is_country(value)
        || is_known_site(value)
        || yes_or_no(value).is_some()
}

/// `k***n`: how shops hide a buyer's name.
pub fn is_masked(value: &str) -> bool {
    value.len() <= 32 && value.contains("**") && value.contains(char::is_alphabetic)
}

pub fn is_country(value: &str) -> bool {
    is_among(COUNTRIES, value.trim_matches(['(', ')']))
}

pub fn is_job(value: &str) -> bool {
    letter_runs(value).any(|word| is_among(JOBS, &word))
}

/// Control characters are a few in a hundred of compressed or random bytes, and all but absent from text.
pub fn is_binary(bytes: &[u8]) -> bool {
    // The escape of terminal colours and the separators of records are left out.
    let is_control = |byte: u8| byte < b'\t' || (0x0e..0x1b).contains(&byte);
    // A fold has no early exit, and so runs on whole vectors.
    if !bytes
        .iter()
        .fold(false, |found, &byte| found | is_control(byte))
    {
        return false;
    }
    let controls = bytes.iter().filter(|&&byte| is_control(byte)).count();
    controls > 2 && controls * 50 > bytes.len()
}

pub fn whole_number(value: &str) -> Option<f64> {
    value
        .parse()
        .ok()
        .filter(|number: &f64| number.fract() == 0.0)
}

pub fn yes_or_no(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "buyer" | "confirmed-buyer" | "是" | "да" | "はい" | "예" | "wahr" | "vrai" | "tak" => {
            Some(true)
        }
        "nothing" | "not-yet" | "unconfirmed-buyer" | "否" | "нет" | "いいえ" | "falsch"
        | "faux" | "nie" => Some(false),
        "true" | "yes" | "y" | "1" | "1.0" | "oui" | "ja" | "sí" | "sim" => Some(true),
        "false" | "no" | "n" | "0" | "0.0" | "non" | "nein" | "não" | "unverified"
        | "not verified" => Some(false),
        other => (other.starts_with("verified") || is_verified_badge(other)).then_some(true),
    }
}

/// From `12`, `12.0`, `1,204 contributions` or `Local Guide · 174 reviews`.
pub fn first_count(value: &str) -> Option<u32> {
    let value = value.strip_suffix(".0").unwrap_or(value);
    let number = value.trim_start_matches(|c: char| !c.is_ascii_digit());
    let digits = number
        .chars()
        .take_while(|&c| c.is_ascii_digit() || c == ',' || c == '.')
        .filter(char::is_ascii_digit);
    digits
        .collect::<String>()
        .parse()
        .ok()
        .filter(|_| value.len() < 60)
}
