//! Writes the steps that bring each change of the apps to Flux, and keeps the model in step.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::app::App;
use super::feature::Feature::{CommitRef, NamedRef, Nested, OciSource, SemverRef, Sibling, TagRef};
use super::files::{self, Files};
use super::manifests::{Entry, SIBLING};
use super::model::Model;
use super::spec::{self, merged};
use crate::flux::{self, kustomize::kustomization_id};
use crate::scenario::driver::NEVER;
use crate::scenario::layout::line;

/// The position of the app that the features are about.
pub const MAIN: usize = 0;
const PARENT: &str = "fleet";

#[derive(Default)]
pub struct Script {
    pub steps: Vec<Value>,
    pub apps: Vec<App>,
    pub model: Model,
    /// It is none of `apps`, since no step is about it: the fetches for the main app wake it.
    sibling: Option<App>,
    /// What Flux has last been given of each app: its files and its spec.
    delivered: BTreeMap<&'static str, (Files, Value)>,
    /// The files of each app that the repository has.
    committed: BTreeMap<&'static str, Files>,
    releases: usize,
}

impl Script {
    pub fn step(&mut self, kind: &str, value: impl serde::Serialize) {
        self.steps.push(json!({kind: value}));
    }

    /// Commits what has changed, and has Flux look at each app that this concerns, the last one first.
    pub fn deliver(&mut self) {
        self.deliver_in_order((0..self.apps.len()).rev());
    }

    pub fn deliver_in_order(&mut self, positions: impl Iterator<Item = usize>) {
        let has_new_sibling = self.renew_sibling();
        self.commit(self.apps.iter().chain(&self.sibling).map(|app| (app.name, files::of(app))).collect());
        for position in positions {
            let app = self.apps[position].clone();
            let (files, spec) = (self.committed[app.name].clone(), spec::kustomization(&app));
            let before = self.delivered.insert(app.name, (files.clone(), spec.clone()));
            let has_new_files = before.as_ref().is_none_or(|(old, _)| *old != files);
            let is_woken = has_new_files && self.release(&app, before.is_none());
            match before {
                Some((_, old)) if old == spec && is_woken => self.foresee(position),
                Some((_, old)) if old == spec && has_new_files => self.reconcile(position),
                Some((_, old)) if old == spec => {}
                _ => self.put(position, spec),
            }
        }
        if let Some(sibling) = self.sibling.clone() {
            if has_new_sibling {
                let spec = json!({"path": format!("./{SIBLING}"), "sourceRef": spec::source_of(&self.apps[MAIN])});
                self.step("kustomization", json!({"name": SIBLING, "spec": spec}));
            }
            self.model.reconcile(&sibling, &[]);
        }
    }

    /// Gives it another object whenever the main app's files change. Returns whether that was its first.
    fn renew_sibling(&mut self) -> bool {
        let main = &self.apps[MAIN];
        if !main.has(Sibling) || self.committed.get(main.name) == Some(&files::of(main)) {
            return false;
        }
        let mut entry = Entry::config_map(SIBLING);
        entry.manifest["metadata"]["name"] = format!("{SIBLING}-{}", self.steps.len()).into();
        self.sibling.replace(App { entries: vec![entry], ..App::empty(SIBLING, main.dice) }).is_none()
    }

    pub fn reconcile(&mut self, position: usize) {
        self.step("reconcile", self.apps[position].name);
        self.foresee(position);
    }

    pub fn delete_main_app(&mut self) {
        let app = self.apps[MAIN].clone();
        if app.has(Nested) {
            self.tell_parent("README.md", "No more than this.".into());
        } else {
            self.step("delete", kustomization_id(app.name).to_string());
        }
        self.model.finalize(&app);
    }

    /// What the model says of the cluster now.
    pub fn expect(&mut self, id: &str) {
        // A `null` among the fields stands for one that is absent, so those must not be merged.
        let mut main = self.model.objects();
        json_patch::merge(
            &mut main,
            &merged([json!({"id": id})].into_iter().chain(self.model.status(&self.apps[MAIN]))),
        );
        let of_other =
            |app: &App| Some(merged([self.model.status(app)?, json!({"id": format!("{id}-in-{}", app.name)})]));
        let others = self.apps[MAIN + 1..].iter().chain(&self.sibling).filter_map(of_other).collect_vec();
        [main].into_iter().chain(others).for_each(|expectation| self.step("expect", expectation));
    }

    fn foresee(&mut self, position: usize) {
        let app = &self.apps[position];
        let others = self.apps.iter().filter(|other| other.name != app.name);
        self.model.reconcile(app, &others.flat_map(App::declared).collect_vec());
    }

    fn commit(&mut self, all: Vec<(&'static str, Files)>) {
        let mut changes = Files::new();
        for (name, files) in all {
            let old = self.committed.insert(name, files.clone()).unwrap_or_default();
            changes
                .extend(old.keys().filter(|path| !files.contains_key(*path)).map(|path| (path.clone(), Value::Null)));
            changes.extend(files.into_iter().filter(|(path, content)| old.get(path) != Some(content)));
        }
        if !changes.is_empty() {
            self.step("commit", changes);
        }
    }

    /// Makes the latest commit the one that the app's source leads to. Returns whether that wakes the app.
    fn release(&mut self, app: &App, is_new: bool) -> bool {
        let (tag, is_pinned) =
            (format!("v1.0.{}", self.releases), app.features.has_any(&[TagRef, CommitRef, NamedRef]));
        if is_pinned || app.has(SemverRef) {
            self.releases += 1;
            self.step("tag", &tag);
        } else if app.has(OciSource) {
            self.step("publish", json!({}));
        }
        if let Some(source) = spec::source(app, &tag).filter(|_| is_new || is_pinned) {
            self.step("source", source);
        }
        is_pinned
    }

    fn put(&mut self, position: usize, spec: Value) {
        let name = self.apps[position].name;
        if self.apps[position].has(Nested) {
            let spec = merged([json!({"prune": true, "interval": NEVER}), spec]);
            let mut child = flux::manifest(&kustomization_id(name), spec);
            // Otherwise its first reconcile would only add this.
            child["metadata"]["finalizers"] = json!([flux::FINALIZER]);
            self.tell_parent(&format!("{name}.yaml"), line(&child));
        } else {
            self.step("kustomization", json!({"name": name, "spec": spec}));
        }
        self.foresee(position);
    }

    /// The parent's folder then has only this file.
    fn tell_parent(&mut self, file: &str, text: String) {
        let exists = self.committed.contains_key(PARENT);
        self.commit(vec![(PARENT, Files::from_iter([(format!("{PARENT}/{file}"), text.into())]))]);
        if exists {
            self.step("reconcile", PARENT);
        } else {
            self.step("kustomization", json!({"name": PARENT, "spec": {"path": format!("./{PARENT}")}}));
        }
    }
}
