//! Turns generated workloads into commits. What a person does by hand in them is left out.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::{Commit, commit_between, owner};
use crate::bench::Bench;
use crate::rehearse::fleet::namespace;

/// These need a second repository, a key of the lab's, or the whole repository to themselves.
const UNSUITABLE: [&str; 7] =
    ["include", "encrypted", "missing-key", "decrypt-disabled", "nested", "root-path", "sourceignore-file"];

pub fn histories(seed: u64) -> impl Iterator<Item = Vec<Commit>> {
    let bench = Bench::new();
    let count =
        (20 * (super::setting("FLUXQUAKE_COMMITS", 2) + super::setting("FLUXQUAKE_HISTORY", 0))).min(600).to_string();
    assert_eq!(bench.json(&["generate", "workloads", &count, "--seed", &seed.to_string(), "--out=all"]).exit, 0);
    let mut paths: Vec<_> =
        fs::read_dir(bench.path().join("all")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let texts: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let workloads = texts.into_iter().map(|text| serde_saphyr::from_str::<Value>(&text).unwrap());
    let is_suitable =
        |workload: &Value| UNSUITABLE.iter().all(|tag| !workload["tags"].as_array().unwrap().contains(&(*tag).into()));
    workloads.filter(is_suitable).map(|workload| commits_of(&workload)).filter(|commits| commits.len() > 1)
}

/// One for each expectation before which git has changed.
fn commits_of(workload: &Value) -> Vec<Commit> {
    let namespaces = workload["namespaces"].as_array().unwrap().iter().map(|name| namespace(name.as_str().unwrap()));
    let mut files: BTreeMap<_, _> =
        namespaces.enumerate().map(|(at, text)| (format!("cluster/namespace-{at}.yaml"), text)).collect();
    let (mut committed, mut commits) = (BTreeMap::new(), Vec::new());
    let file_of = |name: &str| format!("cluster/{}.yaml", name.rsplit('/').next().unwrap());
    for (position, step) in workload["steps"].as_array().unwrap().iter().enumerate() {
        let (kind, value) = step.as_object().unwrap().iter().next().unwrap();
        match kind.as_str() {
            "apply" => drop(files.insert(format!("cluster/applied-{position}.yaml"), value.as_str().unwrap().into())),
            "commit" => {
                // `git add` would obey these attributes, and the lab's own repository does not.
                for (path, content) in
                    value.as_object().unwrap().iter().filter(|(path, _)| !path.ends_with(".gitattributes"))
                {
                    match content.as_str() {
                        Some(text) => files.insert(path.clone(), text.into()),
                        None => files.remove(path),
                    };
                }
            }
            "kustomization" => {
                let name = value["name"].as_str().unwrap();
                files.insert(file_of(name), owner(name, value["spec"].clone()));
            }
            "delete" if value.as_str().unwrap().starts_with("Kustomization/") => {
                drop(files.remove(&file_of(value.as_str().unwrap())))
            }
            "expect" if files != committed => {
                commits.push(commit_between(&committed, &files));
                committed.clone_from(&files);
            }
            _ => {}
        }
    }
    commits
}
