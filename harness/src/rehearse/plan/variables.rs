//! The variables that a Kustomization's files use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::cluster::ClusterPlan;
use super::reach::Reach;
use super::revision::Revision;
use crate::flux::Ownership;
use crate::flux::kustomize::Kustomizations;
use crate::model::object::{Kind, Object, World};
use crate::model::text::decode_lossy;
use crate::rehearse::facts::Facts;
use crate::rehearse::marks;

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<escapes>\$*)\$\{(?<name>[A-Za-z_][A-Za-z0-9_]*)(?<default>:?=|:-)?").unwrap());

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static WHOLE_USE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(?<inside>[^}]*)\}+").unwrap());
/// With more combinations of values than this, each variable stands for anything.
const MAX_EXPANSIONS: usize = 64;

/// The text with the value of each variable in its place, or with `*` where that is not known.
pub fn as_pattern(text: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let known = |found: &Captures| value_of(&found["inside"]).filter(|value| !value.contains('$'));
    WHOLE_USE.replace_all(text, |found: &Captures| known(found).unwrap_or("*".into())).into()
}

/// The patterns for each combination of the values that its variables may have.
pub fn expansions(text: &str, values: &BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    let used = WHOLE_USE.captures_iter(text).filter_map(|found| values.get_key_value(&found["inside"]));
    let choices = used.unique().map(|(name, values)| values.iter().map(move |value| (name.as_str(), value)));
    let combinations =
        choices.multi_cartesian_product().take(MAX_EXPANSIONS + 1).map(BTreeMap::from_iter).collect_vec();
    if combinations.len() > MAX_EXPANSIONS {
        return vec![as_pattern(text, |_| None)];
    }
    combinations.iter().map(|chosen| as_pattern(text, |name| chosen.get(name).copied().cloned())).collect()
}

/// Each with whether all its uses have a default.
pub fn used_by(kustomization: &Object, revision: &Revision) -> BTreeMap<String, bool> {
    let mut used = in_files(&Reach::of(kustomization, revision).files, revision);
    add_uses(&kustomization["spec"].to_string(), &mut used);
    used
}

/// Those that it uses without a default, and that neither its spec nor its ConfigMaps and Secrets are known to set.
pub fn unset_in(kustomization: &Object, written: &World, revision: &Revision, facts: &Facts) -> Vec<String> {
    let post_build = &kustomization["spec"]["postBuild"];
    if post_build.is_null() {
        return Vec::new();
    }
    let holders = Kustomizations.value_holders(kustomization);
    let sets = |holder: &Object, name: &str| {
        !holder["data"][name].is_null() && (!may_not_exist(holder, kustomization) || facts.variable(name).is_known())
    };
    let is_set = |name: &str| {
        let mut holders = holders.iter().filter_map(|id| written.get(id));
        !post_build["substitute"][name].is_null() || holders.any(|holder| sets(holder, name))
    };
    let used = used_by(kustomization, revision).into_iter();
    used.filter(|(name, has_default)| !has_default && !is_set(name)).map(|(name, _)| name).collect()
}

/// Whether the lab has made this ConfigMap up, though the Kustomization calls it optional.
pub fn may_not_exist(holder: &Object, kustomization: &Object) -> bool {
    let mut references = kustomization.items("/spec/postBuild/substituteFrom").iter();
    holder.is(Kind::CONFIG_MAP)
        && marks::is_stand_in(holder)
        && references.any(|reference| reference["name"] == holder.name() && reference["optional"] == true)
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
