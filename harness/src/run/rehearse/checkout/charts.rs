//! The Helm charts in a repository: which files they read, and how they are kept from fetching others.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::snapshot::{Snapshot, texts};
use crate::model::tree::{below, join};
use crate::model::yaml;

/// Each of these can say where a dependency is to be fetched from.
pub const DESCRIPTIONS: [&str; 4] = ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"];
const LOCAL: &str = "file://";

/// What a HelmChart with this spec is packaged from.
pub fn files(spec: &Value, snapshot: &Snapshot) -> BTreeSet<String> {
    let (mut folders, mut unread) = (BTreeSet::new(), vec![join("", spec["chart"].as_str().unwrap_or_default())]);
    while let Some(folder) = unread.pop() {
        if folders.insert(folder.clone()) {
            let described = snapshot.documents_in(&join(&folder, DESCRIPTIONS[0])).iter();
            let neighbours =
                described.flat_map(|it| texts(&it["dependencies"])).filter_map(|it| it.strip_prefix(LOCAL));
            unread.extend(neighbours.map(|path| join(&folder, path)));
        }
    }
    folders.extend(texts(&spec["valuesFiles"]).into_iter().map(|path| join("", path)));
    let paths = snapshot.tree.files().map(|(path, _)| path);
    paths.filter(|path| folders.iter().any(|folder| below(folder, path).is_some())).map(String::from).collect()
}

/// As JSON, so that Flux reads just what was checked here. A dependency that is not in `charts/` is then missing.
pub fn without_remote_dependencies(description: &str) -> String {
    let mut description = yaml::first_leniently(description).unwrap_or_default();
    // Go also takes a key in other letter case, and for some letters that includes signs beyond ASCII.
    let keep_only = |fields: &mut Map<String, Value>, name: &str, is_safe: fn(&Value) -> bool| {
        fields.retain(|key, value| {
            key.is_ascii() && (!key.eq_ignore_ascii_case(name) || (key == name && is_safe(value)))
        });
    };
    if let Some(fields) = description.as_object_mut() {
        keep_only(fields, "dependencies", Value::is_array);
    }
    let dependencies = description.get_mut("dependencies").and_then(Value::as_array_mut).into_iter().flatten();
    for dependency in dependencies.filter_map(Value::as_object_mut) {
        keep_only(dependency, "repository", |it| it.as_str().is_some_and(|it| it.starts_with(LOCAL)));
    }
    description.to_string()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::model::tree::Tree;

    #[rstest]
    #[case("dependencies: [{name: a, repository: 'file://../a'}]", true)]
    #[case("dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("Dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repo\u{17f}itory: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repository: 'http://a'", false)]
    fn only_a_local_repository_is_kept(#[case] description: &str, #[case] is_kept: bool) {
        assert_eq!(without_remote_dependencies(description).contains("://"), is_kept);
    }

    #[test]
    fn a_chart_reads_its_folder_its_neighbours_and_its_values_files() {
        let tree = Tree::of(&[
            ("web/Chart.yaml", "dependencies: [{name: db, repository: 'file://../db'}]"),
            ("db/Chart.yaml", "dependencies: [{name: web, repository: 'file://../web'}]"),
            ("website/Chart.yaml", ""),
            ("prod.yaml", ""),
        ]);
        let read = files(&json!({"chart": "./web", "valuesFiles": ["./prod.yaml"]}), &Snapshot::new(tree, None));
        assert_eq!(Vec::from_iter(read), ["db/Chart.yaml", "prod.yaml", "web/Chart.yaml"]);
    }
}
