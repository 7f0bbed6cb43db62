//! A message sequence chart of one run to pass, for each test.
//!
//! The component is the instance in the middle, with a box for each event. The purpose's actions
//! are bold, and coordination messages are dashed.

use crate::report::picture::{Canvas, text_width};
use crate::report::printable;
use crate::unfold::{Action, Moment, Test};

const ROW: f64 = 32.0;
const MIN_GAP: f64 = 150.0;
const BOX_HEIGHT: f64 = 22.0;
const ARROW: &str = r#"marker-end="url(#arrow)""#;
const COMPONENT: &str = "component";

/// The charts, one below the other.
pub(crate) fn chart(tests: &[Test]) -> String {
    let mut canvas = Canvas::default();
    tests.iter().fold(0.0, |top, test| draw(&mut canvas, test, top) + 2.0 * ROW);
    canvas.finish()
}

fn label(canvas: &mut Canvas, centre: (f64, f64), text: &str, style: &str) {
    let text = printable(text);
    canvas.rectangle(centre, (text_width(&text) + 16.0, BOX_HEIGHT), style);
    canvas.text(centre, &text, "");
}

/// Draws the chart of one test from the height `top` down, and returns the height of its end.
fn draw(canvas: &mut Canvas, test: &Test, top: f64) -> f64 {
    let busy: Vec<_> =
        (0..test.testers.len()).filter(|&at| !test.testers[at].steps.is_empty()).collect();
    let heading = |at: usize| match &test.testers[at] {
        tester if tester.name == tester.pco => tester.name.to_string(),
        tester => format!("{} at {}", tester.name, tester.pco),
    };
    let words = test.story.iter().map(|moment| match moment {
        Moment::Event(binding) => binding.clone(),
        Moment::Step(id) => test.describe(test.step(*id)),
    });
    let widths =
        words.chain(busy.iter().map(|&at| heading(at))).map(|text| text_width(&printable(&text)));
    let gap = widths.fold(MIN_GAP, |gap, width| gap.max(width + 30.0));
    let left = busy.len().div_ceil(2);
    let middle = left as f64 * gap;
    let x = |tester: usize| {
        let column = busy.partition_point(|&other| other < tester);
        (column + usize::from(column >= left)) as f64 * gap
    };

    let (head, foot) = (top + ROW, top + (test.story.len() as f64 + 2.2) * ROW);
    let title = printable(&test.name);
    canvas.text((middle, top), &format!("msc {title}"), r#"font-weight="bold""#);
    for (x, name) in busy.iter().map(|&at| (x(at), heading(at))).chain([(middle, COMPONENT.into())])
    {
        canvas.path([('M', (x, head)), ('L', (x, foot))], r##"stroke="#888""##);
        label(
            canvas,
            (x, head),
            &name,
            if x == middle { r##"fill="#e6e6e6""## } else { r##"fill="#e3efff""## },
        );
    }
    canvas.rectangle((middle, foot), (60.0, 6.0), r##"fill="#333""##);
    busy.iter().for_each(|&at| label(canvas, (x(at), foot), "pass", r##"fill="#dcf5dc" rx="11""##));

    for (row, moment) in test.story.iter().enumerate() {
        let y = head + (row as f64 + 1.2) * ROW;
        let (tester, step) = match moment {
            Moment::Event(binding) => {
                label(canvas, (middle, y - 4.0), binding, r##"fill="#fff""##);
                continue;
            }
            Moment::Step(id) => (id.tester, test.step(*id)),
        };
        let own = x(tester);
        let beside = |other: f64| (own + (other - own).signum() * gap / 2.0, y - 9.0);
        let (message, from, to) = match &step.action {
            Action::Send(message) => (message, own, middle),
            Action::Receive(message) => (message, middle, own),
            Action::Signal { number, to } => {
                let style = format!(r##"stroke="#a04000" stroke-dasharray="6 4" {ARROW}"##);
                canvas.path([('M', (own, y)), ('L', (x(*to), y))], &style);
                canvas.text(beside(x(*to)), &format!("signal {number}"), r##"fill="#a04000""##);
                continue;
            }
            Action::Quiet(_) => {
                label(
                    canvas,
                    (own, y - 4.0),
                    &test.describe(step),
                    r##"stroke="#0b57d0" fill="#fff""##,
                );
                continue;
            }
            Action::Await { number, .. } => {
                let style = r##"stroke="#a04000" fill="#fff""##;
                label(canvas, (own, y - 4.0), &format!("await {number}"), style);
                continue;
            }
        };
        let (line, font) = match step.purpose {
            true => {
                (r##"stroke="#0b57d0" stroke-width="2""##, r##"fill="#0b57d0" font-weight="bold""##)
            }
            false => ("", ""),
        };
        canvas.path([('M', (from, y)), ('L', (to, y))], &format!("{line} {ARROW}"));
        canvas.text(beside(middle), &printable(&message.to_string()), font);
    }
    foot
}
