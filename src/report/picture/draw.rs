//! Draws a picture as SVG.

use super::canvas::Point;
use super::layout::{Layout, Link, Outline, Route, Size, Stroke};
use super::{Canvas, Edge, Figure, Head, Picture, Shape, Vertex, text_width};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};

/// The most nodes and edges, together, of an SVG. A larger picture cannot be read. One of this size
/// is drawn so fast that no limit is checked, so a run that a limit has stopped still gets it.
const MAX_ELEMENTS: usize = 1500;

/// The room between a box and its text.
const PADDING: f64 = 7.0;
/// How much wider bold text is.
const BOLD: f64 = 1.15;

impl Picture {
    pub fn svg(&self) -> Result<String> {
        Ok(self.draw()?.finish())
    }

    fn draw(&self) -> Result<Canvas> {
        let elements = self.nodes.len() + self.edges.len();
        if elements > MAX_ELEMENTS {
            let text = format!(
                "the picture has {elements} nodes and arcs, and SVG is drawn for {MAX_ELEMENTS}"
            );
            let error =
                Diagnostic::error(text).note("write a .dot file, and lay it out with Graphviz");
            return Err(Error::new(ErrorKind::TooLarge, error));
        }
        let outlines: Vec<_> = self.nodes.iter().map(Vertex::outline).collect();
        let layout = Layout::new(&outlines, &self.edges.iter().map(Edge::link).collect::<Vec<_>>());
        let mut canvas = Canvas::default();
        self.nodes.iter().zip(layout.nodes).for_each(|(node, at)| node.draw(at, &mut canvas));
        self.edges.iter().zip(layout.routes).for_each(|(edge, at)| edge.draw(at, &mut canvas));
        Ok(canvas)
    }
}

impl Figure {
    /// With the caption in the picture.
    pub fn svg(&self) -> Result<String> {
        let mut canvas = self.picture.draw()?;
        canvas.caption(&self.caption);
        Ok(canvas.finish())
    }
}

fn text_size<'a>(lines: impl Iterator<Item = &'a str>) -> Size {
    lines.fold((0.0, 0.0), |(width, height), line| {
        (text_width(line).max(width), height + Canvas::LINE_HEIGHT)
    })
}

/// The middle of each line of a text of this height.
fn baselines(middle: f64, height: f64) -> impl Iterator<Item = f64> {
    (0..).map(move |at| middle - height / 2.0 + (f64::from(at) + 0.5) * Canvas::LINE_HEIGHT)
}

impl Vertex {
    fn text_size(&self) -> Size {
        let (width, height) = text_size(self.lines.iter().map(String::as_str));
        (self.lines.first().map_or(0.0, |name| text_width(name) * BOLD).max(width), height)
    }

    fn outline(&self) -> Outline {
        let (width, height) = self.text_size();
        let round = self.shape == Shape::Ellipse;
        let size = match round {
            true => ((width * 1.3 + 2.0 * PADDING).max(34.0), height * 1.3 + 2.0 * PADDING),
            false => (width + 2.0 * PADDING, height + 2.0 * PADDING),
        };
        Outline { size, round, start: self.start }
    }

    fn draw(&self, (centre, size): (Point, Size), canvas: &mut Canvas) {
        let fill = format!(r#"fill="{}""#, self.fill);
        match self.shape {
            Shape::Ellipse => canvas.ellipse(centre, size, &fill),
            Shape::Box => canvas.rectangle(centre, size, &fill),
            Shape::Card => canvas.rectangle(centre, size, &format!(r#"{fill} rx="6""#)),
        }
        let (width, height) = self.text_size();
        for (at, (line, y)) in self.lines.iter().zip(baselines(centre.1, height)).enumerate() {
            match (at, self.shape) {
                (0, _) => canvas.text((centre.0, y), line, r#"font-weight="bold""#),
                (_, Shape::Card) => canvas.text_from((centre.0 - width / 2.0, y), line),
                _ => canvas.text((centre.0, y), line, ""),
            }
        }
    }
}

impl Edge {
    fn link(&self) -> Link {
        let label = (!self.label.is_empty()).then(|| text_size(self.label.lines()));
        Link { from: self.from, to: self.to, label }
    }

    fn draw(&self, Route { start, strokes, label }: Route, canvas: &mut Canvas) {
        let mut points = vec![('M', start)];
        for stroke in strokes {
            match stroke {
                Stroke::Line(end) => points.push(('L', end)),
                Stroke::Curve(curve) => points.extend(['C', ' ', ' '].into_iter().zip(curve)),
            }
        }
        let marker = match self.head {
            Head::Arrow => "arrow",
            Head::Dot => "dot",
            Head::Double => "double",
        };
        let stroke = self.stroke.map(|colour| format!(r#" stroke="{colour}" stroke-width="2""#));
        canvas
            .path(points, &format!(r#"marker-end="url(#{marker})"{}"#, stroke.unwrap_or_default()));
        if let Some((x, y)) = label {
            let (width, height) = text_size(self.label.lines());
            for (line, y) in self.label.lines().zip(baselines(y, height)) {
                canvas.text_from((x - width / 2.0, y), line);
            }
        }
    }
}
