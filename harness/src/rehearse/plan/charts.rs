//! The Helm charts in a repository: which files they read, and how the lab finds one for a release.

use std::collections::BTreeSet;

use bytes::Bytes;
use semver::Version;
use serde_json::{Value, json};

use super::revision::Revision;
use crate::flux::{self, helm};
use crate::model::archive;
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::tree::{Tree, below, folders_above, join};
use crate::model::version::Spec;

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

/// Whether the file is a packaged chart, or lies in the folder of a chart.
pub fn is_part_of_one(path: &str, tree: &Tree) -> bool {
    let mut folders = folders_above(path).chain([""]);
    path.ends_with(".tgz") || folders.any(|folder| tree.file(&join(folder, DESCRIPTION)).is_some())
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

/// The source that has a release's chart, and the spec of the HelmChart that takes it from there.
pub fn chart_of<'w>(release: &'w Object, written: &'w World) -> (ObjectId, &'w Value) {
    let origin = helm::origin(release);
    match written.get(&origin) {
        Some(chart) if chart.is(Kind::HELM_CHART) => {
            (flux::referent(&chart["spec"]["sourceRef"], chart), &chart["spec"])
        }
        _ => (origin, &release["spec"]["chart"]["spec"]),
    }
}

/// The spec of the lab's HelmChart, where `twin` stands for `source` and has these files.
pub fn local_spec((source, spec): (&ObjectId, &Value), twin: &ObjectId, revision: &Revision) -> Value {
    let mut spec = spec.as_object().cloned().unwrap_or_default();
    spec.retain(|field, _| {
        ["chart", "reconcileStrategy", "valuesFiles", "ignoreMissingValuesFiles"].contains(&&**field)
    });
    let mut spec = Value::from(spec);
    spec["sourceRef"] = json!({"kind": twin.kind, "namespace": twin.namespace, "name": twin.name});
    if !source.is(Kind::GIT_REPOSITORY) && source.kind != "Bucket" {
        // The mapped folder is the chart itself, or has each chart under its name.
        let is_the_chart = revision.tree().file(DESCRIPTION).is_some();
        let folder = if is_the_chart { String::new() } else { folder_of(&spec) };
        spec["valuesFiles"] = texts(&spec["valuesFiles"]).into_iter().map(|file| join(&folder, file)).collect();
        spec["chart"] = format!("./{folder}").into();
    }
    spec
}

/// A field of the release that this helm-controller would pass over, though it changes what Helm does.
pub fn field_unknown_to(controller: &Spec, release: &Object) -> Option<&'static str> {
    if controller.version().is_none_or(|version| version >= Version::new(1, 6, 0)) {
        None
    } else if release.items("/spec/valuesFrom").iter().any(|reference| reference["literal"] == true) {
        Some("valuesFrom.literal")
    } else if release["spec"]["upgrade"]["chartNameChangeStrategy"] == "InPlaceUpdate" {
        Some("upgrade.chartNameChangeStrategy")
    } else {
        None
    }
}

/// The contents of the files of all charts in a tree, also of packaged ones.
pub fn contents(tree: &Tree) -> Vec<Bytes> {
    let folders = tree.files().filter_map(|(path, _)| path.strip_suffix(DESCRIPTION)).collect::<Vec<_>>();
    let mut found = Vec::new();
    for (path, content) in tree.files() {
        if path.ends_with(".tgz") {
            found.extend(contents(&archive::unpack(content).unwrap_or_default()));
        } else if folders.iter().any(|folder| path.starts_with(folder)) {
            found.push(content.clone());
        }
    }
    found
}

pub fn folder_of(spec: &Value) -> String {
    join("", spec["chart"].as_str().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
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
