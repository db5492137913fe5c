//! The Helm charts in a repository: which files they read, and how the lab finds one for a release.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::revision::Revision;
use crate::flux::helm;
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::tree::{below, join};

const DESCRIPTION: &str = "Chart.yaml";

/// What a HelmChart with this spec is packaged from.
pub fn files(spec: &Value, revision: &Revision) -> BTreeSet<String> {
    let mut places = BTreeSet::new();
    let mut unread = vec![folder_of(spec)];
    while let Some(folder) = unread.pop() {
        if places.insert(folder.clone()) {
            let descriptions = revision.documents_in(&join(&folder, DESCRIPTION)).iter();
            let dependencies = descriptions.flat_map(|description| texts(&description["dependencies"]));
            unread.extend(dependencies.filter_map(|url| url.strip_prefix("file://")).map(|path| join(&folder, path)));
        }
    }
    places.extend(texts(&spec["valuesFiles"]).into_iter().map(|path| join("", path)));
    let is_read = |path: &&str| {
        // An ignore file or a submodule above the chart decides what is in it.
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let decides = name == ".sourceignore" || revision.gap_at(path).is_some_and(|gap| gap.path == folder);
        places.iter().any(|place| below(place, path).is_some() || (decides && below(folder, place).is_some()))
    };
    revision.tree().files().map(|(path, _)| path).filter(is_read).map(String::from).collect()
}

/// The name in its Chart.yaml.
pub fn name(spec: &Value, revision: &Revision) -> Option<String> {
    let description = revision.documents_in(&join(&folder_of(spec), DESCRIPTION)).first()?;
    description["name"].as_str().map(String::from)
}

/// The folders of the charts that have this name.
pub fn folders_named<'r>(name: &str, revision: &'r Revision) -> Vec<&'r str> {
    let named = revision.documents().filter(|(_, document)| document["name"] == name);
    named.filter_map(|(path, _)| path.strip_suffix(DESCRIPTION)).collect()
}

/// The spec of the HelmChart that gives a release its chart from `source`, which the lab serves with these files.
pub fn local_spec(release: &Object, source: &ObjectId, revision: &Revision) -> Value {
    let mut spec = release["spec"]["chart"]["spec"].as_object().cloned().unwrap_or_default();
    spec.retain(|field, _| {
        ["chart", "reconcileStrategy", "valuesFiles", "ignoreMissingValuesFiles"].contains(&&**field)
    });
    let mut spec = Value::from(spec);
    spec["sourceRef"] = json!({"kind": source.kind, "namespace": source.namespace, "name": source.name});
    if !helm::origin(release).is(Kind::GIT_REPOSITORY) && !helm::origin(release).kind.eq("Bucket") {
        // The mapped folder is the chart itself, or has each chart under its name.
        let is_the_chart = revision.tree().file(DESCRIPTION).is_some();
        let folder = if is_the_chart { String::new() } else { folder_of(&spec) };
        spec["valuesFiles"] = texts(&spec["valuesFiles"]).into_iter().map(|file| join(&folder, file)).collect();
        spec["chart"] = format!("./{folder}").into();
    }
    spec
}

fn folder_of(spec: &Value) -> String {
    join("", spec["chart"].as_str().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tree::Tree;
    use crate::rehearse::boundary::files::Files;

    #[test]
    fn a_chart_reads_its_folder_its_neighbours_and_its_values_files() {
        let tree = Tree::of(&[
            (".sourceignore", ""),
            ("web/Chart.yaml", "dependencies: [{name: db, repository: 'file://../db'}]"),
            ("db/Chart.yaml", "dependencies: [{name: web, repository: 'file://../web'}]"),
            ("website/Chart.yaml", ""),
            ("prod.yaml", ""),
        ]);
        let revision = Revision::new(Files { tree, ..Files::default() }, None);
        let read = files(&json!({"chart": "./web", "valuesFiles": ["./prod.yaml"]}), &revision);
        assert_eq!(Vec::from_iter(read), [".sourceignore", "db/Chart.yaml", "prod.yaml", "web/Chart.yaml"]);
    }
}
