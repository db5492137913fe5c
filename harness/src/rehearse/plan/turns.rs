//! Chooses which Kustomizations get the new revision next, so that no verdict is left to chance.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::cluster::ClusterPlan;
use super::outline::Outline;
use super::reach::{Reach, path_of};
use crate::flux::{self, Owner};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Order;
use crate::rehearse::marks::{self, HELD};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::differs;

pub struct Turns<'a> {
    pub plan: &'a ClusterPlan,
    pub order: Order,
    /// Those that read a changed file.
    pub touched: BTreeSet<ObjectId>,
    pub asleep: BTreeSet<ObjectId>,
    pub plays_releases: bool,
}

/// What an owner may do in its turn.
enum Effect {
    /// No controller has its files.
    Nothing,
    /// By its spec at the base and by its present one.
    Within(Vec<Outline>),
    Anything,
}

impl Turns<'_> {
    /// Empty once each that the change concerns has had its turn. `head` is the present on both kinds of sides.
    pub fn next(&self, live: Sides<&World>, written: Sides<&World>) -> BTreeSet<ObjectId> {
        let is_held = |owner: &Owner| owner.label(HELD).is_some() && !self.asleep.contains(&owner.id());
        let held = || flux::owners(live.head).filter(is_held);
        // A finalizer starts at once, while a new Kustomization first has to get its own finalizer, download and build.
        let deleted: BTreeSet<_> = held().filter(|owner| owner.is_terminating()).map(|owner| owner.id()).collect();
        if !deleted.is_empty() {
            return deleted;
        }

        let is_due = |owner: &Owner| self.touched.contains(&owner.id()) || differs(&owner.id(), live);
        let rank = |owner: &Owner| {
            let id = owner.id();
            (live.base.get(&id).is_some(), flux::lineage(&id, live.head).count(), id)
        };
        let mut queue = held().filter(is_due).sorted_by_cached_key(rank).collect_vec();
        if self.order == Order::ChildrenFirst {
            queue.reverse();
        }
        // Flux lets each go ahead only once its dependencies have the new revision too.
        let (mut turn, mut unvisited) = (BTreeSet::new(), self.free_to_go(queue, written));
        while let Some(owner) = unvisited.pop() {
            if turn.insert(owner.id()) {
                let dependencies = owner.dependencies().into_iter().filter_map(|id| Owner::find(&id, live.head));
                unvisited.extend(dependencies.filter(|dependency| is_held(dependency) && !is_due(dependency)));
            }
        }
        turn
    }

    /// Those that have nothing to do with any that is ahead of them, so that all others keep their order.
    fn free_to_go<'w>(&self, queue: Vec<Owner<'w>>, written: Sides<&World>) -> Vec<Owner<'w>> {
        let (mut free, mut ahead) = (Vec::new(), Vec::new());
        for owner in queue {
            let effect = self.effect_of(owner, written);
            if ahead.iter().all(|other| !self.may_interfere(&effect, other)) {
                free.push(owner);
            }
            if matches!(effect, Effect::Anything) {
                break;
            }
            ahead.push(effect);
        }
        free
    }

    fn effect_of(&self, owner: Owner, written: Sides<&World>) -> Effect {
        if owner.is(Kind::HELM_RELEASE) {
            return if marks::is_served(&owner) { Effect::Anything } else { Effect::Nothing };
        }
        let outline = |world: &&World| Outline::of(world.get(&owner.id())?, world, self.plan);
        let outlines = written.both().into_iter().filter_map(outline).collect_vec();
        if outlines.iter().any(|outline| outline.rules_others) { Effect::Anything } else { Effect::Within(outlines) }
    }

    fn may_interfere(&self, one: &Effect, other: &Effect) -> bool {
        match (one, other) {
            (Effect::Nothing, _) | (_, Effect::Nothing) => false,
            (Effect::Anything, _) | (_, Effect::Anything) => true,
            (Effect::Within(own), Effect::Within(its)) => own
                .iter()
                .cartesian_product(its)
                .any(|(own, its)| own.may_affect(its, self.plays_releases) || its.may_affect(own, self.plays_releases)),
        }
    }
}

/// Whether the reverse order could end differently. It could for a Kustomization whose files change, if its spec, its
/// source or its variables do too, or if it loses an object to another.
pub fn order_matters(live: Sides<&World>, touched: &BTreeSet<ObjectId>) -> bool {
    touched.iter().filter_map(|id| Owner::find(id, live.base)).any(|owner| {
        let is_from_another = |id: &ObjectId| live.base.get(id).and_then(flux::owner_of) != Some(owner.id());
        let inputs = [owner.id(), owner.source()].into_iter().chain(owner.value_holders());
        let has_moved = |id: ObjectId| live.head.get(&id).and_then(flux::owner_of).is_some_and(|new| new != owner.id());
        inputs.filter(is_from_another).any(|id| differs(&id, live) && !is_the_labs_source(&id, live))
            || owner.inventory().into_iter().any(has_moved)
    })
}

/// Whether the files suggest that `order_matters` will hold, so that both orders can start at once.
pub fn order_seems_to_matter(plan: &ClusterPlan) -> bool {
    let own = plan.own();
    let all = plan.manifests().map(|manifests| {
        let local =
            manifests.iter().filter(|manifest| manifest.is(Kind::KUSTOMIZATION) && !path_of(manifest).is_empty());
        local.map(|kustomization| (kustomization.id(), *kustomization)).collect::<HashMap<_, _>>()
    });
    let mut builders = HashMap::<_, BTreeSet<_>>::new();
    for (id, after) in &all.head {
        for manifest in Reach::of(after, &own.revisions.head).manifests {
            builders.entry(manifest.id()).or_default().insert(id);
        }
    }
    all.base.iter().any(|(id, before)| {
        let reach = Reach::of(before, &own.revisions.base);
        let has_new_spec = all.head.get(id).is_some_and(|after| after != before) && !reach.manifests.contains(before);
        let has_moved = |manifest: &&Object| builders.get(&manifest.id()).is_some_and(|now| !now.contains(id));
        !reach.files.is_disjoint(&own.changed) && (has_new_spec || reach.manifests.iter().any(has_moved))
    })
}

/// The lab's requests to fetch change a source that it has made up, and the commit does not.
fn is_the_labs_source(id: &ObjectId, live: Sides<&World>) -> bool {
    id.is(Kind::GIT_REPOSITORY) && live.both().iter().all(|world| world.get(id).is_some_and(marks::is_stand_in))
}
