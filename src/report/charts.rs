//! A chart as inline SVG. Colours and fonts come from the style sheet.
//!
//! The shapes stretch to any width, and the labels are placed by percentage, so that they keep their
//! size on a phone. Only numbers and our own words may go in: nothing here is escaped.

use std::ops::Range;

/// Shapes are drawn on a square of this side.
const SIDE: f32 = 1000.0;

/// Places on it run from 0 to 1, from the bottom left.
#[derive(Default)]
pub struct Chart {
    shapes: String,
    labels: String,
}

impl Chart {
    pub fn line(&mut self, class: &str, points: &[[f32; 2]]) {
        let place = |[x, y]: &[f32; 2]| format!("{:.1},{:.1}", x * SIDE, (1.0 - y) * SIDE);
        let points: Vec<String> = points.iter().map(place).collect();
        self.shapes += &format!(
            r#"<polyline class="{class}" points="{}"/>"#,
            points.join(" ")
        );
    }

    pub fn bar(&mut self, class: &str, across: Range<f32>, top: f32) {
        if top > 0.0 {
            self.shapes += &format!(
                r#"<rect class="{class}" x="{:.1}" y="{:.0}" width="{:.1}" height="{:.0}"/>"#,
                across.start * SIDE,
                (1.0 - top) * SIDE,
                (across.end - across.start) * SIDE,
                top * SIDE
            );
        }
    }

    /// Three horizontal rules, each with the label of its height.
    pub fn levels(&mut self, label: impl Fn(f32) -> String) {
        for y in [0.0, 0.5, 1.0] {
            self.line("grid", &[[0.0, y], [1.0, y]]);
            self.labels += &format!(
                r#"<text x="-6" y="{}%" dy="4" text-anchor="end">{}</text>"#,
                (1.0 - y) * 100.0,
                label(y)
            );
        }
    }

    /// A label under the chart.
    pub fn tick(&mut self, x: f32, label: &str) {
        self.line("tick", &[[x, 0.0], [x, -0.03]]);
        self.labels += &format!(
            r#"<text x="{:.1}%" y="100%" dy="18" text-anchor="middle">{label}</text>"#,
            x * 100.0
        );
    }

    pub fn svg(self, title: &str) -> String {
        let Self { shapes, labels } = self;
        format!(
            r#"<svg class="chart" role="img" aria-label="{title}"><svg viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none">{shapes}</svg>{labels}</svg>"#
        )
    }
}

/// The next round number whose half is whole.
pub fn ceiling(value: f32) -> f32 {
    let unit = 10f32.powf(value.max(1.0).log10().floor());
    [1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0]
        .map(|step| (step * unit * 10.0).round() / 10.0)
        .into_iter()
        .find(|&top| top >= value && (top / 2.0).fract() == 0.0)
        .unwrap_or(10.0 * unit)
}
