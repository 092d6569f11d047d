//! Seeded, made-up hotel reviews. Fake and genuine ones lean toward different words, and overlap.

const GLUE: &str =
    "the and was were is to of for with it we our very but not this that had at my in a";
const COMMON: &str = "hotel room staff bed breakfast stay night desk lobby view pool bar shower door window city service \
    price morning evening food coffee towel area place time day guest manager trip weekend clean nice good old new large \
    quiet busy warm cold friendly helpful slow quick comfortable found asked took came left said booked arrived used";
const FAKE: &str = "luxury amazing experience husband vacation definitely recommend elegant perfect exquisite family \
    wonderful relaxing beautiful atmosphere visit absolutely stunning impeccable delightful";
const GENUINE: &str = "floor street small bathroom elevator blocks walk parking corner rate conference upgrade construction \
    fridge train station points taxi noise closet";
const ELSEWHERE: &str =
    "tent lake trail boots cabin river canoe firewood ranger meadow bunk stove lantern ridge creek";

pub struct Writer {
    rng: fastrand::Rng,
    words: [Vec<&'static str>; 5],
    count: u64,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        let words =
            [GLUE, COMMON, FAKE, GENUINE, ELSEWHERE].map(|list| list.split_whitespace().collect());
        Self {
            rng: fastrand::Rng::with_seed(seed),
            words,
            count: seed << 24,
        }
    }

    /// `shares` are the chances, in percent, of a word from the fake, the genuine and the other site's list.
    pub fn text_with(&mut self, shares: [u32; 3]) -> String {
        let mut text = String::from("The hotel");
        for _ in 0..self.rng.usize(40..110) {
            let list = match self.rng.u32(0..100) {
                roll if roll < shares[0] => 2,
                roll if roll < shares[0] + shares[1] => 3,
                roll if roll < shares.iter().sum() => 4,
                roll => usize::from(roll % 5 > 1),
            };
            text.extend([
                " ",
                self.words[list][self.rng.usize(..self.words[list].len())],
            ]);
        }
        text + "."
    }

    pub fn text(&mut self, fake: bool) -> String {
        self.text_with(if fake { [10, 4, 0] } else { [4, 10, 0] })
    }

    pub fn texts(&mut self, fake: bool, count: usize) -> Vec<String> {
        (0..count).map(|_| self.text(fake)).collect()
    }

    /// Lines for [`HEADER`], by distinct authors, spread over two years and `hotels` hotels.
    pub fn rows(&mut self, count: usize, hotels: usize) -> String {
        let mut row = |_| {
            self.count += 1;
            let (hotel, year, month, day) = (
                self.rng.usize(..hotels),
                self.rng.u32(2023..2025),
                self.rng.u32(1..13),
                self.rng.u32(1..29),
            );
            let (rating, text) = (self.rng.u32(1..6), self.text(false));
            format!(
                "Hotel {hotel},guest{},{year}-{month:02}-{day:02},{rating},{text}\n",
                self.count
            )
        };
        (0..count).map(&mut row).collect()
    }
}

pub const HEADER: &str = "hotel,author,date,rating,text\n";

pub fn csv(seed: u64, count: usize) -> String {
    HEADER.to_owned() + &Writer::new(seed).rows(count, 5.max(count / 100))
}

pub fn column(texts: &[String]) -> String {
    format!("text\n{}\n", texts.join("\n"))
}
