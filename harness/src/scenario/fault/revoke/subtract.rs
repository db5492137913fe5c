//! Takes one right out of an RBAC rule.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::lab::Resource;

const ALL_VERBS: [&str; 11] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "impersonate",
    "bind",
    "escalate",
];

/// Rules that grant all that `rule` does, except `verb` on `target`. A `*` is spelt out from `all`.
pub fn without(rule: &Value, verb: &str, target: &Resource, all: &[Resource]) -> Vec<Value> {
    let listed =
        |field: &str| rule[field].as_array().into_iter().flatten().filter_map(Value::as_str).collect::<Vec<_>>();
    let covers = |field, item: &str| listed(field).iter().any(|entry| *entry == item || *entry == "*");
    if !(covers("apiGroups", &target.group) && covers("resources", &target.plural) && covers("verbs", verb)) {
        return vec![rule.clone()];
    }
    let others = |field, item: &str, every: Vec<String>| -> BTreeSet<String> {
        let entries = listed(field);
        let entries = if entries.contains(&"*") { every } else { entries.into_iter().map(String::from).collect() };
        entries.into_iter().filter(|entry| entry != item).collect()
    };
    let groups = others("apiGroups", &target.group, all.iter().map(|resource| resource.group.clone()).collect());
    let siblings = all.iter().filter(|resource| resource.group == target.group).map(|resource| resource.plural.clone());
    let resources =
        others("resources", &target.plural, siblings.chain(["*/status".into(), "*/token".into()]).collect());
    let verbs = others("verbs", verb, ALL_VERBS.map(String::from).into());

    let (group, resource) = (json!([target.group]), json!([target.plural]));
    let narrowed = [
        (groups.is_empty(), vec![("apiGroups", json!(groups))]),
        (resources.is_empty(), vec![("apiGroups", group.clone()), ("resources", json!(resources))]),
        (verbs.is_empty(), vec![("apiGroups", group), ("resources", resource), ("verbs", json!(verbs))]),
    ];
    let with = |fields: Vec<(&str, Value)>| {
        let mut rule = rule.clone();
        fields.into_iter().for_each(|(field, value)| rule[field] = value);
        rule
    };
    narrowed.into_iter().filter(|(is_void, _)| !is_void).map(|(_, fields)| with(fields)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resource(group: &str, plural: &str) -> Resource {
        let (api_version, kind) = Default::default();
        Resource { api_version, group: group.into(), kind, plural: plural.into(), namespaced: true, watchable: true }
    }

    #[test]
    fn cluster_admin_loses_that_right_and_no_other() {
        let all = [resource("", "configmaps"), resource("", "secrets"), resource("apps", "deployments")];
        let rules = without(&json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}), "get", &all[0], &all);
        let has = |list: &Value, item: &str| list.as_array().unwrap().iter().any(|entry| entry == item || entry == "*");
        for (resource, verb) in all.iter().flat_map(|resource| ALL_VERBS.map(|verb| (resource, verb))) {
            let grants = |rule: &Value| {
                has(&rule["apiGroups"], &resource.group)
                    && has(&rule["resources"], &resource.plural)
                    && has(&rule["verbs"], verb)
            };
            assert_eq!(rules.iter().any(grants), (resource.plural.as_str(), verb) != ("configmaps", "get"));
        }
    }

    #[test]
    fn a_rule_with_only_that_right_goes_and_an_unrelated_one_stays() {
        let (rule, maps) =
            (json!({"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}), resource("", "configmaps"));
        assert!(without(&rule, "get", &maps, &[]).is_empty());
        assert_eq!(without(&rule, "delete", &maps, &[]), [rule]);
    }
}
