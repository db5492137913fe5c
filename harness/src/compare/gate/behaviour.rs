//! Where the settled states of two runs part.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::judge::behaviour::{State, check_for};
use crate::results::RunResult;

/// One aspect of one object that changes in one run, and not in the same way in the other.
#[derive(Debug, PartialEq)]
pub struct Divergence<'a> {
    /// The position of the state.
    stage: usize,
    at: &'a str,
    pub object: &'a str,
    pub aspect: &'a str,
    /// What the first run and the second have made of it.
    values: [Option<&'a Value>; 2],
}

/// Each aspect of an object only where it first differs, and of an object that only one run has, only that.
pub fn divergences<'a>(first: &'a RunResult, second: &'a RunResult) -> Vec<Divergence<'a>> {
    let mut found: Vec<Divergence> = Vec::new();
    for (stage, pair) in first.states.iter().flatten().zip(second.states.iter().flatten()).enumerate() {
        let (states, at) = (<[&State; 2]>::from(pair), &pair.0.at);
        let changes = states.into_iter().flat_map(|state| &state.changes);
        let keys = changes.flat_map(|(object, aspects)| aspects.keys().map(move |it| (object, it != "exists", it)));
        for (object, _, aspect) in keys.collect::<BTreeSet<_>>() {
            let values = states.map(|state| state.changes.get(object)?.get(aspect));
            let is_said =
                found.iter().any(|it| it.object == object && [aspect.as_str(), "exists"].contains(&it.aspect));
            if values[0] != values[1] && !is_said {
                found.push(Divergence { stage, at, object, aspect, values });
            }
        }
    }
    found
}

impl Divergence<'_> {
    pub fn check(&self) -> &'static str {
        check_for(self.aspect)
    }

    /// Whether this run goes the way of the second.
    pub fn shows_in(&self, run: &RunResult) -> bool {
        let value = || run.states.as_ref()?.get(self.stage)?.changes.get(self.object)?.get(self.aspect);
        value() == self.values[1]
    }
}

impl std::fmt::Display for Divergence<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { at, object, aspect, .. } = self;
        if let ("inventory", [Some(Value::Array(before)), Some(Value::Array(after))]) = (*aspect, self.values) {
            let only_in = |(verb, one, other): (&str, &Vec<Value>, &Vec<Value>)| {
                let entries = one.iter().filter(|it| !other.contains(it)).filter_map(Value::as_str).join(", ");
                (!entries.is_empty()).then(|| format!("{verb} {entries}"))
            };
            let how = [("has", after, before), ("lacks", before, after)].into_iter().filter_map(only_in).join(" and ");
            return write!(f, "at {at}, the inventory of {object} {how} on the candidate alone");
        }
        let [before, after] = self.values.map(|value| match value {
            None => "does not change".into(),
            Some(Value::Null) => "goes".into(),
            Some(Value::Bool(true)) if self.aspect == "exists" => "appears".into(),
            Some(value) => format!("becomes {value}"),
        });
        let what = if *aspect == "exists" { object.to_string() } else { format!("{aspect} of {object}") };
        write!(f, "at {at}, {what} {after} on the candidate and {before} on the baseline")
    }
}
