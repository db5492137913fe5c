//! The charts that source-controller would fetch for a chart in git. Each that is fetched becomes a local dependency.

use itertools::Itertools;
use serde_json::Value;

use super::remote::{Downloads, Part, Remote};
use crate::model::text::decode_lossy;
use crate::model::tree::{Tree, join};
use crate::model::yaml;
use crate::rehearse::boundary::charts::DESCRIPTIONS;
use crate::rehearse::boundary::files::GRAFTED;

/// Those that are neither in the chart's `charts` folder nor at a `file://` path.
pub fn missing(folder: &str, tree: &Tree) -> Vec<Remote> {
    let Some((_, description)) = deciding_file(folder, tree) else { return Vec::new() };
    let dependencies = description["dependencies"].as_array().into_iter().flatten();
    dependencies.filter_map(|dependency| remote_of(dependency, folder, tree)).collect()
}

pub fn graft(tree: &mut Tree, downloads: &Downloads) {
    let folders = tree.files().filter_map(|(path, _)| path.strip_suffix("Chart.yaml")).map(String::from).collect_vec();
    for folder in folders {
        let Some((path, mut description)) = deciding_file(&folder, tree) else { continue };
        let mut has_changed = false;
        for dependency in description["dependencies"].as_array_mut().into_iter().flatten() {
            let Some(remote) = remote_of(dependency, &folder, tree) else { continue };
            let Some(download) = downloads.get(&remote) else { continue };
            // Helm passes over a name that begins with `_`, so the archive is loaded once, under its alias.
            let file = format!("charts/_{GRAFTED}{:.12}.tgz", remote.key());
            tree.insert(&join(&folder, &file), download.bytes.clone());
            dependency["repository"] = format!("file://{file}").into();
            has_changed = true;
        }
        if has_changed {
            tree.insert(&path, description.to_string());
        }
    }
}

fn deciding_file(folder: &str, tree: &Tree) -> Option<(String, Value)> {
    DESCRIPTIONS.into_iter().find_map(|name| {
        let path = join(folder, name);
        let description = yaml::first_leniently(&decode_lossy(tree.file(&path)?)).ok()?;
        description["dependencies"].is_array().then_some((path, description))
    })
}

fn remote_of(dependency: &Value, folder: &str, tree: &Tree) -> Option<Remote> {
    let (name, url) = (dependency["name"].as_str()?, dependency["repository"].as_str()?);
    let is_it = |path: &str| {
        let after_the_name = path.strip_prefix(name).unwrap_or_default();
        let version = after_the_name.strip_prefix('-').and_then(|rest| rest.strip_suffix(".tgz")).unwrap_or_default();
        after_the_name == "/Chart.yaml" || version.trim_start_matches('v').starts_with(|first: char| first.is_numeric())
    };
    if !url.contains("://") || url.starts_with("file://") || tree.files_in(&join(folder, "charts")).any(is_it) {
        return None;
    }
    let version = match &dependency["version"] {
        Value::Null => "*".into(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    };
    Some(Remote::new(url, Part::Chart { name: name.into(), version }))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const LOCK: &str = "dependencies: [{name: db, version: 1.2.3, repository: 'https://a.example'}]";

    #[rstest]
    #[case::a_range("web/values.yaml", "", Some("1.x"))]
    #[case::the_lock_wins("web/Chart.lock", LOCK, Some("1.2.3"))]
    #[case::a_folder("web/charts/db/Chart.yaml", "", None)]
    #[case::an_archive("web/charts/db-1.0.0.tgz", "", None)]
    #[case::another_archive("web/charts/db-proxy-1.0.0.tgz", "", Some("1.x"))]
    fn only_what_the_chart_lacks_is_fetched(#[case] path: &str, #[case] text: &str, #[case] version: Option<&str>) {
        let tree = Tree::of(&[("web/Chart.yaml", &LOCK.replace("1.2.3", "1.x")), (path, text)]);
        let expected = version.map(|version| Part::Chart { name: "db".into(), version: version.into() });
        assert_eq!(missing("web", &tree).pop().map(|remote| remote.part), expected);
    }
}
