//! `fields`: the values that objects have.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Complaint;
use super::rule::shown;
use super::wildcard::expand;
use crate::lab::Lab;
use crate::model::history::Cause;
use crate::model::object::{Object, ObjectId, Objects, World};
use crate::scenario::Problem;

/// For each object, the value at each JSON pointer, such as `/data/by`. `null` stands for a field that is absent.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Fields(BTreeMap<Objects, BTreeMap<String, Value>>);

impl Fields {
    pub fn names(&self) -> impl Iterator<Item = &Objects> {
        self.0.keys()
    }

    pub fn validate(&self) -> Result<(), Problem> {
        if self.0.values().any(BTreeMap::is_empty) {
            return Err(Problem::new("this checks nothing").at("fields").help("name a field, as in `{/data/by: git}`"));
        }
        match self.0.values().flat_map(BTreeMap::keys).find(|pointer| !pointer.starts_with('/')) {
            Some(key) => {
                Err(Problem::new(format!("`{key}` is not a JSON pointer")).at(key).help("write one like /data/by"))
            }
            None => Ok(()),
        }
    }

    pub(super) async fn check(&self, world: &World, lab: &Lab) -> Result<Vec<Complaint>> {
        let mut complaints = Vec::new();
        for (objects, wanted) in &self.0 {
            let ids = expand([objects], || world.all().map(Object::id).collect(), lab).await?;
            complaints.extend(ids.iter().filter_map(|id| check(id, wanted, world)));
        }
        Ok(complaints)
    }
}

fn check(id: &ObjectId, wanted: &BTreeMap<String, Value>, world: &World) -> Option<Complaint> {
    let Some(live) = world.get(id) else {
        return Some(Complaint::new(Cause::Missing, format!("{id} does not exist"), id));
    };
    let describe = |value: &Value| if value.is_null() { "not set".into() } else { shown(value) };
    let wrong = wanted.iter().filter_map(|(pointer, wanted)| {
        let found = live.pointer(pointer).unwrap_or(&Value::Null);
        (found != wanted).then(|| format!("{pointer} is {}, and should be {}", describe(found), describe(wanted)))
    });
    let details: Vec<_> = wrong.collect();
    let summary = format!("{id} is wrong in {}", crate::model::text::count(details.len(), "field"));
    (!details.is_empty()).then(|| Complaint { details, ..Complaint::new(Cause::WrongField, summary, id) })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};

    #[rstest]
    #[case(json!({"/data/by": "git", "/data/note": null}), &[])]
    #[case(json!({"/data/by": "hand"}), &[r#"/data/by is "git", and should be "hand""#])]
    #[case(json!({"/data/by": null, "/size": 1}), &[r#"/data/by is "git", and should be not set"#, "/size is not set, and should be 1"])]
    fn names_each_field_that_differs(#[case] wanted: Value, #[case] expected: &[&str]) {
        let world = Story::default().set(&map("a"), json!({"data": {"by": "git"}})).history.replay(|_| {});
        let complaint = check(&map("a"), &serde_json::from_value(wanted).unwrap(), &world);
        assert_eq!(complaint.map(|it| it.details).unwrap_or_default(), expected);
    }
}
