//! An owner is an object, a Kustomization or a HelmRelease, for which a controller applies, tracks and deletes other objects.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::time::Duration;

use super::Flags;
use super::describe;
use super::health::HealthRules;
use crate::model::history::{Actor, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// How one controller owns objects. No method has a default, so that no invariant can pass a new controller unasked.
pub trait Ownership: Sync {
    fn controller(&self) -> Controller;

    /// The kind of its owners.
    fn kind(&self) -> Kind;

    /// Whether the controller has had to do with this object of that kind. It does not run in every lab.
    fn looks_after(&self, object: &Object) -> bool;

    /// Whether it writes this object for its own use, and not because an owner declares it.
    fn is_bookkeeping(&self, id: &ObjectId) -> bool;

    /// Whether a dry run comes before each apply, and shows what the API server makes of the manifest.
    fn dry_runs_first(&self) -> bool;

    /// Whether this is how it creates or changes an owned object.
    fn applies_with(&self, verb: Verb) -> bool;

    /// The owner that an object's labels name.
    fn owner_of(&self, object: &Object) -> Option<ObjectId>;

    /// The policy on a live object that forbids deleting it.
    fn protection(&self, object: &Object) -> Option<String>;

    /// The policy, on a manifest or a live object, that forbids applying it at all.
    fn exclusion(&self, object: &Object) -> Option<String>;

    /// The policy on a manifest that forbids changing an object which already exists.
    fn hands_off(&self, manifest: &Object) -> Option<String>;

    /// The objects that an owner's status lists.
    fn inventory(&self, owner: &Object) -> BTreeSet<ObjectId>;

    /// The objects that an owner will delete when it no longer declares them.
    fn tracked(&self, owner: &Object, world: &World) -> BTreeSet<ObjectId>;

    /// The objects other than itself in which, by its status, it keeps track of those.
    fn records(&self, owner: &Object) -> Vec<ObjectId>;

    /// What an object lists, if it is such a record.
    fn recorded_in(&self, object: &Object) -> Vec<ObjectId>;

    /// Whether it took over an object that was there already, and so must not delete it.
    fn has_only_borrowed(&self, first_version: &Object, last_version: &Object) -> bool;

    /// The policy that forbade it to make this change to a live object.
    fn forbids_change(&self, before: &Object, after: &Object, world: &World) -> Option<String>;

    /// What it may delete after a failure, though the owner declares it.
    fn undoing(&self, owner: &Object) -> Undoing;

    /// Whether each reconcile puts back what others have changed in this object.
    fn corrects_drift(&self, owner: &Object, manifest: &Object) -> bool;

    /// How far its reconcile has come, with the generation that this is about. `None` before the first.
    fn phase(&self, owner: &Object) -> Option<(Phase, Option<i64>)>;

    /// How long one stage of its reconcile may take. `None` if its spec does not say.
    fn timeout(&self, owner: &Object) -> Option<Duration>;

    /// Whether the user asked it to delete what it no longer declares.
    fn prunes(&self, owner: &Object) -> bool;

    /// Whether the user asked that its objects are deleted with it.
    fn prunes_when_deleted(&self, owner: &Object) -> bool;

    /// Where its manifests come from.
    fn source(&self, owner: &Object) -> ObjectId;

    /// The ConfigMaps and Secrets whose values go into its manifests, in the order in which they are read.
    fn value_holders(&self, owner: &Object) -> Vec<ObjectId>;

    /// The revision that its last reconcile worked on. Empty before the first.
    fn attempted_revision<'o>(&self, owner: &'o Object) -> &'o str;

    /// The revision of its last successful reconcile. Empty before the first.
    fn applied_revision<'o>(&self, owner: &'o Object) -> &'o str;

    /// Whether its status says that its current spec is in place at the attempted revision.
    fn claims_success(&self, owner: &Object) -> bool;

    /// Whether the result in its status shows that the manifests were built, even if a later stage failed.
    fn has_built(&self, owner: &Object) -> bool;

    fn is_checking_health(&self, owner: &Object) -> bool;

    /// What has to be healthy before it may claim success.
    fn health_checks(&self, owner: &Object) -> HealthChecks;

    /// An error says why its expressions cannot be evaluated.
    fn health_rules(&self, owner: &Object) -> Result<HealthRules, String>;

    /// Whether it has a kubeconfig of its own, which may lead to another cluster.
    fn is_remote(&self, owner: &Object) -> bool;

    /// The ServiceAccount that the controller has to impersonate for it.
    fn account(&self, owner: &Object, flags: Flags) -> Option<ObjectId>;

    /// An object that it refers to, and that these flags forbid it to use.
    fn forbidden_reference(&self, owner: &Object, flags: Flags) -> Option<ObjectId>;

    /// The owners that have to be ready before it applies anything.
    fn dependencies(&self, owner: &Object) -> Vec<ObjectId>;

    /// Whether this version of one of those lets it apply its attempted revision. An error says why there is no telling.
    fn is_ready_for(&self, owner: &Object, dependency: &Object, flags: Flags) -> Result<bool, String>;

    /// The JSON pointers in this manifest at which it lets the live object differ.
    fn ignored_fields<'o>(&self, owner: &'o Object, manifest: &Object) -> Vec<&'o str>;
}

pub enum HealthChecks {
    AllThatItApplies,
    Listed(Vec<ObjectId>),
    /// Only in a reconcile that writes: those of the written objects for which this holds, given the owner first.
    Written(fn(&Object, &Object) -> bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Idle,
    /// Each reconcile shows this first.
    Beginning,
    Later,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undoing {
    Nothing,
    /// The objects that have never been part of a success.
    FailedAttempt,
    Everything,
}

/// One version of an owner, with the rules of its controller.
#[derive(Clone, Copy)]
pub struct Owner<'a> {
    pub object: &'a Object,
    pub rules: &'static dyn Ownership,
}

/// Gives `Owner` the methods of `Ownership` that ask about an owner.
macro_rules! ask_rules {
    ($($method:ident -> $answer:ty,)*) => {
        $(pub fn $method(self) -> $answer {
            self.rules.$method(self.object)
        })*
    };
}

impl<'a> Owner<'a> {
    /// `None` if the object is of a kind that owns nothing.
    pub fn of(object: &'a Object) -> Option<Self> {
        ownerships()
            .find(|rules| object.is(rules.kind()) && rules.looks_after(object))
            .map(|rules| Self { object, rules })
    }

    pub fn find(id: &ObjectId, world: &'a World) -> Option<Self> {
        Self::of(world.get(id)?)
    }

    pub fn tracked(self, world: &World) -> BTreeSet<ObjectId> {
        self.rules.tracked(self.object, world)
    }

    /// Whether the user told it to leave in place what it stops tracking, or all of its objects if it `is_deleted`.
    pub fn lets_go(self, is_deleted: bool) -> bool {
        if is_deleted { !self.prunes_when_deleted() } else { !self.prunes() }
    }

    ask_rules! {
        phase -> Option<(Phase, Option<i64>)>,
        timeout -> Option<Duration>,
        undoing -> Undoing,
        records -> Vec<ObjectId>,
        inventory -> BTreeSet<ObjectId>,
        prunes -> bool,
        prunes_when_deleted -> bool,
        source -> ObjectId,
        value_holders -> Vec<ObjectId>,
        attempted_revision -> &'a str,
        applied_revision -> &'a str,
        claims_success -> bool,
        has_built -> bool,
        is_checking_health -> bool,
        health_checks -> HealthChecks,
        health_rules -> Result<HealthRules, String>,
        is_remote -> bool,
        dependencies -> Vec<ObjectId>,
    }
}

impl Deref for Owner<'_> {
    type Target = Object;

    fn deref(&self) -> &Object {
        self.object
    }
}

pub fn ownerships() -> impl Iterator<Item = &'static dyn Ownership> {
    Controller::ALL.into_iter().filter_map(|controller| describe(controller).ownership())
}

pub fn owners(world: &World) -> impl Iterator<Item = Owner<'_>> {
    ownerships().flat_map(|rules| world.of(rules.kind()).filter_map(Owner::of))
}

pub fn is_owner(id: &ObjectId) -> bool {
    ownerships().any(|rules| id.is(rules.kind()))
}

/// The owner that an object's labels name.
pub fn owner_of(object: &Object) -> Option<ObjectId> {
    owners_named_by(object).next()
}

/// An object that has passed from one controller to another keeps the labels of both.
pub fn owners_named_by(object: &Object) -> impl Iterator<Item = ObjectId> {
    ownerships().filter_map(|rules| rules.owner_of(object))
}

/// The owner with this id, the owner that applies that one, and so on. A root may apply itself.
pub fn lineage<'a>(id: &ObjectId, world: &'a World) -> impl Iterator<Item = Owner<'a>> + use<'a> {
    let mut seen = BTreeSet::new();
    let parents = std::iter::successors(Owner::find(id, world), |child| Owner::find(&owner_of(child)?, world));
    parents.take_while(move |it| seen.insert(it.id()))
}

/// The policy on a manifest that forbids changing an object which already exists.
pub fn hands_off(manifest: &Object) -> Option<String> {
    ownerships().find_map(|rules| rules.hands_off(manifest))
}

/// The objects that this one lists, if a controller keeps track of them in it.
pub fn recorded_in(object: &Object) -> impl Iterator<Item = ObjectId> {
    ownerships().flat_map(|rules| rules.recorded_in(object))
}

/// The rules of the actor, if it is a controller that applies objects.
pub fn applier(actor: Actor) -> Option<&'static dyn Ownership> {
    describe(actor.controller()?).ownership()
}

/// Whether the actor is a controller that writes only to Flux's own objects.
pub fn only_fetches(actor: Actor) -> bool {
    actor.controller().is_some() && applier(actor).is_none()
}

/// The rules of the sender, if the request is about an object that an owner may declare.
pub fn on_behalf_of_an_owner(request: &Request) -> Option<&'static dyn Ownership> {
    applier(request.actor).filter(|rules| !rules.is_bookkeeping(&request.object))
}

/// Whether a controller has created or changed an object for its owner with this request.
pub fn has_applied(request: &Request) -> bool {
    request.succeeded() && on_behalf_of_an_owner(request).is_some_and(|rules| rules.applies_with(request.verb))
}

/// Whether a controller has deleted an object with this request.
pub fn has_deleted(request: &Request) -> bool {
    request.succeeded() && request.verb == Verb::Delete && on_behalf_of_an_owner(request).is_some()
}
