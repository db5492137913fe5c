//! What a deletion takes with it, worked out before Flux and Kubernetes have done so.

use std::collections::BTreeSet;

use super::owner::Owner;
use crate::model::object::{Object, World};

/// The object itself, what its finalizer deletes, what Kubernetes deletes along with those, and so on.
pub fn doomed_with<'w>(object: &'w Object, world: &'w World) -> Vec<&'w Object> {
    let mut doomed = vec![object];
    let mut seen = BTreeSet::from([object.id()]);
    let mut followed = 0;
    while let Some(&next) = doomed.get(followed) {
        followed += 1;
        let contents = world.all().filter(|other| next.contains(other));
        for other in finalized_by(next, world).into_iter().chain(contents) {
            if !other.is_terminating() && seen.insert(other.id()) {
                doomed.push(other);
            }
        }
    }
    doomed
}

fn finalized_by<'w>(object: &Object, world: &'w World) -> Vec<&'w Object> {
    match Owner::of(object) {
        Some(owner) if owner.prunes_when_deleted() => {
            let live = owner.tracked(world).into_iter().filter_map(|id| world.get(&id));
            live.filter(|tracked| owner.rules.protection(tracked).is_none()).collect()
        }
        _ => Vec::new(),
    }
}
