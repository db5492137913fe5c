//! `cel`: any other property of an object.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Complaint;
use crate::expression::Predicate;
use crate::object::{ObjectId, ObjectName, World};
use crate::scenario::Problem;

/// A CEL expression that has to be true of an object.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CelRule {
    pub object: ObjectName,
    /// With the object as `self`.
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
        let Some(live) = world.get(id) else { return Some(Complaint::new(format!("{id} does not exist"), id)) };
        let verdict = match self.evaluate(live) {
            Ok(true) => return None,
            Ok(false) => "is false".into(),
            Err(error) => error,
        };
        Some(Complaint::new(format!("`{}` {verdict} for {id}", self.rule.trim()), id))
    }

    fn evaluate(&self, object: &serde_json::Value) -> Result<bool, String> {
        Predicate::compile(&self.rule)?.holds([("self", object)])
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::history::fixture::{Story, map};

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
}
