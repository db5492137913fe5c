//! Chooses the earlier commits that a lab has to live through, because the cluster may not hold what the base says.
//!
//! Flux keeps what it applied last while a Kustomization is suspended, broken or refused, and prunes that later. A lab
//! that starts at the base would have nothing to lose.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use super::cluster::ClusterPlan;
use super::reach::path_of;
use super::revision::is_yaml;
use super::{readers, standing};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, Owner, Ownership};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::text::decode_lossy;
use crate::model::tree::below;
use crate::model::yaml;
use crate::rehearse::record::{Lag, Observation};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::{content_differs, is_lost};
use crate::render::overlay;

/// How many of the commits that touch the files in question are looked at.
pub const MAX_COMMITS: usize = 400;
/// How many commits are replayed for each of the three reasons.
const MAX_STAGES: usize = 8;
/// The API server refuses to change these fields of these kinds.
const IMMUTABLE: [(&str, &[&str]); 12] = [
    ("Deployment", &["/spec/selector"]),
    ("DaemonSet", &["/spec/selector"]),
    ("ReplicaSet", &["/spec/selector"]),
    (
        "StatefulSet",
        &["/spec/selector", "/spec/serviceName", "/spec/podManagementPolicy", "/spec/volumeClaimTemplates"],
    ),
    ("Job", &["/spec"]),
    ("Pod", &["/spec"]),
    ("PersistentVolumeClaim", &["/spec"]),
    ("PersistentVolume", &["/spec"]),
    ("Service", &["/spec/clusterIP", "/spec/clusterIPs", "/spec/type", "/spec/loadBalancerClass"]),
    ("Secret", &["/type"]),
    ("RoleBinding", &["/roleRef"]),
    ("ClusterRoleBinding", &["/roleRef"]),
];

/// What one commit did to some files.
pub struct Commit {
    /// `None` for the first commit of the repository, or of a shallow clone.
    pub parent: Option<String>,
    pub id: String,
    pub edits: Vec<Edit>,
}

pub struct Edit {
    pub path: String,
    /// `None` where there is no such file.
    pub content: Sides<Option<bytes::Bytes>>,
}

/// The owners whose past could change the verdict.
pub struct Inquiry {
    /// They have to live through each commit, while all others wait.
    pub owners: BTreeSet<ObjectId>,
    /// The files and folders that decide what they apply.
    pub paths: BTreeSet<String>,
    /// Those of the owners that a snapshot shows to be behind.
    pub lags: Vec<Lag>,
    /// Those of the paths that belong to an owner which is broken at the base.
    broken_paths: BTreeSet<String>,
    /// The names of the owners, their sources, and the ConfigMaps and Secrets with their variables.
    names: BTreeSet<String>,
    /// The files of the charts in git, and the names of their sources. Flux releases those only with a chart's next version.
    chart_files: BTreeSet<String>,
    chart_sources: BTreeSet<String>,
    /// Such an object keeps the labels of its first owner, and no later one prunes it.
    loses_a_skipped_object: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Risk {
    /// It touches an owner that is broken at the base.
    Breakage,
    /// Flux may have refused it, or passed over a part of it.
    Refusal,
    Suspension,
}

impl Inquiry {
    /// `None` if the change does the same to whatever the cluster holds. `touched` read a changed file.
    pub fn new(
        plan: &ClusterPlan,
        written: Sides<&World>,
        touched: &BTreeSet<ObjectId>,
        observation: Option<&Observation>,
    ) -> Option<Self> {
        let concerned = concerned(written, touched);
        let base = written.base;
        let mut owners: BTreeSet<_> =
            standing::with_dependencies(concerned.iter().cloned(), base).into_iter().collect();
        let mut inputs = owners.iter().filter_map(|id| Owner::find(id, base)).flat_map(inputs_of).collect_vec();
        let releases =
            concerned.iter().filter(|id| id.is(Kind::HELM_RELEASE)).filter_map(|id| base.get(id)).collect_vec();
        let sources = releases.iter().map(|release| readers::source_of(release, base));
        let chart_sources = sources.filter(|source| source.is(Kind::GIT_REPOSITORY)).collect_vec();
        inputs.extend(releases.iter().map(|release| readers::source_of(release, base)));
        let classes = base.of(Kind::STORAGE_CLASS).map(Object::id).collect_vec();
        owners.extend(inputs.iter().chain(&classes).filter_map(|id| flux::owner_of(base.get(id)?)));
        let ancestors = owners.iter().flat_map(|id| flux::lineage(id, base)).map(|owner| owner.id()).collect_vec();
        owners = standing::with_dependencies(ancestors, base).into_iter().collect();

        let mut inquiry = Self {
            names: owners.iter().chain(&inputs).map(|id| id.name.clone()).collect(),
            paths: BTreeSet::new(),
            lags: observation
                .iter()
                .flat_map(|seen| &seen.lags)
                .filter(|lag| owners.contains(&lag.owner))
                .cloned()
                .collect(),
            broken_paths: BTreeSet::new(),
            chart_files: releases.iter().flat_map(|release| readers::files_of(release, base, plan)).collect(),
            chart_sources: chart_sources.into_iter().map(|source| source.name).collect(),
            loses_a_skipped_object: base
                .all()
                .any(|object| flux::hands_off(object).is_some() && is_lost(&object.id(), written)),
            owners,
        };
        for owner in inquiry.owners.iter().filter_map(|id| Owner::find(id, base)) {
            let paths = paths_of(owner, base, plan);
            if standing::is_broken_in_git(&owner) {
                inquiry.broken_paths.extend(paths.iter().cloned());
            }
            inquiry.paths.extend(paths);
        }
        let may_unblock = inquiry.risk_of(&edits_of(plan)).is_some();
        let may_matter = may_unblock || concerned.iter().any(|id| does_more_than_update(id, written));
        // A snapshot does not show which versions a CRD has stored, nor what a chart in git or a skipped object holds.
        let is_seen = inquiry.owners.iter().all(|id| plan.facts.is_current_for(id))
            && plan.facts.snapshot.as_ref().is_some_and(|snapshot| snapshot.knows_the_storage())
            && !base.of(Kind::CRD).any(|crd| content_differs(&crd.id(), written))
            && inquiry.chart_files.is_empty()
            && !inquiry.loses_a_skipped_object;
        let is_needed = !inquiry.lags.is_empty() || (may_matter && !is_seen);
        (!concerned.is_empty() && !inquiry.paths.is_empty() && is_needed).then_some(inquiry)
    }

    /// The commits to replay, the oldest first, and whether they leave none out. `log` has the newest first.
    pub fn stages(&self, log: &[Commit]) -> (Vec<String>, bool) {
        let mut is_whole = log.len() < MAX_COMMITS;
        let (mut stages, mut taken) = (Vec::new(), Vec::new());
        for commit in log {
            let (Some(risk), Some(parent)) = (self.risk_of(&commit.edits), &commit.parent) else { continue };
            if taken.iter().filter(|other| **other == risk).count() == MAX_STAGES {
                is_whole = false;
                continue;
            }
            taken.push(risk);
            // A source has to be suspended before the next commit arrives, or it would fetch that.
            if risk == Risk::Suspension {
                stages.push(commit.id.clone());
            }
            stages.push(parent.clone());
        }
        (stages.into_iter().rev().dedup().collect(), is_whole)
    }

    fn risk_of(&self, edits: &[Edit]) -> Option<Risk> {
        let is_among =
            |paths: &BTreeSet<String>, edit: &Edit| paths.iter().any(|path| below(path, &edit.path).is_some());
        let edits = edits.iter().filter(|edit| is_among(&self.paths, edit)).collect_vec();
        let breakage = edits.iter().any(|edit| is_among(&self.broken_paths, edit)).then_some(Risk::Breakage);
        let of_files = edits
            .iter()
            .any(|edit| {
                changes_many_objects(edit) || (edit.content.base.is_some() && self.chart_files.contains(&edit.path))
            })
            .then_some(Risk::Refusal);

        let old = edits.iter().flat_map(|edit| edit.manifests().base).collect_vec();
        let new = edits.iter().flat_map(|edit| edit.manifests().head).collect_vec();
        let changed = new.iter().filter(|manifest| !old.contains(manifest));
        let changed = changed.map(|manifest| (old.iter().find(|other| other.id() == manifest.id()), Some(manifest)));
        let removed = old.iter().filter(|manifest| new.iter().all(|other| other.id() != manifest.id()));
        let pairs = changed.chain(removed.map(|manifest| (Some(manifest), None)));
        pairs.filter_map(|(before, after)| self.risk_between(before, after)).chain(breakage).chain(of_files).max()
    }

    fn risk_between(&self, before: Option<&Object>, after: Option<&Object>) -> Option<Risk> {
        let manifest = after.or(before)?;
        let is_concerned = self.names.contains(manifest.name());
        if is_concerned && before.is_some_and(FluxObject::is_suspended) != after.is_some_and(FluxObject::is_suspended) {
            return Some(Risk::Suspension);
        }
        // A volume keeps the reclaim policy that its class had when it was made.
        if manifest.is(Kind::STORAGE_CLASS) || (is_concerned && after.is_none()) {
            return Some(Risk::Refusal);
        }
        let may_change_hands =
            (is_concerned && manifest.is(Kind::KUSTOMIZATION)) || flux::hands_off(manifest).is_some();
        if self.loses_a_skipped_object && before.is_none() && may_change_hands {
            return Some(Risk::Refusal);
        }
        let (before, after) = before.zip(after)?;
        let differs_at = |pointer: &&str| before.pointer(pointer) != after.pointer(pointer);
        let immutable = IMMUTABLE.iter().filter(|(kind, _)| after["kind"] == *kind).flat_map(|(_, fields)| *fields);
        let decides_for_others = is_concerned && (after.is(Kind::KUSTOMIZATION) || after.is(Kind::CONFIG_MAP));
        let has_a_chart = after.is(Kind::GIT_REPOSITORY) && self.chart_sources.contains(after.name());
        let is_risky = decides_for_others
            || (has_a_chart && differs_at(&"/spec/ref"))
            || immutable.into_iter().any(differs_at)
            || before["immutable"] == true
            || after.is(Kind::CRD) && (differs_at(&"/spec/scope") || versions_of(before) != versions_of(after))
            || [before, after].iter().any(|version| has_a_policy_on_applying(version));
        is_risky.then_some(Risk::Refusal)
    }
}

impl Edit {
    pub fn manifests(&self) -> Sides<Vec<Object>> {
        self.content.map(|content| match content {
            Some(content) if is_yaml(&self.path) => yaml::objects_leniently(&decode_lossy(content)).unwrap_or_default(),
            _ => Vec::new(),
        })
    }
}

/// The owners at the base that the change reaches, and those that wait for one of them.
fn concerned(written: Sides<&World>, touched: &BTreeSet<ObjectId>) -> BTreeSet<ObjectId> {
    let is_reached = |owner: &Owner| {
        let id = owner.id();
        let recovers = !owner.holds("Ready") && written.head.get(&id).is_some_and(|after| after.holds("Ready"));
        let thaws = standing::suspension_of(&id, written.base) != standing::suspension_of(&id, written.head);
        let inputs_differ = inputs_of(*owner).into_iter().chain([id.clone()]).any(|id| content_differs(&id, written));
        touched.contains(&id) || recovers || thaws || inputs_differ
    };
    let reached: BTreeSet<_> = flux::owners(written.base).filter(is_reached).map(|owner| owner.id()).collect();
    let is_blocking =
        |id: &ObjectId| reached.contains(id) && written.base.get(id).is_some_and(standing::is_broken_in_git);
    let all = flux::owners(written.base).map(|owner| owner.id());
    let waiting = all.filter(|id| standing::with_dependencies([id.clone()], written.base).iter().any(is_blocking));
    waiting.chain(reached.iter().cloned()).collect()
}

fn does_more_than_update(id: &ObjectId, written: Sides<&World>) -> bool {
    let (Some(before), Some(after)) = (Owner::find(id, written.base), Owner::find(id, written.head)) else {
        return true;
    };
    let tracked = after.tracked(written.head);
    let loses_an_object = before.tracked(written.base).iter().any(|id| !tracked.contains(id) || is_lost(id, written));
    let thaws =
        standing::suspension_of(id, written.base).is_some() && standing::suspension_of(id, written.head).is_none();
    let fails = standing::is_broken_in_git(&before) || standing::is_broken_in_git(&after);
    let inputs_differ = inputs_of(before).into_iter().any(|id| content_differs(&id, written));
    loses_an_object || thaws || fails || inputs_differ || (id.is(Kind::KUSTOMIZATION) && content_differs(id, written))
}

fn inputs_of(owner: Owner) -> Vec<ObjectId> {
    owner.value_holders().into_iter().chain([owner.source()]).collect()
}

/// Its folder, which earlier had other files, and what it reads elsewhere. A root also has the file that declares it.
fn paths_of(owner: Owner, written: &World, plan: &ClusterPlan) -> BTreeSet<String> {
    let mut paths = readers::files_of(&owner, written, plan);
    let source = readers::served_for(&Kustomizations.source(&owner), written, plan);
    if owner.is(Kind::KUSTOMIZATION) && source.is_some_and(|served| std::ptr::eq(served, plan.own())) {
        let folder = path_of(&owner);
        paths.retain(|path| below(&folder, path).is_none());
        paths.insert(folder);
    } else if owner.is(Kind::KUSTOMIZATION) && source.is_some() {
        let generators = written.of(super::artifacts::GENERATOR);
        paths = generators.flat_map(super::artifacts::prefixes).collect();
    }
    if flux::owner_of(&owner).is_none() {
        let declaring = plan.own().revisions.base.documents().filter(|(_, manifest)| manifest.name() == owner.name());
        paths.extend(declaring.map(|(path, _)| path.to_owned()));
    }
    paths
}

fn edits_of(plan: &ClusterPlan) -> Vec<Edit> {
    let own = plan.own();
    let edit =
        |path: &String| Edit { path: path.clone(), content: own.revisions.map(|side| side.tree().file(path).cloned()) };
    own.changed.iter().map(edit).collect()
}

/// Labels, patches and the like can change any field. Flux releases a chart's files only with its next version.
fn changes_many_objects(edit: &Edit) -> bool {
    let name = edit.path.rsplit('/').next().unwrap_or_default();
    if name == "Chart.yaml" || edit.path.contains("/templates/") {
        return edit.content.base.is_some();
    }
    if !overlay::FILE_NAMES.contains(&name) || edit.content.base.is_none() || edit.content.head.is_none() {
        return false;
    }
    let transformations = edit.content.map(|content| {
        let mut fields = yaml::first_leniently(&decode_lossy(content.as_deref()?)).ok()?.as_object()?.clone();
        fields.retain(|key, _| !["apiVersion", "kind", "resources", "images"].contains(&key.as_str()));
        Some(Value::from(fields))
    });
    transformations.base != transformations.head
}

/// The API server refuses to drop a version that it has ever stored.
fn versions_of(crd: &Object) -> Vec<[&Value; 2]> {
    crd.items("/spec/versions").iter().map(|version| [&version["name"], &version["storage"]]).collect()
}

fn has_a_policy_on_applying(manifest: &Object) -> bool {
    flux::hands_off(manifest).is_some() || Kustomizations::is_forced(manifest)
}
