//! The rules in `risks.yaml`: which custom objects make their operators act on other objects.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::Condition;
use crate::model::object::Object;
use crate::model::text::fits;
use crate::model::yaml;

/// Kyverno and kube-janitor delete an object that has one of these labels or annotations.
const EXPIRY_MARKS: [&str; 3] = ["cleanup.kyverno.io/ttl", "janitor/ttl", "janitor/expires"];
const JOB_TTL: &str = "ttlSecondsAfterFinished";

static RISKS: LazyLock<Vec<Risk>> =
    LazyLock::new(|| yaml::parse(include_str!("risks.yaml")).expect("a test reads the rules"));

/// The head of `risks.yaml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(not(test), expect(dead_code, reason = "the source and the examples are for those who check the rule"))]
struct Risk {
    kinds: Vec<String>,
    source: String,
    may: String,
    #[serde(default)]
    when_new: bool,
    #[serde(default, rename = "if")]
    conditions: Vec<Condition>,
    #[serde(default)]
    examples: Vec<Object>,
}

/// What an operator may do because the object is new or has a new spec.
pub fn of_change(before: Option<&Object>, after: &Object) -> Option<&'static str> {
    let kind = after.id().qualified_kind();
    let is_taken = |risk: &&Risk| {
        let is_change = before.map_or(risk.when_new, |before| before["spec"] != after["spec"]);
        let is_met = |condition: &Condition| condition.holds(after);
        is_change
            && risk.kinds.iter().any(|pattern| fits(pattern, &kind))
            && (risk.conditions.is_empty() || risk.conditions.iter().any(is_met))
    };
    RISKS.iter().find(is_taken).map(|risk| risk.may.as_str())
}

/// The mark, new or changed, that asks for the object to be deleted after a while.
pub fn new_expiry(before: &Object, after: &Object) -> Option<&'static str> {
    let has_ttl = |version: &Object| !version["spec"][JOB_TTL].is_null();
    if has_ttl(after) && !has_ttl(before) {
        return Some(JOB_TTL);
    }
    EXPIRY_MARKS.into_iter().find(|key| {
        let [old, new] = [before, after].map(|version| version.label(key).or(version.annotation(key)));
        new.is_some() && new != old
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn each_rule_has_a_source_and_holds_just_for_its_examples() {
        for risk in RISKS.iter() {
            assert!(risk.source.starts_with("https://"), "{:?} has no source", risk.kinds);
            assert_eq!(risk.examples.len(), risk.conditions.len(), "{:?} lacks an example", risk.kinds);
            let (kind, group) = risk.kinds[0].split_once('.').unwrap();
            let object =
                |spec: &Value| Object::from(json!({"apiVersion": format!("{group}/v1"), "kind": kind, "spec": spec}));
            let (old, plain) = (object(&json!("old")), object(&json!({})));
            let unconditional = risk.conditions.is_empty().then_some(risk.may.as_str());
            assert_eq!(of_change(Some(&old), &plain), unconditional);
            assert_eq!(of_change(None, &plain), unconditional.filter(|_| risk.when_new));
            for (condition, example) in risk.conditions.iter().zip(&risk.examples) {
                let new = object(&example["spec"]);
                assert!(condition.holds(&new));
                assert_eq!(of_change(Some(&old), &new), Some(risk.may.as_str()));
                assert_eq!(of_change(Some(&new), &new), None);
            }
        }
    }
}
