//! `cel`: any other property of an object.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Complaint;
use crate::model::expression::Predicate;
use crate::model::history::Cause;
use crate::model::object::{ObjectId, Objects, World};
use crate::scenario::Problem;

/// A CEL expression that has to be true of an object.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CelRule {
    pub object: Objects,
    /// The CEL expression, with the object as `self`.
    rule: String,
}

impl CelRule {
    pub fn validate(&self) -> Result<(), Problem> {
        let refuse =
            |why: String| Problem::new(format!("`{}` is not CEL that can run", self.rule)).at(&self.rule).help(why);
        let reads_object = Predicate::compile(&self.rule).map_err(refuse)?.mentions("self");
        if reads_object { Ok(()) } else { Err(refuse("the object is called `self`".into())) }
    }

    pub(super) fn check(&self, id: &ObjectId, world: &World) -> Option<Complaint> {
        let Some(live) = world.get(id) else {
            return Some(Complaint::new(Cause::Missing, format!("{id} does not exist"), id));
        };
        let verdict = match self.evaluate(live) {
            Ok(true) => return None,
            Ok(false) => "is false".into(),
            Err(error) => error,
        };
        let summary = format!("`{}` {verdict} for {id}", self.rule.trim());
        Some(Complaint { details: values_read(&self.rule, live), ..Complaint::new(Cause::RuleFailed, summary, id) })
    }

    fn evaluate(&self, object: &Value) -> Result<bool, String> {
        Predicate::compile(&self.rule)?.holds([("self", object)])
    }
}

/// What the object has at each path that the rule names, such as "self.spec.n is 2".
fn values_read(rule: &str, object: &Value) -> Vec<String> {
    const STEP: &str = r#"\.\??([A-Za-z_][A-Za-z0-9_]*)(\()?|\[\??(?:"([^"]*)"|'([^']*)'|([0-9]+))\]"#;
    #[expect(clippy::unwrap_used, reason = "the patterns are literals")]
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [format!(r"(?-u:\b)self(?:{STEP})+"), STEP.into()].map(|it| Regex::new(&it).unwrap()));
    let [path, step] = &*PATTERNS;
    let describe = |path: &str| {
        let (mut value, mut end) = (Some(object), "self".len());
        // A name before a parenthesis is a function, and the path ends there.
        for step in step.captures_iter(path).take_while(|step| step.get(2).is_none()) {
            let Some(parent) = value else { break };
            let key = step.iter().skip(1).flatten().next().map_or("", |key| key.as_str());
            value = parent.get(key).or_else(|| parent.get(key.parse::<usize>().ok()?));
            end = step.get_match().end();
        }
        format!("{} is {}", &path[..end], value.map_or("not set".into(), shown))
    };
    path.find_iter(rule).map(|path| describe(path.as_str())).unique().collect()
}

/// A long value is left out and not cut, since a part of a secret might not be recognised as one.
pub(super) fn shown(value: &Value) -> String {
    let text = value.to_string();
    if text.len() <= 2000 { text } else { format!("{} bytes of JSON", text.len()) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};

    #[rstest]
    #[case("self.spec.n + 1 == 3", None)]
    #[case("self.spec.n == 3", Some("is false"))]
    #[case("self.spec.n", Some("not true or false"))]
    #[case("self.spec.missing == 1", Some("fails"))]
    fn holds_only_if_true(#[case] rule: &str, #[case] expected: Option<&str>) {
        let world = Story::default().set(&map("a"), json!({"spec": {"n": 2}})).history.replay(|_| {});
        let rule = CelRule { object: "ConfigMap/app/a".parse().unwrap(), rule: rule.into() };
        let summary = rule.check(&map("a"), &world).map(|complaint| complaint.summary);
        assert_eq!(summary.is_some(), expected.is_some());
        assert!(summary.unwrap_or_default().contains(expected.unwrap_or_default()));
    }

    #[rstest]
    #[case("self.spec.n == 3 || self.spec.n == self.spec.list[1]", &["self.spec.n is 2", "self.spec.list[1] is \"b\""])]
    #[case("self['spec'].list.exists(x, x == 'c')", &[r#"self['spec'].list is ["a","b"]"#])]
    #[case("has(self.status.up) || self.?spec.?m.orValue(0) > 0", &["self.status is not set", "self.?spec.?m is not set"])]
    fn a_failure_shows_the_values(#[case] rule: &str, #[case] expected: &[&str]) {
        assert_eq!(values_read(rule, &json!({"spec": {"n": 2, "list": ["a", "b"]}})), expected);
    }
}
