//! Compares a snapshot with the repository: whether it is of this cluster, and how far the cluster has followed git.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::address::plain_url;
use super::cluster::ClusterPlan;
use super::reach::{Reach, path_of};
use super::variables;
use crate::flux;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Doubt, Unrehearsed};
use crate::model::snapshot::{OWNER_FIELDS, Owner, Snapshot, commit_in};
use crate::model::text::fits;
use crate::model::tree::below;
use crate::rehearse::facts::Facts;
use crate::rehearse::record::{Lag, Observation};

/// Returns the source of the root Kustomization in the snapshot. `Err` says why the snapshot is of another cluster.
pub fn root_source(snapshot: &Snapshot, plan: &ClusterPlan) -> Result<ObjectId, String> {
    let roots = plan.roots.base.iter().filter(|root| root.is(Kind::KUSTOMIZATION)).collect_vec();
    let builds_the_same =
        |real: &Owner, root: &Object| fits(&variables::as_pattern(&path_of(root), |_| None), &real.path());
    for root in &roots {
        if let Some(real) = snapshot.owner(&root.id()).filter(|real| !builds_the_same(real, root)) {
            return Err(format!("its {} reconciles ./{}, and not ./{}", real.id, real.path(), path_of(root)));
        }
    }
    // A root that is not in git may have any name, but one cluster does not apply another's root as its own.
    let is_a_root = |real: &Owner| {
        snapshot.object(&real.id).is_none_or(|live| live.applied_by.as_ref().is_none_or(|by| *by == real.id))
    };
    let counterpart = |root: &&Object| {
        let by_path = || kustomizations(snapshot).find(|real| is_a_root(real) && builds_the_same(real, root));
        snapshot.owner(&root.id()).or_else(by_path)
    };
    let found = roots.iter().filter_map(counterpart).min_by_key(|real| real.path().is_empty());
    found.map(|real| real.source.clone()).ok_or_else(|| format!("it has no root for {}", plan.entry))
}

pub fn has_the_url(snapshot: &Snapshot, source: &ObjectId, plan: &ClusterPlan) -> bool {
    let of_roots = plan.roots.base.iter().map(|manifest| plain_url(manifest.text("/spec/url")));
    let mut own = plan.addresses.iter().map(|address| address.repository.clone()).chain(of_roots);
    snapshot.source(source).is_some_and(|real| own.any(|url| !url.is_empty() && url == plain_url(&real.url)))
}

pub fn fetched_commit<'s>(snapshot: &'s Snapshot, source: &ObjectId) -> Option<&'s str> {
    commit_in(&snapshot.source(source)?.revision)
}

/// `ancestry` has the base first.
pub fn observe(snapshot: &Snapshot, plan: &ClusterPlan, ancestry: &[String], age: Duration) -> Observation {
    let position = |commit: Option<&str>| ancestry.iter().position(|known| Some(known.as_str()) == commit);
    let fetched = root_source(snapshot, plan).ok().and_then(|source| position(fetched_commit(snapshot, &source)));
    // A healthy Kustomization follows its source to the base. One that has never applied anything has nothing to lose.
    let is_stuck = |owner: &&Owner| {
        let has_a_source_at_work =
            snapshot.source(&owner.source).is_some_and(|source| source.ready && !source.suspended);
        let is_well = owner.ready && owner.suspended.is_none() && has_a_source_at_work;
        !owner.revision.is_empty() && !is_well
    };
    let lag = |owner: &Owner| match position(commit_in(&owner.revision)) {
        Some(0) => None,
        found => Some(Lag { owner: owner.id.clone(), commit: found.map(|position| ancestry[position].clone()) }),
    };
    Observation {
        age_in_seconds: age.as_secs(),
        commits_since: fetched.map(|position| ancestry[..position].iter().cloned().collect()),
        lags: on_this_repository(snapshot, plan)
            .filter(|owner| owner.id.is(Kind::KUSTOMIZATION))
            .filter(is_stuck)
            .filter_map(lag)
            .collect(),
        readers: readers(snapshot, plan).into_keys().collect(),
    }
}

/// Returns the Kustomizations and HelmReleases that may read a file which has changed since the snapshot, or that read
/// an object which one of them applies.
pub fn outdated(snapshot: &Snapshot, plan: &ClusterPlan, files: &BTreeSet<String>) -> BTreeSet<ObjectId> {
    let base = &plan.own().revisions.base;
    // A snapshot that is kept in git is always older than the commit that adds it.
    let files: BTreeSet<_> = files.iter().filter(|file| !file.ends_with(".gz")).cloned().collect();
    if files.is_empty() {
        return BTreeSet::new();
    }
    let reads_one = |owner: &&Owner| {
        // The base no longer leads to a file that has been removed.
        files.iter().any(|file| below(&owner.path(), file).is_some())
            || !Reach::of_path(&owner.path(), base).files.is_disjoint(&files)
    };
    let mut outdated: BTreeSet<_> =
        on_this_repository(snapshot, plan).filter(reads_one).map(|owner| owner.id.clone()).collect();
    loop {
        let is_outdated = |id: &ObjectId| snapshot.lineage(id).any(|above| outdated.contains(above));
        let has_an_outdated_input = |id: &&ObjectId| {
            let mut inputs =
                snapshot.object(id).into_iter().flat_map(|live| &live.needs).filter(|id| !flux::is_owner(id));
            // Only an inventory says who has applied a Secret.
            inputs.any(|input| {
                snapshot.owners.iter().any(|owner| owner.inventory.contains(input) && is_outdated(&owner.id))
            })
        };
        let others = snapshot.owners.iter().map(|owner| &owner.id).filter(|id| !is_outdated(id));
        let more = others.filter(has_an_outdated_input).cloned().collect_vec();
        if more.is_empty() {
            return outdated;
        }
        outdated.extend(more);
    }
}

/// Returns the snapshot's Kustomizations and HelmReleases that read a changed file, each with those files. Some of
/// these objects may not be in git.
pub fn readers(snapshot: &Snapshot, plan: &ClusterPlan) -> BTreeMap<ObjectId, BTreeSet<String>> {
    let own = plan.own();
    let read = |owner: &Owner| {
        if owner.id.is(Kind::HELM_RELEASE) {
            let of_its_chart = own.changed.iter().filter(|file| below(&owner.path(), file).is_some());
            return (owner.id.clone(), of_its_chart.cloned().collect());
        }
        let files = own.revisions.map(|side| Reach::of_path(&owner.path(), side).files);
        (owner.id.clone(), &(&files.base | &files.head) & &own.changed)
    };
    on_this_repository(snapshot, plan).map(read).filter(|(_, changed)| !changed.is_empty()).collect()
}

/// Returns `None` unless the snapshot has every field of the Kustomization's spec that matters.
pub fn manifest_of(owner: &Owner) -> Option<Object> {
    let known = owner.spec.iter().filter(|(field, _)| OWNER_FIELDS.contains(&field.as_str()));
    let mut spec: Value = known.map(|(field, value)| (field, value.clone())).collect();
    let ObjectId { kind, namespace, name, .. } = &owner.source;
    spec["sourceRef"] = json!({"kind": kind, "namespace": namespace, "name": name});
    spec["interval"] = "1h".into();
    (owner.is_plain && owner.id.is(Kind::KUSTOMIZATION)).then(|| flux::manifest(&owner.id, spec).into())
}

/// A controller's Deployment with the flags that it has in the snapshot. The lab follows only the flags that it knows.
pub fn with_flags(manifest: &Object, facts: &Facts) -> Object {
    let mut controllers = facts.snapshot.iter().flat_map(|snapshot| &snapshot.controllers);
    let Some(real) = controllers.find(|real| manifest.is(Kind::DEPLOYMENT) && real.name == manifest.name()) else {
        return manifest.clone();
    };
    let mut flagged = Value::clone(manifest);
    flagged["spec"]["template"]["spec"]["containers"][0]["args"] = real.flags.clone().into();
    flagged.into()
}

pub fn doubt_about_a_lag(owner: ObjectId, facts: &Facts) -> Option<Unrehearsed> {
    let revision = facts.snapshot.as_ref()?.owner(&owner)?.revision.clone();
    Some(Unrehearsed::reached(owner, Doubt::StuckAt { revision }))
}

fn kustomizations(snapshot: &Snapshot) -> impl Iterator<Item = &Owner> {
    snapshot.owners.iter().filter(|owner| owner.id.is(Kind::KUSTOMIZATION))
}

fn on_this_repository<'s>(snapshot: &'s Snapshot, plan: &ClusterPlan) -> impl Iterator<Item = &'s Owner> {
    let root = root_source(snapshot, plan).ok();
    let place = |id: &ObjectId| {
        let source = snapshot.source(id)?;
        Some((plain_url(&source.url), source.revision.trim_start_matches("refs/heads/").split('@').next()))
    };
    let own = root.as_ref().and_then(place);
    snapshot
        .owners
        .iter()
        .filter(move |owner| Some(&owner.source) == root.as_ref() || (own.is_some() && place(&owner.source) == own))
}
