//! Derived tests as a TTCN-3 module: a test case for each, with a parallel test component for each
//! tester.
//!
//! Users' names go into identifiers only as their letters and digits, after a prefix, and into
//! strings only as printable ASCII or as quadruples. A tester whose steps form a chain is plain
//! sequential code; any other is a loop over flags, which follows the same rules as `run`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use hashbrown::HashSet;

use crate::unfold::{Action, Message, Step, Test, Tester};

const PRELUDE: &str = "  // How long a tester waits beyond the delays of the model, in seconds.
  modulepar float PATIENCE := 10.0;
  // One unit of the model's time, in seconds.
  modulepar float TIME_UNIT := 1.0;

  // The data of a message is its value as CPN ML.
  type record Message {
    universal charstring name,
    universal charstring data optional
  }
  type port PcoPort message { inout Message }
  type port CoordinationPort message { inout integer } with { extension \"internal\" }
  type component MainTester {}
";

/// The text of a module with these tests, which is called `Tests_` and then `name`.
pub(crate) fn ttcn3(name: &str, tests: &[Test]) -> String {
    let mut module = Module::default();
    let testers = || tests.iter().flat_map(|test| &test.testers);
    for tester in testers() {
        if !module.pcos.contains_key(&*tester.pco) {
            let port = module.identifier("pco", &tester.pco);
            module.pcos.insert(&tester.pco, port);
        }
    }
    for step in testers().flat_map(|tester| &tester.steps) {
        let own = match &step.action {
            Action::Send(message) | Action::Receive(message) => Some(message),
            Action::Signal { .. } | Action::Await { .. } | Action::Quiet(_) => None,
        };
        for message in own.into_iter().chain(&step.tolerates) {
            if !module.messages.contains_key(message) {
                let template = module.identifier("m", &message.to_string());
                module.messages.insert(message, template);
            }
        }
    }
    let name = module.identifier("Tests", name);
    module.line(0, format!("module {name} {{"));
    module.text.push_str(PRELUDE);
    module.declarations(tests.iter().map(Test::coordinations).max().unwrap_or(0));
    let cases: Vec<_> = tests.iter().map(|test| module.test(test)).collect();
    module.line(0, "\n  control {");
    cases.iter().for_each(|case| module.line(2, format!("execute({case}());")));
    module.text + "  }\n}\n"
}

/// The text as a TTCN-3 `universal charstring`: `"caf" & char(0, 0, 0, 233)`.
fn string(text: &str) -> String {
    let plain = |c: char| matches!(c, ' '..='~') && !matches!(c, '"' | '\\');
    let chars: Vec<_> = text.chars().collect();
    let parts = chars.chunk_by(|&a, &b| plain(a) && plain(b)).map(|run| match run[0] {
        first if plain(first) => format!("\"{}\"", String::from_iter(run)),
        other => {
            let [group, plane, row, cell] = u32::from(other).to_be_bytes();
            format!("char({group}, {plane}, {row}, {cell})")
        }
    });
    if text.is_empty() { "\"\"".to_owned() } else { parts.collect::<Vec<_>>().join(" & ") }
}

fn float(number: f64) -> String {
    format!("{number}{}", if number.fract() == 0.0 { ".0" } else { "" })
}

fn seconds(time: f64) -> String {
    format!("{} * TIME_UNIT", float(time))
}

/// A block that ends the tester: inconclusive if what happened is `tolerated`, and else a fail.
fn end(tolerated: bool, reason: &str) -> String {
    format!("{{ setverdict({}, \"{reason}\"); stop; }}", if tolerated { "inconc" } else { "fail" })
}

fn all(conditions: impl IntoIterator<Item = String>) -> String {
    conditions.into_iter().collect::<Vec<_>>().join(" and ")
}

#[derive(Default)]
struct Module<'a> {
    text: String,
    identifiers: HashSet<String>,
    pcos: BTreeMap<&'a str, String>,
    messages: BTreeMap<&'a Message, String>,
    /// Of the test that is being written.
    quiet_seconds: f64,
}

impl Module<'_> {
    fn line(&mut self, depth: usize, text: impl std::fmt::Display) {
        _ = writeln!(self.text, "{}{text}", "  ".repeat(depth));
    }

    fn timer(&self, latest: f64) -> String {
        let quiet = (self.quiet_seconds > 0.0).then(|| float(self.quiet_seconds));
        let terms = [(latest > 0.0).then(|| seconds(latest)), quiet, Some("PATIENCE".to_owned())];
        Vec::from_iter(terms.into_iter().flatten()).join(" + ")
    }

    /// A new identifier such as `pco_user`, made of the letters and digits of `name`. The prefix
    /// keeps it from being a keyword.
    fn identifier(&mut self, prefix: &str, name: &str) -> String {
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem = words.fold(prefix.to_owned(), |stem, word| format!("{stem}_{word}"));
        let mut identifier = stem.clone();
        let mut number = self.identifiers.len();
        while identifier == prefix || !self.identifiers.insert(identifier.clone()) {
            (identifier, number) = (format!("{stem}_{number}"), number + 1);
        }
        identifier
    }

    fn declarations(&mut self, coordinations: usize) {
        self.line(1, "type component Tester {\n    port PcoPort pco;");
        if coordinations > 0 {
            self.line(
                2,
                "// A port for each coordination message, so that none waits behind another.",
            );
            self.line(2, format!("port CoordinationPort link[1 .. {coordinations}];"));
        }
        self.line(1, "  timer guard;\n  }\n  type component Interface {");
        for port in self.pcos.clone().values() {
            self.line(2, format!("port PcoPort {port};"));
        }
        self.line(1, "}\n");
        for (message, template) in self.messages.clone() {
            let name = string(&message.name);
            let data = message.value.as_deref().map_or("omit".into(), string);
            self.line(1, format!("template Message {template} := {{ {name}, {data} }};"));
        }
    }

    /// Writes a test case and the functions of its testers, and returns the name of the case.
    fn test(&mut self, test: &Test) -> String {
        self.quiet_seconds = test.quiet_seconds();
        let functions: Vec<_> =
            test.testers.iter().map(|tester| self.tester(test, tester)).collect();
        let case = self.identifier("tc", &test.name);
        self.line(0, format!("\n  testcase {case}() runs on MainTester system Interface {{"));
        for (at, tester) in test.testers.iter().enumerate() {
            self.line(2, format!("var Tester tester{at} := Tester.create;"));
            self.line(2, format!("map(tester{at}:pco, system:{});", self.pcos[&*tester.pco]));
        }
        for (at, tester) in test.testers.iter().enumerate() {
            for step in &tester.steps {
                if let Action::Signal { number, to } = step.action {
                    self.line(
                        2,
                        format!("connect(tester{at}:link[{number}], tester{to}:link[{number}]);"),
                    );
                }
            }
        }
        for (at, function) in functions.iter().enumerate() {
            self.line(2, format!("tester{at}.start({function}());"));
        }
        self.line(2, "all component.done;\n  }");
        case
    }

    /// Writes the function of a tester, and returns its name.
    fn tester(&mut self, test: &Test, tester: &Tester) -> String {
        let function = self.identifier("f", &format!("{} {}", test.name, tester.name));
        self.line(0, format!("\n  function {function}() runs on Tester {{"));
        for (number, _) in (1..).zip(&tester.steps).filter(|(_, step)| step.window.since.is_some())
        {
            self.line(2, format!("timer early{number};"));
        }
        if tester.is_chain() {
            self.chain(&tester.steps)
        } else {
            self.partial_order(&tester.steps)
        }
        self.line(2, "setverdict(pass);\n  }");
        function
    }

    /// The statements of a step that needs no waiting.
    fn act(&self, steps: &[Step], at: usize) -> String {
        let started = (1..).zip(steps).filter(|(_, step)| step.window.since == Some(at));
        let timers = started.map(|(number, step)| {
            format!("early{number}.start({}); ", seconds(step.window.earliest))
        });
        match &steps[at].action {
            Action::Send(message) => {
                format!("{}pco.send({}); ", String::from_iter(timers), self.messages[message])
            }
            Action::Signal { number, .. } => {
                format!(
                    "if (link[{number}].checkstate(\"Connected\")) {{ link[{number}].send({number}); }} "
                )
            }
            Action::Receive(_) | Action::Await { .. } | Action::Quiet(_) => String::new(),
        }
    }

    /// The branch of an `alt` for a step that is awaited, which goes on with `then`.
    fn arrival(&self, step: &Step, number: usize, then: &str) -> String {
        let early = step
            .window
            .since
            .map(|_| format!("if (early{number}.running) {} ", end(false, "too early")));
        let event = match &step.action {
            Action::Send(message) | Action::Receive(message) => {
                format!("pco.receive({})", self.messages[message])
            }
            Action::Signal { number, .. } | Action::Await { number, .. } => {
                format!("link[{number}].receive")
            }
            Action::Quiet(_) => "guard.timeout".to_owned(),
        };
        format!("{event} {{ {}{then}}}", early.unwrap_or_default())
    }

    fn chain(&mut self, steps: &[Step]) {
        for (at, step) in steps.iter().enumerate() {
            if !step.waits() {
                self.line(2, self.act(steps, at).trim_end());
                continue;
            }
            let timer = step.quiet_seconds().map_or_else(|| self.timer(step.window.latest), float);
            self.line(2, format!("guard.start({timer});\n    alt {{"));
            self.line(3, format!("[] {}", self.arrival(step, at + 1, "guard.stop; ")));
            for message in &step.tolerates {
                self.line(
                    3,
                    format!(
                        "[] pco.receive({}) {}",
                        self.messages[message],
                        end(true, "other output")
                    ),
                );
            }
            self.line(3, format!("[] pco.receive {}", end(false, "wrong output")));
            if step.quiet_seconds().is_none() {
                self.line(
                    3,
                    format!("[] guard.timeout {}", end(step.tolerates_silence, "silence")),
                );
            }
            self.line(2, "}");
        }
    }

    fn partial_order(&mut self, steps: &[Step]) {
        let count = steps.len();
        let numbered = || (1_usize..).zip(steps);
        let waiting = || numbered().filter(|(_, step)| step.waits());
        let flags = |name: &str, steps: &[usize]| {
            Vec::from_iter(steps.iter().map(|at| format!("{name}[{}]", at + 1)))
        };
        self.line(
            2,
            "// An output first arrives, and its step is finished once those before it are.",
        );
        self.line(
            2,
            format!(
                "var boolean arrived[1 .. {count}], finished[1 .. {count}], awaited[1 .. {count}];"
            ),
        );
        self.line(2, format!("var integer left := {count};"));
        self.line(2, format!("for (var integer i := 1; i <= {count}; i := i + 1) {{"));
        self.line(3, "arrived[i] := false; finished[i] := false;\n    }\n    while (left > 0) {");
        for (number, step) in numbered() {
            let due = step.waits().then(|| format!("arrived[{number}]"));
            let due = all([format!("not finished[{number}]")]
                .into_iter()
                .chain(due)
                .chain(flags("finished", &step.after)));
            let done = format!(
                "arrived[{number}] := true; finished[{number}] := true; left := left - 1; continue;"
            );
            self.line(
                3,
                format!("if ({due}) {{\n        {}{done}\n      }}", self.act(steps, number - 1)),
            );
        }
        self.line(3, format!("var float wait := {};", self.timer(0.0)));
        for (number, step) in waiting() {
            let causes = match step.action {
                Action::Receive(_) => flags("arrived", &step.arrives_after),
                _ => flags("finished", &step.after),
            };
            self.line(
                3,
                format!(
                    "awaited[{number}] := {};",
                    all([format!("not arrived[{number}]")].into_iter().chain(causes))
                ),
            );
            if step.window.latest > 0.0 {
                let timer = self.timer(step.window.latest);
                self.line(
                    3,
                    format!("if (awaited[{number}] and wait < {timer}) {{ wait := {timer}; }}"),
                );
            }
        }
        for (number, seconds) in numbered().filter_map(|(at, it)| Some((at, it.quiet_seconds()?))) {
            self.line(3, format!("if (awaited[{number}]) {{ wait := {}; }}", float(seconds)));
        }
        self.line(3, "guard.start(wait);\n      alt {");
        for (number, step) in waiting() {
            let then = format!("arrived[{number}] := true; guard.stop; ");
            self.line(4, format!("[awaited[{number}]] {}", self.arrival(step, number, &then)));
        }
        let unless = |strict: &dyn Fn(&Step) -> bool| {
            all(waiting()
                .filter(|(_, step)| strict(step))
                .map(|(number, _)| format!("not awaited[{number}]")))
        };
        for message in steps.iter().flat_map(|step| &step.tolerates).collect::<BTreeSet<_>>() {
            let guard = unless(&|step| !step.tolerates.contains(message));
            let template = &self.messages[message];
            self.line(
                4,
                format!("[{guard}] pco.receive({template}) {}", end(true, "other output")),
            );
        }
        self.line(4, format!("[] pco.receive {}", end(false, "wrong output")));
        if waiting().any(|(_, step)| step.tolerates_silence) {
            self.line(
                4,
                format!(
                    "[{}] guard.timeout {}",
                    unless(&|step| !step.tolerates_silence),
                    end(true, "silence")
                ),
            );
        }
        self.line(4, format!("[] guard.timeout {}\n      }}\n    }}", end(false, "silence")));
    }
}
