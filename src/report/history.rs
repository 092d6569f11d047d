//! Reviews by the day of posting: their chart, and their figures for any stretch of time.

use std::ops::RangeInclusive;

use askama::Template;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use super::charts::{Chart, ceiling};
use super::words;
use crate::store::DayRow;

/// An earlier date, such as the first day of 1970, stands in for an unknown one.
const FIRST_PLAUSIBLE: Date = date(1995, 1, 1);
/// With more, a bar is under two pixels wide on a phone.
const MAX_BARS: usize = 150;
/// Days are worth thinner bars: the longest incident fits, with the weeks around it.
const MAX_DAILY_BARS: usize = 200;
/// Fewer bars leave the right of the chart empty, and do not grow wide.
const MIN_BARS: usize = 12;
/// As many labels as fit side by side on a phone.
const MAX_TICKS: usize = 4;
/// Room above the highest bar, for its shading to show.
const HEADROOM: f32 = 1.1;
/// On each side of a bar, as a part of its place.
const BAR_MARGIN: f32 = 0.1;

pub type Days = RangeInclusive<Date>;

struct Day {
    /// For reviews that are dated by month alone, its first day.
    date: Date,
    is_exact: bool,
    row: DayRow,
}

pub struct History {
    /// In order.
    days: Vec<Day>,
    /// Reviews with no date, or one that cannot be true.
    undated: i64,
}

/// The figures of some days.
#[derive(Default)]
pub struct Stretch {
    pub reviews: i64,
    pub likely_fake: i64,
    pub suspicious: i64,
    pub low: i64,
    pub five_star: i64,
    rated: i64,
    stars: f64,
}

impl Stretch {
    fn add(&mut self, row: &DayRow) {
        self.reviews += row.reviews;
        self.likely_fake += row.likely_fake;
        self.suspicious += row.suspicious;
        self.low += row.low;
        self.five_star += row.five_star;
        self.rated += row.rated;
        self.stars += row.stars;
    }

    pub fn rating(&self) -> Option<f64> {
        (self.rated > 0).then(|| self.stars / self.rated as f64)
    }
}

/// What one bar stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Unit {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Unit {
    /// The first day of the bar that holds `day`.
    fn start(self, day: Date) -> Date {
        match self {
            Self::Day => day,
            Self::Week => day.saturating_sub(day.weekday().to_monday_zero_offset().days()),
            Self::Month => day.first_of_month(),
            Self::Quarter => date(day.year(), (day.month() - 1) / 3 * 3 + 1, 1),
            Self::Year => day.first_of_year(),
        }
    }

    fn starts(self, days: &Days) -> impl Iterator<Item = Date> {
        let step = match self {
            Self::Day => 1.day(),
            Self::Week => 1.week(),
            Self::Month => 1.month(),
            Self::Quarter => 3.months(),
            Self::Year => 1.year(),
        };
        let starts = self.start(*days.start()).series(step);
        starts.take_while(|start| start <= days.end())
    }

    fn max_bars(self) -> usize {
        if self == Self::Day {
            MAX_DAILY_BARS
        } else {
            MAX_BARS
        }
    }

    fn label(self, start: Date) -> String {
        let format = match self {
            Self::Day => "%-d %b",
            Self::Week => "%-d %b ’%y",
            Self::Month | Self::Quarter => "%b %Y",
            Self::Year => "%Y",
        };
        start.strftime(format).to_string()
    }
}

#[derive(Template)]
#[template(path = "timeline.html")]
pub struct Timeline {
    svg: String,
    unit: &'static str,
    is_shaded: bool,
    /// Reviews that have no date, or none as precise as the bars.
    unplaced: i64,
}

impl History {
    pub fn new(rows: Vec<DayRow>) -> Self {
        // Somewhere it is tomorrow already.
        let today = jiff::tz::Offset::UTC
            .to_datetime(jiff::Timestamp::now())
            .date();
        let plausible = FIRST_PLAUSIBLE..=today.saturating_add(1.day());
        let mut history = Self {
            days: Vec::new(),
            undated: 0,
        };
        for row in rows {
            let text = row.day.as_deref().unwrap_or_default();
            let exact = text.parse().ok();
            let date = exact.or_else(|| format!("{text}-01").parse().ok());
            match date.filter(|date| plausible.contains(date)) {
                Some(date) => history.days.push(Day {
                    date,
                    is_exact: exact.is_some(),
                    row,
                }),
                None => history.undated += row.reviews,
            }
        }
        history
    }

    /// From the first review to the last.
    pub fn extent(&self) -> Option<Days> {
        Some(self.days.first()?.date..=self.days.last()?.date)
    }

    /// From the first likely fake within `days` to the last.
    pub fn extent_of_fakes(&self, days: &Days) -> Option<Days> {
        let mut fakes = self.within(days).filter(|day| day.row.likely_fake > 0);
        let first = fakes.next()?.date;
        Some(first..=fakes.last().map_or(first, |day| day.date))
    }

    fn within(&self, days: &Days) -> impl Iterator<Item = &Day> {
        self.days.iter().filter(|day| days.contains(&day.date))
    }

    pub fn stretch(&self, days: &Days) -> Stretch {
        let mut stretch = Stretch::default();
        self.within(days).for_each(|day| stretch.add(&day.row));
        stretch
    }

    /// All of it, by week at the finest. `None` if no review has a date.
    pub fn overview(&self, shaded: &[Days]) -> Option<Timeline> {
        let mut timeline = self.timeline(&self.extent()?, Unit::Week, shaded);
        timeline.unplaced += self.undated;
        Some(timeline)
    }

    /// Some days, one bar each if there is room.
    pub fn close_up(&self, days: &Days, shaded: &[Days]) -> Timeline {
        self.timeline(days, Unit::Day, shaded)
    }

    fn unit_for(&self, days: &Days, finest: Unit) -> Unit {
        let exact = self.within(days).filter(|day| day.is_exact);
        let exact: i64 = exact.map(|day| day.row.reviews).sum();
        let is_mostly_monthly = 2 * exact < self.stretch(days).reviews;
        let finest = if is_mostly_monthly {
            Unit::Month
        } else {
            finest
        };
        [Unit::Day, Unit::Week, Unit::Month, Unit::Quarter]
            .into_iter()
            .filter(|&unit| unit >= finest)
            .find(|unit| unit.starts(days).nth(unit.max_bars()).is_none())
            .unwrap_or(Unit::Year)
    }

    fn timeline(&self, days: &Days, finest: Unit, shaded: &[Days]) -> Timeline {
        let unit = self.unit_for(days, finest);
        let starts: Vec<Date> = unit.starts(days).collect();
        let bar_of = |day: Date| starts.partition_point(|&start| start <= day).max(1) - 1;
        let mut bars: Vec<Stretch> = starts.iter().map(|_| Stretch::default()).collect();
        let mut unplaced = 0;
        for day in self.within(days) {
            if day.is_exact || unit >= Unit::Month {
                bars[bar_of(day.date)].add(&day.row);
            } else {
                unplaced += day.row.reviews;
            }
        }

        let width = 1.0 / bars.len().max(MIN_BARS) as f32;
        let mut chart = Chart::default();
        for days in shaded {
            let left = bar_of(*days.start()) as f32 * width;
            let right = (bar_of(*days.end()) + 1) as f32 * width;
            chart.bar("shade", left..right, 1.0);
        }
        draw_bars(&mut chart, &bars, width);
        let tick_every = bars.len().max(MIN_BARS).div_ceil(MAX_TICKS);
        for (at, &start) in starts.iter().enumerate().step_by(tick_every) {
            chart.tick((at as f32 + 0.5) * width, &unit.label(start));
        }
        Timeline {
            svg: chart.svg("Reviews and flags over time"),
            unit: unit.into(),
            is_shaded: !shaded.is_empty(),
            unplaced,
        }
    }
}

fn draw_bars(chart: &mut Chart, bars: &[Stretch], width: f32) {
    let highest = bars.iter().map(|bar| bar.reviews).max().unwrap_or(0);
    let top = ceiling(highest as f32 * HEADROOM);
    chart.levels(|y| match y * top {
        count @ 10_000.0.. => format!("{}k", count / 1000.0),
        count => count.to_string(),
    });
    for (at, bar) in bars.iter().enumerate() {
        let across = (at as f32 + BAR_MARGIN) * width..(at as f32 + 1.0 - BAR_MARGIN) * width;
        let flagged = bar.likely_fake + bar.suspicious;
        chart.bar("all", across.clone(), bar.reviews as f32 / top);
        chart.bar("suspicious", across.clone(), flagged as f32 / top);
        chart.bar("likely_fake", across, bar.likely_fake as f32 / top);
    }
}
