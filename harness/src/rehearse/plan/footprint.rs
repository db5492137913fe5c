//! Whether a cluster may read a changed file, told from the files alone. No lab starts for one that cannot, so each
//! doubt counts as a yes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::cluster::ClusterPlan;
use super::reach::Reach;
use super::readers::{self, RESOURCE_SET};
use super::revision::{IGNORE_FILE, Revision};
use super::{artifacts, charts, parts, variables};
use crate::model::json::{keyed_texts, texts};
use crate::model::object::{Kind, Object};
use crate::model::text::fits;
use crate::model::tree::{below, join};
use crate::render::{ignore, overlay};

/// All that the Kustomizations of a cluster may build on one side, whatever their patches and variables make of them.
struct Footprint<'p> {
    plan: &'p ClusterPlan,
    side: &'p Revision,
    reach: Reach<'p>,
    parts: Vec<Object>,
}

/// The changed files that the cluster may read.
pub fn changed_files(plan: &ClusterPlan) -> BTreeSet<String> {
    let own = plan.own();
    let mut others = plan.repositories.values().filter(|served| !std::ptr::eq(*served, own));
    let instance = plan.instance();
    let starts_differently = plan.roots.base != plan.roots.head || instance.base != instance.head;
    if own.changed.is_empty() || starts_differently || others.any(|served| !served.changed.is_empty()) {
        return own.changed.clone();
    }
    let read_from = |side| {
        let footprint = Footprint::new(plan, side);
        own.changed.iter().filter(|path| footprint.may_read(path)).cloned().collect::<BTreeSet<_>>()
    };
    let at_base = read_from(&own.revisions.base);
    let has_new_files = own.changed.iter().any(|path| own.revisions.base.tree().file(path).is_none());
    // Only a file that is read or a new one can make the head read more.
    if at_base.is_empty() && !has_new_files { at_base } else { &at_base | &read_from(&own.revisions.head) }
}

/// Whether a source leaves out a kustomization.yaml, so that Flux builds other files than that names.
pub fn hides_a_kustomization(files: &BTreeSet<String>, manifests: &[&Object], side: &Revision) -> bool {
    let patterns = manifests.iter().filter(|manifest| manifest.is(Kind::GIT_REPOSITORY));
    let patterns = patterns.map(|source| source.text("/spec/ignore")).chain([""]).unique();
    let is_kustomization = |path: &str| overlay::FILE_NAMES.iter().any(|name| path.ends_with(name));
    let read = side.tree().filtered(|path, is_folder| is_folder || files.contains(path) || path.ends_with(IGNORE_FILE));
    patterns.map(|patterns| ignore::apply(&read, patterns)).any(|left| {
        let is_replaced =
            |path: &String| left.files_in(&join(path, "..")).next().is_some() && left.file(path).is_none();
        files.iter().any(|path| is_kustomization(path) && is_replaced(path))
    })
}

impl<'p> Footprint<'p> {
    fn new(plan: &'p ClusterPlan, side: &'p Revision) -> Self {
        let roots = plan.roots.base.iter();
        let mut footprint = Self {
            plan,
            side,
            reach: Reach::below(roots.clone(), side),
            parts: roots.flat_map(|root| parts::of_value(Value::clone(root))).collect(),
        };
        let mut searched = BTreeSet::new();
        while searched.len() < footprint.reach.files.len() {
            footprint.parts.extend(parts::of_files(&(&footprint.reach.files - &searched), side));
            searched.clone_from(&footprint.reach.files);
            for folder in footprint.folders_named() {
                footprint.reach.visit(folder);
            }
            footprint.reach = footprint.reach.with_children();
        }
        footprint
    }

    fn may_read(&self, path: &str) -> bool {
        let has = |is_wanted: &dyn Fn(&Object) -> bool| self.parts.iter().any(is_wanted);
        if self.reach.files.contains(path) || path.ends_with(IGNORE_FILE) || has(&|part| copies(part, path)) {
            return true;
        }
        if has(&|part| part.is(Kind::HELM_RELEASE) || part.is(Kind::HELM_CHART))
            && (charts::is_part_of_one(path, self.side.tree()) || has(&|part| takes_values_from(part, path)))
        {
            return true;
        }
        if self.reach.has_unknown_manifests {
            return true;
        }
        let is_documentation = path.ends_with(".md") || path.starts_with(".github/");
        let may_read_anything =
            has(&|part| part.is(RESOURCE_SET) || readers::is_foreign_reader(part, &self.plan.facts));
        if readers::is_usable(path, self.side) {
            return may_read_anything || self.has_files_from_elsewhere();
        }
        may_read_anything && !is_documentation
    }

    /// What comes from elsewhere may have a Kustomization for this repository, or be packed from it.
    fn has_files_from_elsewhere(&self) -> bool {
        let manifests = self.plan.roots.base.iter().chain(self.reach.manifests.iter().copied()).collect_vec();
        let is_elsewhere = |part: &Object| {
            let source = &part["spec"]["sourceRef"];
            part["kind"] == Kind::KUSTOMIZATION.kind && source["name"].is_string() && !self.is_own(source)
        };
        self.parts.iter().any(is_elsewhere)
            || self.reach.files.iter().any(|path| self.side.gap_at(path).is_some())
            || hides_a_kustomization(&self.reach.files, &manifests, self.side)
    }

    fn is_own(&self, source_ref: &Value) -> bool {
        self.plan.root_source().is_some_and(|own| source_ref["name"] == own.name && source_ref["kind"] == own.kind)
    }

    /// Those that a Kustomization may get as its path or as a component.
    fn folders_named(&self) -> BTreeSet<String> {
        let values = self.values_of_variables();
        let written = self.parts.iter().flat_map(|part| self.places_in(part)).unique();
        let patterns = written.flat_map(|place| variables::expansions(&place, &values)).map(|place| join("", &place));
        let (vague, exact): (Vec<_>, Vec<_>) = patterns.unique().partition(|pattern| pattern.contains('*'));
        let fitting = self.side.tree().folders().filter(|folder| vague.iter().any(|pattern| fits(pattern, folder)));
        fitting.map(String::from).chain(exact).collect()
    }

    fn places_in(&self, part: &Object) -> Vec<String> {
        let spec = &part["spec"];
        let mut places = Vec::new();
        let is_at_the_top = part.is(Kind::KUSTOMIZATION) && self.is_own(&spec["sourceRef"]);
        let path = part.text("/spec/path");
        if is_at_the_top || !join("", path).is_empty() {
            places.push(path.to_owned());
        }
        for component in texts(&spec["components"]) {
            // A patch does not show which folder the component is relative to.
            let anywhere = || format!("*{}", join("", component));
            places.push(if path.is_empty() || path.contains('$') { anywhere() } else { join(path, component) });
        }
        // A chart can make a Kustomization, and its values then say which folder that reads.
        let in_values = keyed_texts(&spec["values"]).into_iter().filter(|(key, _)| *key == "path");
        let in_values = in_values.map(|(_, path)| path).filter(|path| !path.starts_with(['/', '$']));
        places.extend(in_values.filter(|path| !join("", path).is_empty()).map(String::from));

        let is_a_place = |field: &&str| field.contains("spec.path") || field.contains("spec.components");
        let fields = [&part["replacements"], &part["targets"]].into_iter().flat_map(texts);
        places.extend(fields.filter(is_a_place).map(|_| "*".into()));
        places
    }

    /// Each value that anything in the cluster gives a variable.
    fn values_of_variables(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut values = BTreeMap::<_, BTreeSet<_>>::new();
        for part in self.parts.iter().filter(|part| !part.is(Kind::CRD)) {
            let literals = part.items("/configMapGenerator").iter().chain(part.items("/secretGenerator"));
            let literals = literals.flat_map(texts).filter_map(|literal| literal.split_once('='));
            let maps = [&part["spec"]["postBuild"]["substitute"], &part["data"], &part["stringData"]];
            for (name, value) in maps.into_iter().flat_map(keyed_texts).chain(literals) {
                let is_encoded = part.is(Kind::SECRET) && !part["data"][name].is_null();
                let value = if is_encoded { "*" } else { value.trim_matches('"') };
                if value != format!("${{{name}}}") {
                    values.entry(name.to_owned()).or_default().insert(value.to_owned());
                }
            }
        }
        for (name, values) in &mut values {
            values.extend(self.plan.facts.variable(name).known());
        }
        // A generator may also take its values from files.
        let takes_files = |part: &Object| keyed_texts(part).iter().any(|(key, _)| ["envs", "env"].contains(key));
        if self.parts.iter().any(|part| part["spec"].is_null() && takes_files(part)) {
            values.clear();
        }
        values
    }
}

/// Whether this is a source or a generator that takes the file as it is, or a tool that has it in its folder.
fn copies(part: &Object, path: &str) -> bool {
    let included = part.items("/spec/include").iter().filter(|_| part.is(Kind::GIT_REPOSITORY));
    let mut prefixes = included.map(|include| join("", include["fromPath"].as_str().unwrap_or_default())).collect_vec();
    if part.is(artifacts::GENERATOR) {
        prefixes.extend(artifacts::prefixes(part));
    }
    let is_a_tool = part["spec"]["sourceRef"].is_object() && part["kind"] != Kind::KUSTOMIZATION.kind;
    let folder = part["spec"]["path"].as_str().filter(|_| is_a_tool);
    prefixes.iter().any(|prefix| path.starts_with(prefix))
        || folder.is_some_and(|folder| below(&join("", folder), path).is_some())
}

fn takes_values_from(part: &Object, path: &str) -> bool {
    let mut named = keyed_texts(&part["spec"]).into_iter().filter(|(key, _)| key.starts_with("valuesFile"));
    named.any(|(_, file)| fits(&join("", &variables::as_pattern(file, |_| None)), path))
}
