//! Chooses the Kustomizations that a play can leave asleep, and checks afterwards that it was right to.
//!
//! A play begins with all of them asleep, and wakes those that the change reaches and those that these need. Its
//! result stands only if the change has turned out to be small. Otherwise it is played again, with more awake.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::cluster::ClusterPlan;
use super::outline::{self, Outline, RBAC};
use super::readers::{self, RESOURCE_SET};
use super::revision::IGNORE_FILE;
use super::{artifacts, footprint, standing};
use crate::flux::helm::Target;
use crate::flux::{self, FluxObject, Owner};
use crate::model::json::keyed_texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::rehearse::marks::{DIGEST, HELD};
use crate::rehearse::record::Play;
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds;

/// Of Kubernetes's own kinds, a change to one of these matters only to those who name the object.
const LOCAL_KINDS: [&str; 12] = [
    "ConfigMap",
    "Secret",
    "Service",
    "ServiceAccount",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "CronJob",
    "Ingress",
    "HorizontalPodAutoscaler",
    "PodDisruptionBudget",
];

/// Which Kustomizations a play lets Flux reconcile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// These, and all that the play finds it needs.
    AtLeast(BTreeSet<ObjectId>),
    AllBut(BTreeSet<ObjectId>),
}

impl Scope {
    pub const ALL: Self = Self::AllBut(BTreeSet::new());

    /// All, if the files already show that a narrow play would not stand.
    pub fn to_begin_with(plan: &ClusterPlan) -> Self {
        let (own, instance) = (plan.own(), plan.instance());
        let Sides { base, head } = plan.manifests();
        let ids = Sides { base: &base, head: &head }.map(|side| side.iter().map(|manifest| manifest.id()).counts());
        let removes_something = ids.base.iter().any(|(id, count)| ids.head.get(id).unwrap_or(&0) < count);
        let changes_far = head.iter().any(|manifest| !is_local(&manifest.id()) && !base.contains(manifest));
        let changes_the_files = own.changed.iter().any(|path| path.ends_with(IGNORE_FILE));
        let sources = plan.roots.base.iter().chain(base.iter().copied()).collect_vec();
        let mut reaches = plan.reaches(|sides| &sides.base).into_iter();
        let is_unclear = reaches.any(|(side, reach)| footprint::hides_a_kustomization(&reach.files, &sources, side));
        if removes_something || changes_far || changes_the_files || is_unclear || instance.base != instance.head {
            return Self::ALL;
        }
        Self::AtLeast(plan.roots.base.iter().map(Object::id).collect())
    }

    pub fn lets_sleep(&self, id: &ObjectId) -> bool {
        match self {
            Self::AtLeast(awake) => !awake.contains(id),
            Self::AllBut(asleep) => asleep.contains(id),
        }
    }
}

/// The Kustomizations of a lab, and which of them are asleep.
pub struct Dormitory<'a> {
    written: &'a World,
    plan: &'a ClusterPlan,
    plays_releases: bool,
    /// Each with its outline, unless the lab does not serve its source.
    sleepers: BTreeMap<ObjectId, Option<Outline>>,
}

impl<'a> Dormitory<'a> {
    pub fn new(asleep: &BTreeSet<ObjectId>, written: &'a World, plan: &'a ClusterPlan, plays_releases: bool) -> Self {
        let live = asleep.iter().filter_map(|id| written.get(id));
        let sleepers = live.map(|sleeper| (sleeper.id(), Outline::of(sleeper, written, plan))).collect();
        Self { written, plan, plays_releases, sleepers }
    }

    /// The sleepers that the change reaches, that bear on all others, or that one which is awake needs.
    pub fn needed(&self) -> BTreeSet<ObjectId> {
        let mut bindings = self.written.all().filter(|object| object["kind"] == "ValidatingAdmissionPolicyBinding");
        // A policy may take its parameters from any object.
        if bindings.any(|binding| binding["spec"]["paramRef"].is_object()) {
            return self.sleepers.keys().cloned().collect();
        }
        let is_due = |(id, outline): &(&ObjectId, &Option<Outline>)| {
            let sleeper = self.written.get(id);
            sleeper.is_some_and(|sleeper| readers::reads_a_changed_file(sleeper, self.written, self.plan))
                || outline.as_ref().is_none_or(|outline| outline.rules_others)
                // A chart may use any kind.
                || (self.plays_releases && outline.as_ref().is_some_and(|outline| outline.has_kind(Kind::CRD)))
        };
        let mut woken: BTreeSet<_> = self.sleepers.iter().filter(is_due).map(|(id, _)| id.clone()).collect();
        woken.extend(self.likely_to_change().flat_map(|object| self.concerned_by(Some(object), object)));
        let mut unasked = self.written.all().filter(|object| self.is_awake(object, &woken)).collect_vec();
        while !unasked.is_empty() {
            let more = &self.providers_for(&unasked) - &woken;
            unasked = more.iter().filter_map(|id| self.written.get(id)).collect();
            woken.extend(more);
        }
        woken
    }

    /// The objects whose manifests differ. To wake for them now saves a second play.
    fn likely_to_change(&self) -> impl Iterator<Item = &Object> {
        let own = self.plan.own();
        let edited = own.changed.iter().flat_map(|path| {
            let Sides { base, head } = own.revisions.map(|side| side.documents_in(path));
            base.iter().filter(move |manifest| !head.contains(manifest))
        });
        let edited = edited.map(Object::id).collect_vec();
        self.written.all().filter(move |object| {
            let is_it = |id: &ObjectId| id.name == object.name() && ["", object.namespace()].contains(&&*id.namespace);
            edited.iter().any(|id| object["kind"] == id.kind && is_it(id))
        })
    }

    fn is_awake(&self, object: &Object, woken: &BTreeSet<ObjectId>) -> bool {
        let id = object.id();
        let is_from_git = flux::owner_of(object).is_some() || flux::is_owner(&id);
        is_from_git && (!self.sleepers.contains_key(&id) || woken.contains(&id))
    }

    fn providers_for(&self, objects: &[&Object]) -> BTreeSet<ObjectId> {
        let (mut needs, mut kinds) = (BTreeSet::new(), BTreeSet::new());
        for object in objects {
            needs.extend(outline::needs_of(object, self.written));
            needs.insert(Kind::NAMESPACE.id("", object.namespace()));
            needs.insert(Kind::STATEFUL_SET.id(object.namespace(), object.text("/spec/scaleTargetRef/name")));
            if object.is(Kind::KUSTOMIZATION) {
                kinds.extend(Outline::of(object, self.written, self.plan).into_iter().flat_map(|own| own.kinds_used));
            }
        }
        needs.retain(|id| !id.name.is_empty());
        self.sleepers_where(|id, outline| {
            needs.contains(id)
                || needs.iter().any(|needed| outline.provides(needed))
                || !outline.kinds_defined.is_disjoint(&kinds)
        })
    }

    /// The sleepers that may have the changed object too, may refer to it, or may clash with it.
    fn concerned_by(&self, before: Option<&Object>, after: &Object) -> BTreeSet<ObjectId> {
        let id = after.id();
        let made = before.into_iter().chain([after]).flat_map(standing::names_made_by);
        let made = made.flat_map(|name| [Kind::SECRET, Kind::CONFIG_MAP].map(|kind| kind.id(&id.namespace, name)));
        let ids = made.chain([id.clone()]).collect_vec();

        let mut namespaces = Vec::new();
        if id.is(Kind::HELM_RELEASE) && before.is_none_or(|before| Target::of(before) != Target::of(after)) {
            let Target { namespace, storage_namespace, .. } = Target::of(after);
            namespaces.extend([namespace, storage_namespace]);
        }
        // A chart may already have an object of that name, a quota counts all objects, and a webhook needs its pods.
        if !flux::is_reconciled(&id) && (before.is_none() || self.is_watched_as_a_whole(&id.namespace)) {
            namespaces.extend((!id.namespace.is_empty()).then(|| id.namespace.clone()));
        }
        let may_claim_an_address = id.is(Kind::SERVICE) && before.is_none_or(|before| before["spec"] != after["spec"]);
        self.sleepers_where(|sleeper, outline| {
            let checks = self.written.get(sleeper).map_or(&[][..], |sleeper| sleeper.items("/spec/healthChecks"));
            *sleeper == id
                || ids.iter().any(|id| outline.provides(id) || (matters_when_named(id) && outline.mentions(id)))
                || checks.iter().any(|checked| before.is_none() && checked["name"] == id.name)
                || namespaces.iter().any(|namespace| outline.is_in(namespace))
                || (may_claim_an_address && outline.has_fixed_address)
        })
    }

    fn is_watched_as_a_whole(&self, namespace: &str) -> bool {
        self.written.all().any(|object| match object.text("/kind") {
            "ResourceQuota" => object.namespace() == namespace,
            "ValidatingWebhookConfiguration"
            | "MutatingWebhookConfiguration"
            | "APIService"
            | "CustomResourceDefinition" => keyed_texts(object).contains(&("namespace", namespace)),
            _ => false,
        })
    }

    fn sleepers_where(&self, holds: impl Fn(&ObjectId, &Outline) -> bool) -> BTreeSet<ObjectId> {
        let wanted = self.sleepers.iter().filter(|(id, outline)| outline.as_ref().is_none_or(|own| holds(id, own)));
        wanted.map(|(id, _)| id.clone()).collect()
    }
}

/// The owners that are awake, and for which another reconcile could end differently than their last.
pub fn disturbed(
    asleep: &BTreeSet<ObjectId>,
    live: Sides<&World>,
    written: &World,
    plan: &ClusterPlan,
) -> BTreeSet<ObjectId> {
    let is_at_peace = |owner: &Owner| {
        let Some(outline) = written.get(&owner.id()).and_then(|own| Outline::of(own, written, plan)) else {
            return false;
        };
        let mut concerns = outline.inputs.iter().cloned().chain(owner.inventory());
        outline.is_whole && owner.holds("Ready") && !concerns.any(|id| is_changed(&id, live))
    };
    let has_had_no_turn = |owner: &Owner| owner.is(Kind::KUSTOMIZATION) && owner.label(HELD).is_some();
    let awake = flux::owners(live.head).filter(|owner| !asleep.contains(&owner.id()));
    let due = awake.filter(|owner| !(has_had_no_turn(owner) && is_at_peace(owner))).map(|owner| owner.id());
    standing::with_dependencies(due, live.head).into_iter().collect()
}

/// The sleepers of a play that may have had a part in the change after all.
pub fn overlooked(play: &Play, plan: &ClusterPlan) -> BTreeSet<ObjectId> {
    if play.asleep.is_empty() || play.error.is_some() {
        return play.asleep.clone();
    }
    let (live, written) = worlds::live_and_written(play);
    let ids = live.both().into_iter().flat_map(World::all).map(Object::id).unique();
    let changed = ids.filter(|id| is_changed(id, live.as_ref())).collect_vec();

    let is_upgrade = play.versions.base != play.versions.head;
    let has_lost_its_footing = |owner: Owner| fares_differently(owner, written.as_ref());
    let is_far_reaching = |id: &ObjectId| reaches_far(id, written.as_ref());
    if is_upgrade || changed.iter().any(is_far_reaching) || flux::owners(&written.base).any(has_lost_its_footing) {
        return play.asleep.clone();
    }
    let dormitory = Dormitory::new(&play.asleep, &written.head, plan, play.versions.base.helm.is_some());
    let versions = changed.iter().filter_map(|id| Some((written.base.get(id), written.head.get(id)?)));
    versions.flat_map(|(before, after)| dormitory.concerned_by(before, after)).chain(dormitory.needed()).collect()
}

/// What the lab and Kubernetes keep up to date by themselves does not count.
fn is_changed(id: &ObjectId, live: Sides<&World>) -> bool {
    let is_from_git = |object: &Object| flux::owner_of(object).is_some() || object.annotation(DIGEST).is_some();
    let counts = id.is(Kind::CLAIM) || live.both().iter().any(|world| world.get(id).is_some_and(is_from_git));
    counts && worlds::differs(id, live)
}

/// Whether it has recovered, has begun to fail, or has let go of an object. Those that wait for it may then act.
fn fares_differently(before: Owner, written: Sides<&World>) -> bool {
    let Some(after) = Owner::find(&before.id(), written.head) else { return true };
    before.holds("Ready") != after.holds("Ready")
        || !before.tracked(written.base).is_subset(&after.tracked(written.head))
}

/// Flux reads such an object for one that names it, or an autoscaler shrinks it.
fn matters_when_named(id: &ObjectId) -> bool {
    let kinds = [Kind::CONFIG_MAP, Kind::SECRET, Kind::SERVICE_ACCOUNT, Kind::STATEFUL_SET];
    id.group.ends_with(".fluxcd.io") || kinds.iter().any(|kind| id.is(*kind))
}

fn reaches_far(id: &ObjectId, written: Sides<&World>) -> bool {
    let is_suspended = written.map(|world| world.get(id).is_some_and(FluxObject::is_suspended));
    let is_resumed_or_suspended = flux::is_reconciled(id) && is_suspended.base != is_suspended.head;
    worlds::is_lost(id, written) || !is_local(id) || is_resumed_or_suspended
}

fn is_local(id: &ObjectId) -> bool {
    let is_built_in = !id.group.contains('.')
        || ["networking.k8s.io", RBAC, Kind::CRD.group, Kind::STORAGE_CLASS.group].contains(&id.group.as_str())
        || ["admissionregistration", "apiregistration", "scheduling", "node"]
            .contains(&id.group.trim_end_matches(".k8s.io"));
    if is_built_in {
        let may_be_flux = id.is(Kind::DEPLOYMENT) && id.namespace == flux::NAMESPACE;
        return LOCAL_KINDS.contains(&id.kind.as_str()) && !may_be_flux;
    }
    ![RESOURCE_SET.group, artifacts::GENERATOR.group].contains(&id.group.as_str())
        && !id.kind.ends_with("NetworkPolicy")
}
