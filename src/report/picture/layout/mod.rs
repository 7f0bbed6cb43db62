//! Lays a directed graph out in layers, after Sugiyama, Tagawa and Toda (1981).
//!
//! Each layer is a horizontal band. An edge has room of its own in each band that it crosses, runs
//! straight down there, and bends only between bands, so it never meets a node or a label.
//!
//! The layout crates take minutes on small dense graphs and cannot be stopped. Here [`ranks`] keeps
//! the edges short, and each later phase makes a limited number of passes over the result.

mod columns;
mod layers;
mod order;
mod ranks;
mod routes;
#[cfg(test)]
mod tests;

use super::canvas::Point;

/// A width and a height.
pub(super) type Size = (f64, f64);

pub(super) struct Outline {
    pub size: Size,
    /// True for an ellipse, and false for a rectangle.
    pub round: bool,
    /// Whether the flow starts here, so that it belongs at the top.
    pub start: bool,
}

pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    pub label: Option<Size>,
}

/// A part of a route, which starts where the part before it ends.
#[derive(Clone, Copy)]
pub(super) enum Stroke {
    Line(Point),
    /// A cubic Bézier curve: two control points, and the end.
    Curve([Point; 3]),
}

/// The way of a link from its source to its target.
pub(super) struct Route {
    pub start: Point,
    pub strokes: Vec<Stroke>,
    /// The centre of its label.
    pub label: Option<Point>,
}

pub(super) struct Layout {
    /// The centre and the size of each node, which grows if its edges need more room.
    pub nodes: Vec<(Point, Size)>,
    pub routes: Vec<Route>,
}

impl Layout {
    pub fn new(nodes: &[Outline], links: &[Link]) -> Self {
        let mut layers = layers::Layers::new(nodes, links, &ranks::assign(nodes, links));
        order::untangle(&mut layers);
        routes::trace(nodes, links, &layers, &columns::assign(&layers))
    }
}
