//! The ways to make a draft smaller that leave it a scenario which can run.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::explore::draft::{Draft, Line, Role};
use crate::model::object::ObjectId;

#[derive(Debug)]
pub enum Cut {
    /// By the words that describe it.
    Fault(String),
    /// By its position.
    Step(usize),
    /// From every file that declares them.
    Objects(Vec<ObjectId>),
    /// One that declares no object.
    File(String),
    /// From every spec that a step gives.
    Field(String),
}

/// Objects are cut `group` at a time.
pub fn all(draft: &Draft, group: usize) -> Vec<Cut> {
    let faults = Some(draft.faults()).filter(|faults| faults.len() > 1).unwrap_or_default();
    let own_steps = draft.lines.iter().enumerate().filter(|(_, line)| line.role == Role::Workload);
    let other_files = files(draft).filter(|(_, text)| documents(text).all(|document| declared(&document).is_none()));
    let specs = draft.lines.iter().filter_map(|line| line.step.as_object()?.values().next()?["spec"].as_object());
    let fields = specs.flat_map(Map::keys);
    let cuts = (faults.into_iter().map(|words| Cut::Fault(words.into())))
        .chain(own_steps.map(|(position, _)| Cut::Step(position)))
        .chain(objects(draft).chunks(group).map(|objects| Cut::Objects(objects.into())).collect::<Vec<_>>())
        .chain(other_files.map(|(path, _)| Cut::File(path.clone())))
        .chain(fields.unique().map(|key| Cut::Field(key.clone())));
    // Two cuts may come to the same.
    cuts.unique_by(|cut| apply(draft, &[cut]).lines.iter().map(|line| line.step.to_string()).collect::<String>())
        .collect_vec()
}

pub fn objects(draft: &Draft) -> Vec<ObjectId> {
    let documents = files(draft).flat_map(|(_, text)| documents(text));
    documents.filter_map(|document| declared(&document)).unique().collect_vec()
}

pub fn apply(draft: &Draft, cuts: &[&Cut]) -> Draft {
    let mut lines: Vec<_> = draft.lines.iter().cloned().map(Some).collect();
    let mut fields = Vec::new();
    for cut in cuts {
        match cut {
            Cut::Fault(words) => {
                lines.iter_mut().for_each(|line| drop(line.take_if(|it| it.role == Role::Fault(words.clone()))));
            }
            Cut::Step(position) => lines[*position] = None,
            Cut::Objects(objects) => {
                let objects = objects.iter().collect();
                commits(&mut lines).flat_map(Map::values_mut).for_each(|file| remove_objects(file, &objects));
            }
            Cut::Field(key) => fields.push(key),
            Cut::File(path) => commits(&mut lines).for_each(|files| drop(files.remove(path))),
        }
    }
    create_when_first_needed(draft, &mut lines);
    let steps = lines.iter_mut().flatten().filter_map(|line| line.step.as_object_mut()?.values_mut().next());
    steps.filter_map(Value::as_object_mut).for_each(|step| fields.iter().for_each(|key| remove_field(step, key)));
    Draft { lines: tidy_commits(lines.into_iter().flatten()), setting: draft.setting.clone() }
}

/// Where a Kustomization's creation is cut, its first reconcile creates it.
fn create_when_first_needed(original: &Draft, lines: &mut [Option<Line>]) {
    let (mut created, mut creations) = (HashSet::new(), BTreeMap::new());
    for (was, line) in original.lines.iter().zip(lines) {
        if let Some(name) = was.step["kustomization"]["name"].as_str() {
            creations.insert(name, was);
            created.extend(line.is_some().then_some(name));
        } else if let (Some(name), Some(line)) = (was.step["reconcile"].as_str(), line)
            && let Some(creation) = creations.get(name).filter(|_| created.insert(name))
        {
            line.clone_from(creation);
        }
    }
}

/// Joins commits that follow each other, and drops what removes a file that was never written.
fn tidy_commits(lines: impl Iterator<Item = Line>) -> Vec<Line> {
    let mut joined: Vec<Line> = Vec::new();
    for line in lines {
        match (joined.last_mut().and_then(files_of), line.step["commit"].as_object()) {
            (Some(earlier), Some(later)) => earlier.extend(later.clone()),
            _ => joined.push(line),
        }
    }
    let mut written: Vec<String> = Vec::new();
    joined.retain_mut(|line| {
        let Some(files) = files_of(line) else { return true };
        files.retain(|path, content| {
            let before = written.len();
            written.retain(|file| !std::path::Path::new(file).starts_with(path));
            written.extend((!content.is_null()).then(|| path.clone()));
            !content.is_null() || written.len() < before
        });
        !files.is_empty()
    });
    joined
}

fn files_of(line: &mut Line) -> Option<&mut Map<String, Value>> {
    line.step.get_mut("commit")?.as_object_mut()
}

fn commits(lines: &mut [Option<Line>]) -> impl Iterator<Item = &mut Map<String, Value>> {
    lines.iter_mut().flatten().filter_map(files_of)
}

/// The path and text of each file that a commit writes.
fn files(draft: &Draft) -> impl Iterator<Item = (&String, &str)> {
    let entries = draft.lines.iter().filter_map(|line| line.step["commit"].as_object()).flatten();
    entries.filter_map(|(path, content)| Some((path, content.as_str()?)))
}

/// A spec that is left with nothing is removed.
fn remove_field(step: &mut Map<String, Value>, key: &str) {
    step.retain(|name, value| {
        let Some(spec) = value.as_object_mut().filter(|_| name == "spec") else { return true };
        spec.remove(key);
        !spec.is_empty()
    });
}

/// A file that is left with nothing is removed.
fn remove_objects(file: &mut Value, objects: &HashSet<&ObjectId>) {
    let is_cut = |document: &String| declared(document).is_some_and(|id| objects.contains(&id));
    let (cut, kept): (Vec<_>, Vec<_>) = documents(file.as_str().unwrap_or_default()).partition(is_cut);
    if !cut.is_empty() {
        *file = json!((!kept.is_empty()).then(|| kept.join("---\n")));
    }
}

/// As text, so that those which stay keep their form and their comments.
fn documents(text: &str) -> impl Iterator<Item = String> + use<> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let documents: Vec<_> = lines.split(|line| line.trim_end() == "---").map(<[_]>::concat).collect();
    documents.into_iter().filter(|document| !document.trim().is_empty())
}

fn declared(document: &str) -> Option<ObjectId> {
    match &crate::model::yaml::objects(document).ok()?[..] {
        [object] if !object.name().is_empty() => Some(object.id()),
        _ => None,
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::flux::story::map;

    pub fn manifest(name: &str) -> String {
        format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: app}}}}\n")
    }

    fn three_commits() -> Draft {
        Draft::example(json!([
            {"commit": {"a.yaml": format!("{}---\n{}", manifest("a"), manifest("b")), "README.md": "Hello"}},
            {"kustomization": {"name": "apps"}},
            {"commit": {"c.yaml": manifest("c")}},
            {"reconcile": "apps"},
            {"commit": {"c.yaml": null}},
            {"reconcile": "apps"},
        ]))
    }

    #[test]
    fn an_object_goes_with_its_file_and_with_the_commits_that_held_nothing_else() {
        let cuts = [&Cut::Objects(vec![map("b"), map("c")]), &Cut::File("README.md".into())];
        let expected = json!([
            {"commit": {"a.yaml": manifest("a")}},
            {"kustomization": {"name": "apps"}},
            {"reconcile": "apps"},
            {"reconcile": "apps"},
        ]);
        assert_eq!(apply(&three_commits(), &cuts).steps(), expected);
    }

    #[test]
    fn without_its_first_reconcile_a_kustomization_is_created_later() {
        let cuts = [&Cut::Step(1), &Cut::Objects(vec![map("a"), map("b")])];
        let expected = json!([
            {"commit": {"README.md": "Hello", "c.yaml": manifest("c")}},
            {"kustomization": {"name": "apps"}},
            {"commit": {"c.yaml": null}},
            {"reconcile": "apps"},
        ]);
        assert_eq!(apply(&three_commits(), &cuts).steps(), expected);
    }

    #[test]
    fn a_field_goes_from_every_spec() {
        let step = |spec| json!({"kustomization": {"name": "apps", "spec": spec}});
        let draft = Draft::example(json!([step(json!({"force": true})), step(json!({"force": true, "wait": true}))]));
        let expected = json!([{"kustomization": {"name": "apps"}}, step(json!({"wait": true}))]);
        assert!(all(&draft, 1).iter().any(|cut| apply(&draft, &[cut]).steps() == expected));
    }

    #[test]
    fn every_cut_changes_something_and_no_two_are_alike() {
        let draft = three_commits();
        let smaller: Vec<_> = all(&draft, 1).iter().map(|cut| apply(&draft, &[cut]).steps()).collect();
        assert_eq!(smaller.len(), 9, "cutting `c` is the same as cutting the commit that adds it");
        assert!(!smaller.contains(&draft.steps()));
    }
}
