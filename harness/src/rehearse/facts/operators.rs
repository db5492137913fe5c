//! The rules in `operators.yaml`: which custom objects hold data, and when their operators erase it.

use std::ops::Add;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::condition::{Condition, is_set, values_at};
use super::made_up;
use crate::model::object::fields::{is_within, quantity};
use crate::model::object::{Object, ObjectId};
use crate::model::text::fits;
use crate::model::yaml;
use crate::rehearse::marks::CIPHERTEXT;

static RULES: LazyLock<Vec<Rule>> =
    LazyLock::new(|| yaml::parse(include_str!("operators.yaml")).expect("a test reads the rules"));

/// The head of `operators.yaml` explains the fields.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    kinds: Vec<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for those who check the rule"))]
    source: String,
    pub holds: Option<String>,
    erased_if: Option<Vec<Condition>>,
    #[serde(default)]
    kept_if: Vec<Condition>,
    #[serde(default)]
    updates: Vec<Update>,
    #[serde(default)]
    refuses: Vec<Update>,
    pvcs: Option<String>,
    #[serde(default)]
    pub cluster_wide: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Update {
    field: String,
    #[serde(default)]
    becomes: Vec<Value>,
    #[serde(default)]
    loses: bool,
    #[serde(default)]
    shrinks: bool,
    #[serde(default)]
    unless_kept: bool,
}

impl Rule {
    pub fn of(id: &ObjectId) -> Option<&'static Self> {
        let kind = id.qualified_kind();
        RULES.iter().find(|rule| rule.kinds.iter().any(|pattern| fits(pattern, &kind)))
    }

    pub fn erases_on_deletion(&self, object: &Object) -> bool {
        let is_asked_for = match &self.erased_if {
            Some(conditions) => conditions.iter().any(|condition| condition.holds(object)),
            None => true,
        };
        self.holds.is_some() && is_asked_for && !self.keeps(object)
    }

    pub fn depends_on_fields(&self) -> bool {
        self.erased_if.is_some() || !self.kept_if.is_empty()
    }

    pub fn reads(&self, field: &str) -> bool {
        let conditions = self.erased_if.iter().flatten().chain(&self.kept_if).map(|condition| &condition.field);
        let mut read = conditions.chain(self.updates.iter().map(|update| &update.field));
        read.any(|read| is_within(read, field) || fits(read, field))
    }

    /// Whether the object itself tells its operator to keep the data.
    pub fn keeps(&self, object: &Object) -> bool {
        self.kept_if.iter().any(|condition| condition.holds(object))
    }

    pub fn hangs_on_a_made_up_value(&self, object: &Object) -> bool {
        let conditions = self.erased_if.iter().flatten().chain(&self.kept_if);
        let mut values = conditions.flat_map(|condition| values_at(object, &condition.field));
        // A made-up boolean cannot carry the marker.
        let may_be_encrypted = object.annotation(CIPHERTEXT).is_some();
        values.any(|value| made_up::is_in(&value.to_string()) || (may_be_encrypted && *value == false))
    }

    pub fn destructive_field(&self, before: &Object, after: &Object) -> Option<&str> {
        let applies = |update: &&Update| !update.unless_kept || self.erases_on_deletion(before);
        let update = self.updates.iter().filter(applies).find(|update| update.is_made(before, after))?;
        Some(&update.field)
    }

    pub fn refused_field(&self, before: &Object, after: &Object) -> Option<&str> {
        Some(&self.refuses.iter().find(|update| update.is_made(before, after))?.field)
    }

    pub fn has_pvcs(&self, object: &Object) -> bool {
        self.pvcs.as_ref().is_some_and(|field| field == "/spec" || values_at(object, field).into_iter().any(is_set))
    }
}

impl Update {
    fn is_made(&self, before: &Object, after: &Object) -> bool {
        let (old, new) = (values_at(before, &self.field), values_at(after, &self.field));
        let destructive = |values: &[&Value]| values.iter().filter(|value| self.becomes.contains(value)).count();
        let total = |values: &[&Value]| values.iter().filter_map(|value| quantity(value)).reduce(f64::add);
        let has_shrunk = total(&old).zip(total(&new)).is_some_and(|(old, new)| new < old);
        destructive(&new) > destructive(&old)
            || (self.loses && old.iter().any(|value| !new.contains(value)))
            || (self.shrinks && has_shrunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Example {
        kind: String,
        deleted: Option<Object>,
        from: Option<Object>,
        to: Option<Object>,
        #[serde(default)]
        forced: bool,
        erases: bool,
    }

    impl Example {
        fn is_for(&self, rule: &Rule) -> bool {
            let (kind, group) = self.kind.split_once('.').unwrap();
            let id = ObjectId { kind: kind.into(), group: group.into(), namespace: String::new(), name: String::new() };
            std::ptr::eq(Rule::of(&id).unwrap_or_else(|| panic!("{} has no rule", self.kind)), rule)
        }

        fn agrees_with(&self, rule: &Rule) -> bool {
            let erases = match &self.deleted {
                Some(object) => rule.erases_on_deletion(object),
                None => {
                    let (from, to) = (self.from.as_ref().unwrap(), self.to.as_ref().unwrap());
                    rule.destructive_field(from, to).is_some()
                        || (self.forced && rule.refused_field(from, to).is_some())
                }
            };
            erases == self.erases
        }
    }

    /// The rule without each of its conditions and updates in turn.
    fn weakened(rule: &Rule) -> Vec<Rule> {
        let without = |change: &dyn Fn(&mut Rule)| {
            let mut weaker = rule.clone();
            change(&mut weaker);
            weaker
        };
        let erased_if = (0..rule.erased_if.as_ref().map_or(0, Vec::len))
            .map(|at| without(&|rule| drop(rule.erased_if.as_mut().unwrap().remove(at))));
        let kept_if = (0..rule.kept_if.len()).map(|at| without(&|rule| drop(rule.kept_if.remove(at))));
        let updates = (0..rule.updates.len()).map(|at| without(&|rule| drop(rule.updates.remove(at))));
        let refuses = (0..rule.refuses.len()).map(|at| without(&|rule| drop(rule.refuses.remove(at))));
        erased_if.chain(kept_if).chain(updates).chain(refuses).collect()
    }

    #[test]
    fn each_rule_has_a_source_and_examples_that_need_every_part_of_it() {
        let all: Vec<Example> = yaml::parse(include_str!("operators.examples.yaml")).unwrap();
        for rule in RULES.iter() {
            let examples: Vec<_> = all.iter().filter(|example| example.is_for(rule)).collect();
            let fits_all = |rule: &Rule| examples.iter().all(|example| example.agrees_with(rule));
            assert!(rule.source.starts_with("https://"), "{:?} has no source", rule.kinds);
            assert!(!examples.is_empty(), "{:?} has no example", rule.kinds);
            assert!(fits_all(rule), "{:?} contradicts an example", rule.kinds);
            assert!(!weakened(rule).iter().any(fits_all), "{:?} has a part that no example needs", rule.kinds);
        }
    }
}
