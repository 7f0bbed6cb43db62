//! An SVG document that grows to hold what is drawn on it. Text is always escaped.

use std::fmt::Write;

use crate::formats::Escaped;

const FONT_SIZE: f64 = 13.0;
const MARGIN: f64 = 12.0;

/// The heads of arrows, which a line names as in `marker-end="url(#arrow)"`.
const MARKERS: &str = r##"<defs>
<marker id="arrow" viewBox="0 0 10 8" refX="10" refY="4" markerWidth="10" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 4L0 8z" fill="#333"/></marker>
<marker id="double" viewBox="0 0 18 8" refX="18" refY="4" markerWidth="18" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 4L0 8zM8 0L18 4L8 8z" fill="#333"/></marker>
<marker id="dot" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse" orient="auto"><circle cx="5" cy="5" r="4" fill="#fff" stroke="#333"/></marker>
</defs>"##;

pub(super) type Point = (f64, f64);

/// A generous guess, since the font is the viewer's.
pub(crate) fn text_width(text: &str) -> f64 {
    let ems = |c: char| match c {
        ' ' | '\u{a0}' | ',' | '.' | ':' | ';' | '\'' | 'i' | 'j' | 'l' | 'I' => 0.34,
        '(' | ')' | '[' | ']' | '!' | '-' | 'f' | 'r' | 't' => 0.42,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
        '+' | '−' | '=' | '<' | '>' | '#' | '^' | '~' | '&' => 0.84,
        'a'..='z' | '!'..='?' | '`' | '_' | '{' | '}' => 0.64,
        _ if c.is_ascii() => 0.75,
        _ => 1.0,
    };
    text.chars().map(ems).sum::<f64>() * FONT_SIZE
}

/// `style` is always attributes of our own, and never users' text.
#[derive(Default)]
pub(crate) struct Canvas {
    shapes: String,
    /// Above all shapes.
    texts: String,
    /// The least and the greatest corner.
    bounds: Option<(Point, Point)>,
}

impl Canvas {
    pub const LINE_HEIGHT: f64 = 16.0;

    fn cover(&mut self, (x, y): Point, (width, height): Point) {
        let (low, high) =
            ((x - width / 2.0, y - height / 2.0), (x + width / 2.0, y + height / 2.0));
        let (least, most) = self.bounds.get_or_insert((low, high));
        *least = (least.0.min(low.0), least.1.min(low.1));
        *most = (most.0.max(high.0), most.1.max(high.1));
    }

    /// Every shape and text is placed by its centre.
    pub fn rectangle(&mut self, centre: Point, size @ (width, height): Point, style: &str) {
        self.cover(centre, size);
        let (x, y) = (centre.0 - width / 2.0, centre.1 - height / 2.0);
        _ = writeln!(
            self.shapes,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {style}/>"#
        );
    }

    pub fn ellipse(&mut self, centre @ (x, y): Point, size: Point, style: &str) {
        self.cover(centre, size);
        let (rx, ry) = (size.0 / 2.0, size.1 / 2.0);
        _ = writeln!(
            self.shapes,
            r#"<ellipse cx="{x:.1}" cy="{y:.1}" rx="{rx:.1}" ry="{ry:.1}" {style}/>"#
        );
    }

    /// Each point comes after the letter of its command, or after a space if it goes on with one.
    pub fn path(&mut self, points: impl IntoIterator<Item = (char, Point)>, style: &str) {
        let mut data = String::new();
        for (command, point @ (x, y)) in points {
            self.cover(point, (0.0, 0.0));
            _ = write!(data, "{command}{x:.1} {y:.1}");
        }
        _ = writeln!(self.shapes, r#"<path d="{data}" {style}/>"#);
    }

    pub fn text(&mut self, centre: Point, text: &str, style: &str) {
        self.cover(centre, (text_width(text), Self::LINE_HEIGHT));
        self.write(centre, text, style);
    }

    /// Text that is placed by the middle of its left side.
    pub(super) fn text_from(&mut self, (x, y): Point, text: &str) {
        self.cover((x + text_width(text), y), (0.0, 0.0));
        self.write((x, y), text, r#"text-anchor="start""#);
    }

    fn write(&mut self, (x, y): Point, text: &str, style: &str) {
        self.cover((x, y), (0.0, Self::LINE_HEIGHT));
        let y = y + FONT_SIZE * 0.35;
        _ = writeln!(self.texts, r#"<text x="{x:.1}" y="{y:.1}" {style}>{}</text>"#, Escaped(text));
    }

    /// Writes a line above all that is drawn so far.
    pub fn caption(&mut self, text: &str) {
        let (least, most) = self.bounds.unwrap_or_default();
        self.text((least.0.midpoint(most.0), least.1 - 2.0 * Self::LINE_HEIGHT), text, "");
    }

    pub fn finish(self) -> String {
        let (least, most) = self.bounds.unwrap_or_default();
        let (x, y) = ((least.0 - MARGIN).floor(), (least.1 - MARGIN).floor());
        let (width, height) = ((most.0 + MARGIN - x).ceil(), (most.1 + MARGIN - y).ceil());
        let Self { shapes, texts, .. } = self;
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">
{MARKERS}
<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="#fff"/>
<g fill="none" stroke="#333" stroke-width="1.2">
{shapes}</g>
<g font-family="sans-serif" font-size="{FONT_SIZE}" text-anchor="middle">
{texts}</g>
</svg>
"##
        )
    }
}
