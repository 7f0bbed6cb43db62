//! The steps of a suite that are calls, and the values of the model that it was made with.

use serde_json::{Map, Value as Json};

use super::{Builder, Meaning, Named};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::net::{Call, Net, TransitionId};
use crate::setting::{Sentence, Setting};

impl Builder<'_> {
    /// Finds the transitions that have this call, and writes its arguments as the model does.
    pub(super) fn named_by_call(&self, call: &Call) -> Named {
        let net = self.net;
        let has_name = |id: &TransitionId| {
            net.transition(*id).call.as_ref().is_some_and(|it| it.name == call.name)
        };
        let meanings: Vec<_> =
            net.transition_ids().filter(has_name).map(|id| meaning(net, id, &call.args)).collect();
        let args = meanings.iter().flatten().next().map_or_else(
            || call.args.clone(),
            |meaning| {
                let variables = &net.transition(meaning.transition).variables;
                let values = meaning.values.iter().map(|(slot, value)| (&variables[*slot], value));
                values
                    .map(|(variable, value)| {
                        (variable.name.to_string(), variable.colours.json(value))
                    })
                    .collect()
            },
        );
        let meanings = if meanings.is_empty() {
            let names = net.transitions.iter().filter_map(|it| Some(&*it.call.as_ref()?.name));
            let hint = suggestion(&call.name, names).map(|hint| format!("; {hint}"));
            Err(format!("the model has no call `{}`{}", call.name, hint.unwrap_or_default()))
        } else if meanings.iter().any(Result::is_ok) {
            Ok(meanings.into_iter().flatten().collect())
        } else {
            meanings.into_iter().collect()
        };
        let call = Call { args, ..call.clone() };
        Named {
            text: Call { result: None, ..call.clone() }.to_string(),
            meanings,
            draws: None,
            call: Some(call),
        }
    }

    /// Warns once if a test was made with other values than the model has now.
    pub(super) fn compare_values(&mut self, made_with: &Map<String, Json>, line: u64) {
        let text = |value: &Json| crate::suite::names::scalar(value).unwrap_or_default();
        let now =
            |name: &str| self.net.values.iter().rfind(|it| it.0 == name).map(|it| it.1.trim());
        let mut other =
            made_with.iter().filter(|(name, value)| now(name) != Some(text(value).trim()));
        if let Some((name, value)) = other.next().filter(|_| self.suite.warnings.is_empty()) {
            let setting =
                Setting { name: "values", value: Some(format!("{name}={}", text(value))) };
            let warning =
                Diagnostic::warning_on(Sentence::new("this test was made with `{}`", [setting]));
            self.suite.warnings.push(warning.at_line(&self.suite.file, line as usize, None));
        }
    }
}

fn meaning(net: &Net, id: TransitionId, args: &Map<String, Json>) -> Result<Meaning, String> {
    let transition = net.transition(id);
    let slots = transition.call.iter().flat_map(|call| &call.arguments);
    if let Some(other) =
        args.keys().find(|name| !slots.clone().any(|&it| *transition.variables[it].name == ***name))
    {
        return Err(format!("this call has no argument `{other}`"));
    }
    let value = |&slot: &usize| {
        let crate::ml::Variable { name, colours, .. } = &transition.variables[slot];
        let json =
            args.get(&**name).ok_or_else(|| format!("this call lacks the argument `{name}`"))?;
        let value = colours.read_json(json);
        Ok((
            slot,
            value.ok_or_else(|| {
                format!("{json} is no value of `{name}`, which is of {}", colours.name())
            })?,
        ))
    };
    Ok(Meaning { transition: id, values: slots.map(value).collect::<Result<_, String>>()? })
}
