//! What git declares, according to the renders that a history has recorded.

mod in_force;
mod inputs;
mod needed;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

pub use self::in_force::InForce;
use self::inputs::InputVersions;
pub use self::inputs::{Fetched, Inputs};
pub use self::needed::{Render, renders_needed};
use super::reconciles::Reconciles;
use crate::flux::{self, Owner};
use crate::model::history::{Declaration, Declared, Event, History, Request};
use crate::model::object::{Kind, Object, ObjectId, World};

/// The owner's UID and generation, the revision, and the inputs.
type Key = (String, i64, String, Vec<usize>);

pub struct Declarations<'h> {
    renders: HashMap<Key, Rendered<'h>>,
    versions: InputVersions<'h>,
    reconciles: Reconciles<'h>,
    /// The inventory that was last read of each owner, with its resource version.
    inventories: RefCell<HashMap<String, (u64, BTreeSet<ObjectId>)>>,
}

#[derive(Clone, Copy)]
struct Rendered<'h> {
    declaration: &'h Declaration,
    /// If the commit does not render, these are the objects of the last one that did.
    objects: &'h [Declared],
}

/// An input that changes during a build leaves open which of its versions Flux read. Each check takes the reading
/// that is in Flux's favour.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// Declared with every version.
    Certain,
    /// Declared with at least one.
    Possible,
}

impl<'h> Declarations<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut latest: HashMap<&str, &[Declared]> = HashMap::new();
        let mut renders = HashMap::new();
        for (_, event) in history.events() {
            let Event::Declaration(declaration) = event else { continue };
            let Declaration { uid, generation, revision, inputs, objects, .. } = declaration;
            let kept = latest.entry(uid).or_default();
            *kept = objects.as_deref().unwrap_or(kept);
            let key = (uid.clone(), *generation, revision.clone(), inputs.clone());
            renders.insert(key, Rendered { declaration, objects: kept });
        }
        let (versions, reconciles) = (InputVersions::of(history), Reconciles::of(history));
        Self { renders, versions, reconciles, inventories: RefCell::default() }
    }

    /// What is certain to exist after a successful reconcile at the attempted revision.
    pub fn to_create(&self, owner: Owner, now: usize) -> impl Iterator<Item = &'h ObjectId> + use<'h> {
        let renders = self.renders(owner, owner.attempted_revision(), now);
        let rendered = renders.iter().all(|render| render.declaration.objects.is_some());
        let objects = if rendered { combine(&renders, Certainty::Certain) } else { Vec::new() };
        objects.into_iter().filter(|object| !object.excluded).map(|object| &object.id)
    }

    /// Where its last reconcile before `now` began, and what that may have built: a list for each set of inputs.
    pub fn last_built(&self, owner: Owner, now: usize) -> Option<(usize, Vec<&'h [Declared]>)> {
        let renders = self.renders(owner, owner.attempted_revision(), now);
        let built = renders.iter().filter_map(|render| render.declaration.objects.as_deref());
        Some((self.reconciles.last(&owner, now)?.began, built.collect()))
    }

    /// Each owner that Flux built from a commit which does not render, with that failed render.
    pub fn built_but_not_rendered(&self) -> impl Iterator<Item = (Owner<'h>, &'h Declaration)> {
        self.reconciles
            .builds()
            .into_iter()
            .filter_map(|(position, built)| Some((built, self.failed_render(built, position)?)))
    }

    /// The render of its attempted revision, if that has failed.
    pub fn failed_render(&self, owner: Owner, now: usize) -> Option<&'h Declaration> {
        let renders = self.renders(owner, owner.attempted_revision(), now);
        renders.first().map(|render| render.declaration).filter(|declaration| declaration.objects.is_none())
    }

    /// Whether the reconcile that was under way at `since` still is.
    pub fn is_still_at_work(&self, owner: &Object, since: usize, now: usize) -> bool {
        let last = self.reconciles.last(owner, now);
        last.is_some_and(|last| last.began < since && last.ended.is_none_or(|ended| ended > now))
    }

    /// The owner whose reconcile has sent this DELETE.
    ///
    /// The target's labels only settle a tie, since a controller that deletes wrongly may be one that ignores them.
    pub fn deleter<'w>(&self, delete: &Request, world: &'w World, now: usize) -> Option<Owner<'w>> {
        let (id, suspects) = (&delete.object, self.possible_deleters(delete, world, now));
        if let [only] = suspects[..] {
            return Some(only);
        }
        suspects.into_iter().max_by_key(|suspect| {
            let declared = self.declared(*suspect, suspect.attempted_revision(), now, Certainty::Certain);
            let keeps_it = !suspect.is_terminating() && declared.into_iter().flatten().any(|it| it.id == *id);
            (!keeps_it, world.get(id).and_then(|target| suspect.rules.owner_of(target)) == Some(suspect.id()))
        })
    }

    /// Those that are at work and track the object. Failing that, those that do one or the other.
    fn possible_deleters<'w>(&self, delete: &Request, world: &'w World, now: usize) -> Vec<Owner<'w>> {
        let rank = |live: &Owner| (self.reconciles.is_at_work(live, now), self.tracks(*live, &delete.object, world));
        let of_sender = flux::owners(world).filter(|live| delete.actor == live.rules.controller().into());
        of_sender.filter(|live| rank(live) != (false, false)).max_set_by_key(rank)
    }

    pub fn tracks(&self, owner: Owner, object: &ObjectId, world: &World) -> bool {
        // Only a list in the status changes with the owner's version.
        if !owner.is(Kind::KUSTOMIZATION) {
            return owner.tracked(world).contains(object);
        }
        let mut inventories = self.inventories.borrow_mut();
        let (version, inventory) = inventories.entry(owner.uid().into()).or_default();
        if *version != owner.resource_version() {
            (*version, *inventory) = (owner.resource_version(), owner.inventory());
        }
        inventory.contains(object)
    }

    /// `None` if no render is recorded.
    fn declared(&self, owner: Owner, revision: &str, now: usize, certainty: Certainty) -> Option<Vec<&'h Declared>> {
        let renders = self.renders(owner, revision, now);
        (!renders.is_empty()).then(|| combine(&renders, certainty))
    }

    /// One for each set of inputs. Those that failed count only if all did, since Flux builds nothing from them.
    fn renders(&self, owner: Owner, revision: &str, now: usize) -> Vec<Rendered<'h>> {
        let inputs = self.inputs(owner, revision, now).into_iter();
        let renders = inputs.filter_map(|inputs| self.renders.get(&key(owner, revision, inputs.positions)).copied());
        renders.max_set_by_key(|render| render.declaration.objects.is_some())
    }

    /// As its last reconcile found them. A spec or a revision that it has not attempted gets those of `now`.
    fn inputs(&self, owner: Owner, revision: &str, now: usize) -> Vec<Inputs> {
        let last = self
            .reconciles
            .last(&owner, now)
            .filter(|last| last.generation == owner.generation() && revision == owner.attempted_revision());
        let (first, last) = last.map_or((now, now), |last| (last.began, last.read_until(now)));
        self.versions.between(owner, revision, first, last)
    }
}

fn key(owner: Owner, revision: &str, inputs: Vec<usize>) -> Key {
    (owner.uid().into(), owner.generation(), revision.into(), inputs)
}

fn combine<'h>(renders: &[Rendered<'h>], certainty: Certainty) -> Vec<&'h Declared> {
    let mut objects: Vec<_> = renders.iter().flat_map(|render| render.objects).collect();
    objects.retain(|object| !object.varies || certainty == Certainty::Possible);
    if certainty == Certainty::Certain && renders.len() > 1 {
        for render in renders {
            let ids: HashSet<_> = render.objects.iter().map(|object| &object.id).collect();
            objects.retain(|object| ids.contains(&object.id));
        }
    }
    objects
}

/// The owners that declare anything, each with the revision that counts for it.
///
/// That is the one it last attempted. While `deleter` prunes, all Kustomizations that follow its ref are judged at the
/// deleter's revision, since they have merely not been told of that commit yet. An owner that is being
/// finalized applies no commit, so its last revision is used only for those that have not attempted one yet.
fn declarers<'w>(world: &'w World, deleter: Option<Owner<'w>>) -> impl Iterator<Item = (Owner<'w>, &'w str)> {
    let followed =
        |owner: Owner| world.get(&owner.source()).map(|source| (&source["spec"]["url"], &source["spec"]["ref"]));
    flux::owners(world).filter(|live| !live.is_terminating()).filter_map(move |owner| {
        let leads = |deleter: &Owner| {
            (!deleter.is_terminating() || owner.attempted_revision().is_empty())
                && deleter.is(Kind::KUSTOMIZATION)
                && owner.is(Kind::KUSTOMIZATION)
                && followed(*deleter) == followed(owner)
        };
        let revision = deleter.filter(leads).unwrap_or(owner).attempted_revision();
        (!revision.is_empty()).then_some((owner, revision))
    })
}
