//! Chooses which Kustomizations get the new revision next, so that no verdict is left to chance.

use std::collections::BTreeSet;

use crate::flux::{self, Owner};
use crate::model::object::{Kind, ObjectId, World};
use crate::model::rehearsal::Order;
use crate::rehearse::marks::{self, HELD};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::differs;

/// Empty once each that the change concerns has had its turn. `touched` are those that read a changed file.
pub fn next(live: Sides<&World>, touched: &BTreeSet<ObjectId>, order: Order) -> BTreeSet<ObjectId> {
    let is_held = |owner: &Owner| owner.label(HELD).is_some();
    let held = || flux::owners(live.head).filter(is_held);
    // A finalizer starts at once, while a new Kustomization first has to get its own finalizer, download and build.
    let deleted: BTreeSet<_> = held().filter(|owner| owner.is_terminating()).map(|owner| owner.id()).collect();
    if !deleted.is_empty() {
        return deleted;
    }

    let is_due = |owner: &Owner| touched.contains(&owner.id()) || differs(&owner.id(), live);
    let rank = |owner: &Owner| {
        let id = owner.id();
        (live.base.get(&id).is_some(), flux::lineage(&id, live.head).count(), id)
    };
    let chosen = match order {
        Order::ParentsFirst => held().filter(is_due).min_by_key(rank),
        Order::ChildrenFirst => held().filter(is_due).max_by_key(rank),
    };
    // Flux lets it go ahead only once its dependencies have the new revision too.
    let (mut turn, mut unvisited) = (BTreeSet::new(), Vec::from_iter(chosen));
    while let Some(owner) = unvisited.pop() {
        if turn.insert(owner.id()) {
            let dependencies = owner.dependencies().into_iter().filter_map(|id| Owner::find(&id, live.head));
            unvisited.extend(dependencies.filter(|dependency| is_held(dependency) && !is_due(dependency)));
        }
    }
    turn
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

/// The lab's requests to fetch change a source that it has made up, and the commit does not.
fn is_the_labs_source(id: &ObjectId, live: Sides<&World>) -> bool {
    id.is(Kind::GIT_REPOSITORY) && live.both().iter().all(|world| world.get(id).is_some_and(marks::is_stand_in))
}
