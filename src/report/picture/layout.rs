//! Lays a picture out in layers, and draws it.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::{Canvas, Figure, Head, Node, Picture, text_width};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};

/// Nodes and edges together. Laying out takes more than linear time, and cannot be interrupted.
const MAX_ELEMENTS: usize = 1500;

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
        let mut graph = VisualGraph::new(Orientation::TopToBottom);
        let handles: Vec<_> = self.nodes.iter().map(|node| graph.add_node(element(node))).collect();
        for edge in &self.edges {
            let marker = match edge.head {
                Head::Arrow => "arrow",
                Head::Dot => "dot",
                Head::Double => "double",
            };
            let stroke =
                edge.stroke.map(|colour| format!(r#" stroke="{colour}" stroke-width="2""#));
            let style = format!(r#""url(#{marker})"{}"#, stroke.unwrap_or_default());
            let arrow = Arrow::simple_with_properties(&edge.label, style);
            graph.add_edge(arrow, handles[edge.from], handles[edge.to]);
        }
        let mut canvas = Canvas::default();
        if !handles.is_empty() {
            graph.do_it(false, false, false, &mut canvas);
        }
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

fn element(Node { lines, round, fill }: &Node) -> Element {
    let text = lines.join("\n");
    let width = lines.iter().map(|line| text_width(line)).fold(0.0, f64::max);
    let height = lines.len() as f64 * Canvas::LINE_HEIGHT;
    let (shape, size) = match round {
        true => {
            (ShapeKind::new_circle(&text), Point::new(width * 1.15 + 20.0, height * 1.2 + 14.0))
        }
        false => (ShapeKind::new_box(&text), Point::new(width + 16.0, height + 14.0)),
    };
    let style = format!(r#"fill="{fill}""#);
    Element::create_with_properties(
        shape,
        StyleAttr::simple(),
        Orientation::LeftToRight,
        size,
        style,
    )
}

fn pair(point: Point) -> (f64, f64) {
    (point.x, point.y)
}

/// The properties of a node are its style, and those of an arrow its head and then its style.
impl RenderBackend for Canvas {
    fn draw_rect(
        &mut self,
        corner: Point,
        size: Point,
        _: &StyleAttr,
        style: Option<String>,
        _: Option<ClipHandle>,
    ) {
        self.rectangle(pair(corner.add(size.scale(0.5))), pair(size), &style.unwrap_or_default());
    }

    fn draw_line(&mut self, start: Point, stop: Point, _: &StyleAttr, _: Option<String>) {
        self.path([('M', pair(start)), ('L', pair(stop))], "");
    }

    fn draw_circle(&mut self, centre: Point, size: Point, _: &StyleAttr, style: Option<String>) {
        self.ellipse(pair(centre), pair(size), &style.unwrap_or_default());
    }

    fn draw_text(&mut self, centre: Point, text: &str, _: &StyleAttr) {
        let top = centre.y - (text.lines().count() as f64 - 1.0) * Self::LINE_HEIGHT / 2.0;
        for (at, line) in text.lines().enumerate() {
            self.text((centre.x, top + at as f64 * Self::LINE_HEIGHT), line, "");
        }
    }

    /// The first pair is the start and its control point; each later one has them the other way.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        (reversed, _): (bool, bool),
        _: &StyleAttr,
        head: Option<String>,
        _: &str,
    ) {
        let points = path.iter().enumerate().flat_map(|(at, &(a, b))| {
            let (first, second) = [('M', 'C'), (' ', ' '), ('S', ' ')][at.min(2)];
            [(first, pair(a)), (second, pair(b))]
        });
        let (end, head) = (if reversed { "start" } else { "end" }, head.unwrap_or_default());
        self.path(points, &format!("marker-{end}={head}"));
    }

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
