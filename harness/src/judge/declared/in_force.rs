//! What all owners declare together at one moment.

use std::collections::{HashMap, HashSet};

use super::{Certainty, Declarations, declarers};
use crate::flux::{self, FluxObject, Owner};
use crate::model::object::{Object, ObjectId, World};

pub struct InForce {
    /// Each declared object, with an owner that declares it.
    declarers: HashMap<ObjectId, ObjectId>,
    /// The owners that are being deleted, or that their parents are bound to delete.
    leaving: HashSet<ObjectId>,
    /// The owners that will prune what they do not declare.
    pruning: HashSet<ObjectId>,
}

impl InForce {
    pub fn declarer(&self, object: &ObjectId) -> Option<&ObjectId> {
        self.declarers.get(object)
    }

    /// Whether the object's owner was about to delete it, or to be deleted, in any case.
    pub fn is_given_up(&self, object: &ObjectId, owner: &ObjectId) -> bool {
        self.leaving.contains(owner) || (self.pruning.contains(owner) && self.declarer(object).is_none())
    }
}

impl Declarations<'_> {
    /// Judged at the revision that `deleter` is applying, if there is one.
    pub fn in_force(&self, world: &World, deleter: Option<Owner>, now: usize, certainty: Certainty) -> InForce {
        let mut by_declarer = Vec::new();
        let mut pruning = HashSet::new();
        for (owner, revision) in declarers(world, deleter) {
            let Some(objects) = self.declared(owner, revision, now, certainty) else { continue };
            by_declarer.push((owner.id(), objects));
            pruning.extend((owner.prunes() && !owner.is_suspended()).then(|| owner.id()));
        }
        let leaving = flux::owners(world).filter(|live| live.is_terminating()).map(|owner| owner.id()).collect();
        let mut in_force = InForce { declarers: HashMap::new(), leaving, pruning };
        // Each round finds the children of those that the last one found.
        loop {
            let staying = by_declarer.iter().filter(|(declarer, _)| !in_force.leaving.contains(declarer));
            let pairs = staying.flat_map(|(declarer, all)| all.iter().map(|it| (it.id.clone(), declarer.clone())));
            in_force.declarers = pairs.collect();
            let children = flux::owners(world).filter(|child| self.is_next_to_go(child, world, &in_force));
            let children: Vec<_> = children.map(|owner| owner.id()).collect();
            if children.is_empty() {
                return in_force;
            }
            in_force.leaving.extend(children);
        }
    }

    fn is_next_to_go(&self, child: &Object, world: &World, in_force: &InForce) -> bool {
        let id = child.id();
        let Some(parent) = flux::owner_of(child).and_then(|parent| Owner::find(&parent, world)) else { return false };
        let parent_deletes = if in_force.leaving.contains(&parent.id()) {
            parent.prunes_when_deleted()
        } else {
            in_force.pruning.contains(&parent.id())
        };
        parent_deletes
            && !in_force.leaving.contains(&id)
            && in_force.declarer(&id).is_none()
            && parent.rules.protection(child).is_none()
            && self.tracks(parent, &id, world)
    }
}
