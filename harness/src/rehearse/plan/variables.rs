//! The variables that a Kustomization's files use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::cluster::ClusterPlan;
use super::reach::Reach;
use super::revision::Revision;
use crate::model::object::Object;
use crate::model::text::decode_lossy;

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<escapes>\$*)\$\{(?<name>[A-Za-z_][A-Za-z0-9_]*)(?<default>:?=|:-)?").unwrap());

/// Each with whether all its uses have a default.
pub fn used_by(kustomization: &Object, revision: &Revision) -> BTreeMap<String, bool> {
    let mut used = in_files(&Reach::of(kustomization, revision).files, revision);
    add_uses(&kustomization["spec"].to_string(), &mut used);
    used
}

pub fn used_at_base(plan: &ClusterPlan) -> BTreeSet<String> {
    let reaches = plan.reaches(|sides| &sides.base);
    reaches.iter().flat_map(|(revision, reach)| in_files(&reach.files, revision).into_keys()).collect()
}

fn in_files(paths: &BTreeSet<String>, revision: &Revision) -> BTreeMap<String, bool> {
    let mut used = BTreeMap::new();
    for content in paths.iter().filter_map(|path| revision.tree().file(path)) {
        add_uses(&decode_lossy(content), &mut used);
    }
    used
}

fn add_uses(text: &str, used: &mut BTreeMap<String, bool>) {
    if !text.contains("${") {
        return;
    }
    // `$${NAME}` stays as text.
    for found in VARIABLE.captures_iter(text).filter(|found| found["escapes"].len() % 2 == 0) {
        *used.entry(found["name"].into()).or_insert(true) &= found.name("default").is_some();
    }
}
