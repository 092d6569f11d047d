//! The report's charts, as inline SVG. Colours and fonts come from its style sheet.

use std::collections::BTreeMap;

use crate::store::{Period, Totals};

const MAX_BARS: i32 = 72;

/// A plot area with a margin for its labels. Places on it run from 0 to 1, from the bottom left.
struct Chart {
    width: f32,
    height: f32,
    svg: String,
}

impl Chart {
    const LEFT: f32 = 46.0;
    const TOP: f32 = 22.0;
    const BOTTOM: f32 = 38.0;
    const RIGHT: f32 = 22.0;

    fn new(width: f32, height: f32, title: &str) -> Self {
        Self {
            width,
            height,
            svg: format!(r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="{title}">"#),
        }
    }

    fn place(&self, x: f32, y: f32) -> (f32, f32) {
        let (across, up) = (
            self.width - Self::LEFT - Self::RIGHT,
            self.height - Self::TOP - Self::BOTTOM,
        );
        (Self::LEFT + x * across, Self::TOP + (1.0 - y) * up)
    }

    fn line(&mut self, class: &str, points: impl IntoIterator<Item = [f32; 2]>) {
        let points = points
            .into_iter()
            .map(|[x, y]| self.place(x, y))
            .map(|(x, y)| format!("{x:.1},{y:.1}"));
        self.svg += &format!(
            r#"<polyline class="{class}" points="{}"/>"#,
            points.collect::<Vec<_>>().join(" ")
        );
    }

    fn bar(&mut self, class: &str, [left, right]: [f32; 2], top: f32) {
        let ((x, y), (end, floor)) = (self.place(left, top), self.place(right, 0.0));
        self.svg += &format!(
            r#"<rect class="{class}" x="{x:.1}" y="{y:.1}" width="{:.1}" height="{:.1}"/>"#,
            end - x,
            floor - y
        );
    }

    fn text(&mut self, [x, y]: [f32; 2], [right, down]: [f32; 2], anchor: &str, text: &str) {
        let (x, y) = self.place(x, y);
        self.svg += &format!(
            r#"<text x="{:.1}" y="{:.1}" text-anchor="{anchor}">{text}</text>"#,
            x + right,
            y + down
        );
    }

    fn levels(&mut self, label: impl Fn(f32) -> String) {
        for y in [0.0, 0.5, 1.0] {
            self.line("grid", [[0.0, y], [1.0, y]]);
            self.text([0.0, y], [-6.0, 4.0], "end", &label(y));
        }
    }

    fn foot(mut self, ticks: impl IntoIterator<Item = (f32, String)>, caption: &str) -> String {
        ticks
            .into_iter()
            .for_each(|(x, label)| self.text([x, 0.0], [0.0, 16.0], "middle", &label));
        self.text([0.5, 0.0], [0.0, 33.0], "middle", caption);
        self.svg + "</svg>"
    }
}

fn percent(share: f32) -> String {
    format!("{:.0}%", share * 100.0)
}

/// The next round number whose half is whole.
fn ceiling(value: f32) -> f32 {
    let unit = 10f32.powf(value.max(1.0).log10().floor());
    [1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0]
        .map(|step| step * unit)
        .into_iter()
        .find(|&top| top >= value && (top / 2.0).fract() == 0.0)
        .unwrap_or(10.0 * unit)
}

/// Reviews and flags over time. `None` if no review has a date.
pub fn timeline(months: &[Period]) -> Option<String> {
    let number = |month: &str| {
        Some(month.get(..4)?.parse::<i32>().ok()? * 12 + month.get(5..)?.parse::<i32>().ok()? - 1)
    };
    let dated: BTreeMap<i32, Totals> = months
        .iter()
        .filter_map(|period| Some((number(period.month.as_ref()?)?, period.totals)))
        .collect();
    let (&first, &last) = dated.keys().next().zip(dated.keys().next_back())?;
    let (span, unit) = [(1, "month"), (3, "quarter")]
        .into_iter()
        .find(|(span, _)| (last - first) / span < MAX_BARS)
        .unwrap_or((12, "year"));
    let bars: Vec<(i32, Totals)> = (first / span..=last / span)
        .map(|n| {
            (
                n * span,
                dated.range(n * span..(n + 1) * span).map(|m| *m.1).sum(),
            )
        })
        .collect();
    let top = ceiling(bars.iter().map(|bar| bar.1.reviews).max()? as f32);
    let (mut chart, width) = (
        Chart::new(880.0, 240.0, "Reviews and flags over time"),
        1.0 / bars.len().max(6) as f32,
    );
    chart.levels(|y| {
        if top >= 10_000.0 && y > 0.0 {
            format!("{}k", y * top / 1000.0)
        } else {
            (y * top).to_string()
        }
    });
    for (at, (_, totals)) in bars.iter().enumerate() {
        let stack = [
            ("all", totals.reviews),
            ("suspicious", totals.likely_fake + totals.suspicious),
            ("likely_fake", totals.likely_fake),
        ];
        stack.into_iter().for_each(|(class, count)| {
            chart.bar(
                class,
                [0.1, 0.9].map(|edge| (at as f32 + edge) * width),
                count as f32 / top,
            )
        });
    }
    let label = |month: i32| {
        if span == 12 {
            (month / 12).to_string()
        } else {
            format!("{}-{:02}", month / 12, month % 12 + 1)
        }
    };
    let ticks = bars
        .iter()
        .enumerate()
        .step_by(bars.len().div_ceil(8))
        .map(|(at, bar)| ((at as f32 + 0.5) * width, label(bar.0)));
    Some(chart.foot(ticks, &format!("reviews by the {unit} of posting")))
}

pub fn roc(curve: &[[f32; 2]]) -> String {
    let mut chart = Chart::new(420.0, 280.0, "ROC curve");
    chart.levels(percent);
    chart.line("chance", [[0.0, 0.0], [1.0, 1.0]]);
    chart.line("curve", curve.iter().copied());
    chart.text([0.0, 1.0], [0.0, -9.0], "start", "fakes caught");
    chart.foot(
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|x| (x, percent(x))),
        "genuine reviews accused",
    )
}

/// The scores of fake spies, genuine spies and unlabelled reviews, each as shares of its own group.
pub fn histogram(groups: &[Vec<u32>; 3], thresholds: [f32; 2]) -> String {
    let shares = groups.each_ref().map(|counts| {
        let total = counts.iter().sum::<u32>().max(1) as f32;
        counts
            .iter()
            .map(|&count| count as f32 / total)
            .collect::<Vec<_>>()
    });
    let top = ceiling(100.0 * shares.iter().flatten().fold(0.0f32, |a, &b| a.max(b))) / 100.0;
    let mut chart = Chart::new(420.0, 280.0, "Scores of spies and unlabelled reviews");
    chart.levels(|y| percent(y * top));
    for (offset, (class, shares)) in ["likely_fake", "likely_genuine", "all"]
        .into_iter()
        .zip(&shares)
        .enumerate()
    {
        for (bin, share) in shares.iter().enumerate() {
            let edges = [0.0, 0.28].map(|edge| {
                (bin as f32 + 0.08 + 0.28 * offset as f32 + edge) / shares.len() as f32
            });
            chart.bar(class, edges, share / top);
        }
    }
    for ((name, down), x) in [("suspicious", 12.0), ("likely fake", -6.0)]
        .into_iter()
        .zip(thresholds)
    {
        chart.line("threshold", [[x, 0.0], [x, 1.0]]);
        chart.text([x, 1.0], [-4.0, down], "end", name);
    }
    chart.foot(
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|x| (x, x.to_string())),
        "text score",
    )
}
