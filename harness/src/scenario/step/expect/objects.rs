//! `exists`, `gone`, `terminating` and `survives`.

use std::collections::HashSet;

use super::Complaint;
use crate::flux;
use crate::model::history::{Cause, Change, History};
use crate::model::object::{ObjectId, World};

pub fn exist(mut ids: Vec<ObjectId>, world: &World) -> Option<Complaint> {
    ids.retain(|id| world.get(id).is_none());
    Complaint::of_each(Cause::Missing, ids, world, |objects| format!("{objects} should exist"))
}

pub fn are_gone(mut ids: Vec<ObjectId>, world: &World) -> Option<Complaint> {
    ids.retain(|id| world.get(id).is_some());
    Complaint::of_each(Cause::NotGone, ids, world, |objects| format!("{objects} should be gone"))
}

pub fn are_terminating(mut ids: Vec<ObjectId>, world: &World) -> Option<Complaint> {
    ids.retain(|id| world.get(id).is_none_or(|live| !live.is_terminating()));
    Complaint::of_each(Cause::NotTerminating, ids, world, |objects| format!("{objects} should be terminating"))
}

pub fn survive(mut ids: Vec<ObjectId>, world: &World, history: &History) -> Option<Complaint> {
    let deletions =
        history.changes().filter(|(_, change, object)| *change == Change::Deleted || object.is_terminating());
    let deleted: HashSet<_> = deletions.map(|(.., object)| object.id()).collect();
    ids.retain(|id| world.get(id).is_none() || deleted.contains(id));
    Complaint::of_each(Cause::Deleted, ids, world, |objects| format!("{objects} did not survive"))
}

/// How each object stands, as in "live, applied by Kustomization/flux-system/apps, in no inventory".
pub fn describe(ids: &[ObjectId], world: &World) -> Vec<String> {
    let inventories: Vec<_> = flux::owners(world).map(|live| (live.id().to_string(), live.tracked(world))).collect();
    let describe = |id| {
        let trackers: Vec<_> =
            inventories.iter().filter(|(_, all)| all.contains(id)).map(|(name, _)| name.as_str()).collect();
        let tracked = if trackers.is_empty() {
            "no inventory".into()
        } else {
            format!("the inventory of {}", trackers.join(", "))
        };
        let Some(live) = world.get(id) else { return format!("{id}   not in the cluster, in {tracked}") };
        let owner = flux::owner_of(live).map(|owner| format!(", applied by {owner}")).unwrap_or_default();
        format!("{id}   {}{owner}, in {tracked}", if live.is_terminating() { "terminating" } else { "live" })
    };
    ids.iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    #[test]
    fn an_object_that_was_recreated_exists_but_did_not_survive() {
        let ids = || ["kept", "recreated", "terminating", "deleted"].map(map).to_vec();
        let mut story = Story::synced(&ids());
        story.delete(Actor::Kustomize, &map("recreated")).apply("apps", &map("recreated"), json!({}));
        story.terminate(Actor::Kustomize, &map("terminating")).delete(Actor::Kustomize, &map("deleted"));
        let world = story.history.replay(|_| {});

        assert_eq!(exist(ids(), &world).unwrap().about, ids()[3..]);
        assert_eq!(are_gone(ids(), &world).unwrap().about, ids()[..3]);
        assert_eq!(are_terminating(ids(), &world).unwrap().about, ["kept", "recreated", "deleted"].map(map));
        assert_eq!(survive(ids(), &world, &story.history).unwrap().about, ids()[1..]);
    }
}
