//! Chooses which Kustomizations get the new revision next, so that no verdict is left to chance.

use std::collections::BTreeSet;

use super::adapter::HELD;
use super::checkout::Sides;
use super::limits::differs;
use crate::flux::{self, Owner};
use crate::model::object::{ObjectId, World};
use crate::model::rehearsal::Order;

/// Empty once each that the change concerns has had its turn. `touched` are those that read a changed file.
pub fn next(worlds: &Sides<&World>, touched: &BTreeSet<ObjectId>, order: Order) -> BTreeSet<ObjectId> {
    let held = || flux::owners(worlds.head).filter(|it| it.label(HELD).is_some());
    // A finalizer starts at once, while a new Kustomization first has to get its own finalizer, download and build.
    let deleted: BTreeSet<_> = held().filter(|it| it.is_terminating()).map(|it| it.id()).collect();
    if !deleted.is_empty() {
        return deleted;
    }

    let is_due = |it: &Owner| touched.contains(&it.id()) || differs(&it.id(), worlds);
    let rank =
        |it: &Owner| (worlds.base.get(&it.id()).is_some(), flux::lineage(&it.id(), worlds.head).count(), it.id());
    let chosen = match order {
        Order::ParentsFirst => held().filter(is_due).min_by_key(rank),
        Order::ChildrenFirst => held().filter(is_due).max_by_key(rank),
    };
    // Flux lets it go ahead only once its dependencies have the new revision too.
    let (mut turn, mut unvisited) = (BTreeSet::new(), Vec::from_iter(chosen));
    while let Some(owner) = unvisited.pop() {
        if turn.insert(owner.id()) {
            let dependencies = owner.dependencies().into_iter().filter_map(|id| Owner::find(&id, worlds.head));
            unvisited.extend(dependencies.filter(|it| it.label(HELD).is_some() && !is_due(it)));
        }
    }
    turn
}
