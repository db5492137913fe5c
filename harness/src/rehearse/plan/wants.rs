//! What has to be fetched before a Kustomization or a release can be played on both sides.

use std::collections::{BTreeMap, BTreeSet};

use super::charts::{self, chart_of};
use super::cluster::ClusterPlan;
use super::packages::Package;
use super::remote::Remote;
use super::{bases, dependencies, readers, standing};
use crate::flux::helm::{self, HelmReleases};
use crate::flux::{FluxObject, Ownership};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::rehearse::record::Play;
use crate::rehearse::sides::Sides;

const NO_REMOTE_BASES: [&str; 2] = ["--no-remote-bases", "--no-remote-bases=true"];

#[derive(Default)]
pub struct Wants {
    /// By the source, or for a packaged chart by the release.
    pub deliveries: BTreeMap<ObjectId, Sides<Option<Remote>>>,
    /// Remote bases, and the dependencies of a chart.
    pub parts: BTreeSet<Remote>,
}

/// What a play has shown. `plan` may have more than the play had.
pub struct Survey<'a> {
    pub plan: &'a ClusterPlan,
    pub play: &'a Play,
    pub written: Sides<&'a World>,
}

impl Wants {
    pub fn remotes(&self) -> impl Iterator<Item = &Remote> {
        self.deliveries.values().flat_map(Sides::both).flatten().chain(&self.parts)
    }
}

impl Survey<'_> {
    pub fn wants_of(&self, id: &ObjectId) -> Wants {
        let mut wants = Wants::default();
        for (is_head, world) in [(false, self.written.base), (true, self.written.head)] {
            let Some(owner) = world.get(id) else { continue };
            let source = readers::source_of(owner, world);
            let is_packaged = id.is(Kind::HELM_RELEASE) && Package::of(chart_of(owner, world)).is_some();
            if is_packaged && !self.is_local(&source) {
                wants.deliveries.extend(self.package_of(id).map(|remotes| (id.clone(), remotes)));
                continue;
            }
            let included = world.get(&source).map(standing::included_by).unwrap_or_default();
            for source in included.into_iter().chain([source]) {
                wants.deliveries.extend(self.content_of(&source).map(|remotes| (source, remotes)));
            }
            wants.parts.extend(self.parts_of(owner, is_head));
        }
        wants
    }

    /// Whether helm-controller is all that a release still lacks.
    pub fn has_its_charts(&self, id: &ObjectId) -> bool {
        let has_chart = |world: &World| {
            world
                .get(id)
                .is_none_or(|release| !HelmReleases.is_remote(release) && self.plan.chart_for(release, world).is_some())
        };
        id.is(Kind::HELM_RELEASE) && self.written.both().into_iter().all(|world| has_chart(world))
    }

    fn package_of(&self, id: &ObjectId) -> Option<Sides<Option<Remote>>> {
        let remote_in = |world: &World| {
            let Some(release) = world.get(id) else { return Some(None) };
            let Some(package) = Package::of(chart_of(release, world)) else { return Some(None) };
            if self.is_local(&package.source) {
                return Some(None);
            }
            // A suspended source keeps whatever it fetched last.
            let is_suspended = |id: &ObjectId| world.get(id).is_some_and(FluxObject::is_suspended);
            let is_frozen = is_suspended(&package.source) || is_suspended(&helm::origin(release));
            if is_frozen || !readers::published_as(&package.source, package.spec, world, self.plan).is_empty() {
                return None;
            }
            Remote::of_owner(release, world).map(Some)
        };
        Some(Sides { base: remote_in(self.written.base)?, head: remote_in(self.written.head)? })
    }

    fn content_of(&self, source: &ObjectId) -> Option<Sides<Option<Remote>>> {
        if self.is_local(source) || (!self.plan.is_fetched(source) && self.may_get_the_change(source)) {
            return None;
        }
        let remote_in = |world: &World| match world.get(source) {
            Some(manifest) if manifest.is_suspended() => None,
            Some(manifest) => Remote::of_source(manifest).map(Some),
            None if users_of(source, world).next().is_some() => None,
            None => Some(None),
        };
        Some(Sides { base: remote_in(self.written.base)?, head: remote_in(self.written.head)? })
    }

    /// Whether it is served from the user's repository or from a mapped folder, on either side.
    fn is_local(&self, source: &ObjectId) -> bool {
        let is_served = |world: &&&World| self.plan.repository_for(source, world.get(source)).is_some();
        !self.plan.is_fetched(source) && self.written.both().iter().any(is_served)
    }

    /// What is published today says nothing about what will be, once the changed files are merged.
    fn may_get_the_change(&self, source: &ObjectId) -> bool {
        let sides = [(&self.play.readings.base, self.written.base), (&self.play.readings.head, self.written.head)];
        sides.into_iter().any(|(readings, world)| {
            let users: BTreeSet<_> = users_of(source, world).map(Object::id).collect();
            readings.iter().any(|reading| users.contains(&reading.reader) && !reading.changed.is_empty())
        })
    }

    fn parts_of(&self, owner: &Object, is_head: bool) -> Vec<Remote> {
        let world = self.written.of(is_head);
        let Some(served) = readers::served_for(&readers::source_of(owner, world), world, self.plan) else {
            return Vec::new();
        };
        let tree = served.unsealed.of(is_head);
        if owner.is(Kind::HELM_RELEASE) {
            let spec = self.plan.chart_for(owner, world).map(|(_, spec)| spec).unwrap_or_default();
            return dependencies::missing(&charts::folder_of(&spec), tree);
        }
        let mut flags = self.play.unfollowed_flags.both().into_iter().flat_map(BTreeMap::values).flatten();
        if flags.any(|flag| NO_REMOTE_BASES.contains(&flag.as_str())) {
            return Vec::new();
        }
        readers::files_of(owner, world, self.plan).iter().flat_map(|path| bases::named_in(path, tree)).collect()
    }
}

fn users_of<'w>(source: &'w ObjectId, written: &'w World) -> impl Iterator<Item = &'w Object> {
    let owners = written.of(Kind::KUSTOMIZATION).chain(written.of(Kind::HELM_RELEASE));
    owners.filter(move |owner| readers::source_of(owner, written) == *source)
}
