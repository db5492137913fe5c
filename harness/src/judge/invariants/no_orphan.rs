//! `no-orphan`: Flux must not lose track of an object that it created and should have deleted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::flux::{self, Owner, Ownership};
use crate::judge::declared::{Certainty, Declarations};
use crate::judge::evidence;
use crate::model::history::{Cause, Change, Event, Failure, Harm, History};
use crate::model::object::{ObjectId, World};
use crate::model::text::count;

/// An object that Flux applied.
struct Applied<'h> {
    uid: &'h str,
    owner: &'h ObjectId,
    rules: &'static dyn Ownership,
    /// Set once it leaves the inventory: whether that was the user's choice.
    released: Option<bool>,
    cause: Cause,
}

pub fn judge(history: &History) -> Option<Failure> {
    let mut applied: BTreeMap<&ObjectId, Applied> = BTreeMap::new();
    let mut last_seen: HashMap<ObjectId, Owner> = HashMap::new();
    let end = history.replay(|moment| match moment.event {
        Event::Request(request) if flux::has_applied(request) => {
            if let (Some(uid), Some(owner), Some(rules)) = (&request.uid, &request.owner, flux::applier(request.actor))
            {
                applied
                    .insert(&request.object, Applied { uid, owner, rules, released: None, cause: Cause::NeverTracked });
            }
        }
        Event::Object { change, object } if let Some(owner) = Owner::of(object) => {
            let owner_id = owner.id();
            let kept = if *change == Change::Deleted { BTreeSet::new() } else { owner.inventory() };
            for id in Owner::find(&owner_id, moment.world).map(Owner::inventory).unwrap_or_default().difference(&kept) {
                if let Some(object) = applied.get_mut(id).filter(|object| *object.owner == owner_id) {
                    let protected = moment.world.get(id).is_some_and(|live| owner.rules.protection(live).is_some());
                    object.released = Some(protected || owner.lets_go(*change == Change::Deleted));
                    object.cause =
                        if *change == Change::Deleted { Cause::OwnerDeleted } else { Cause::DroppedFromInventory };
                }
            }
            if *change == Change::Deleted {
                let unreleased = applied.values_mut().filter(|it| *it.owner == owner_id && it.released.is_none());
                unreleased.filter(|it| it.cause != Cause::NeverTracked).for_each(|it| it.cause = Cause::OwnerDeleted);
            }
            last_seen.insert(owner_id, owner);
        }
        // If one that a record has listed ends up untracked, it was dropped.
        Event::Object { object, .. } => {
            for id in flux::recorded_in(object) {
                applied.get_mut(&id).into_iter().for_each(|it| it.cause = Cause::DroppedFromInventory);
            }
        }
        _ => {}
    });

    let declared = Declarations::of(history).in_force(&end, None, history.entries.len(), Certainty::Possible);
    let tracked: BTreeSet<_> = flux::owners(&end).flat_map(|owner| owner.tracked(&end)).collect();
    applied.retain(|id, object| {
        let never_tracked =
            || last_seen.get(object.owner).is_some_and(|owner| owner.lets_go(end.get(object.owner).is_none()));
        is_left_to_flux(&end, id, object)
            && !tracked.contains(*id)
            && !object.released.unwrap_or_else(never_tracked)
            && declared.declarer(id).is_none()
    });

    let harms = applied.iter().map(|(&id, Applied { owner, cause, .. })| {
        let words = format!("live, applied by {owner}, not in git, in no inventory");
        (Harm::new(id.clone(), Some((*owner).clone()), *cause), words)
    });
    let deleted_owners = applied.values().filter(|it| it.cause == Cause::OwnerDeleted).map(|it| it.owner);
    let evidence = || evidence::about(history, applied.keys().copied().chain(deleted_owners));
    Failure::of(harms, |orphans| format!("Flux left {} behind", count(orphans, "object")), evidence)
}

/// Whether the very object that Flux applied is live, and nobody has deleted, protected or adopted it.
fn is_left_to_flux(world: &World, id: &ObjectId, applied: &Applied) -> bool {
    world.get(id).is_some_and(|live| {
        live.uid() == applied.uid
            && !live.is_terminating()
            && applied.rules.protection(live).is_none()
            && applied.rules.owner_of(live).as_ref() == Some(applied.owner)
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map, owned_by, policy};
    use crate::judge::narrate;
    use crate::model::history::{Actor, Verb};

    fn orphans(story: &Story) -> Vec<String> {
        judge(&story.history).into_iter().flat_map(|it| it.objects).map(|harm| harm.object.to_string()).collect()
    }

    fn refuse_prune(story: &mut Story, inventory: &[ObjectId]) {
        story.attempt("apps", "2", Some(&[])).request(Actor::Kustomize, Verb::Delete, &map("a"), 422);
        story.finish("apps", inventory);
    }

    #[test]
    fn a_refused_delete_that_leaves_the_inventory_is_an_orphan_and_the_evidence_shows_both() {
        let mut story = Story::synced(&[map("a")]);
        refuse_prune(&mut story, &[]);
        assert_eq!(orphans(&story), ["ConfigMap/app/a"]);
        let evidence = judge(&story.history).unwrap().evidence;
        let told: Vec<_> = evidence.into_iter().map(|index| narrate(&story.history, index).1).collect();
        assert_eq!(
            told,
            ["DELETE ConfigMap/app/a   422", "status of Kustomization/flux-system/apps: inventory 1 -> 0, Ready=True "]
        );
    }

    #[test]
    fn a_refused_delete_that_stays_tracked_is_not() {
        let mut story = Story::synced(&[map("a")]);
        refuse_prune(&mut story, &[map("a")]);
        assert!(orphans(&story).is_empty());
    }

    #[test]
    fn a_half_applied_object_is_an_orphan_only_once_git_drops_it() {
        let mut story = Story::synced(&[]);
        story.attempt("apps", "2", Some(&[map("b")])).apply("apps", &map("b"), json!({}));
        assert!(orphans(&story).is_empty());
        story.attempt("apps", "3", None);
        assert!(orphans(&story).is_empty(), "a commit that does not render keeps the declaration");
        story.sync("apps", "4", &[]);
        assert_eq!(orphans(&story), ["ConfigMap/app/b"]);
    }

    #[rstest]
    #[case(policy("prune", "disabled"))]
    #[case(policy("reconcile", "Disabled"))]
    #[case(policy("ssa", "ignore"))]
    #[case(owned_by("other"))]
    #[case(json!({"metadata": {"labels": null}}))]
    #[case(json!({"metadata": {"deletionTimestamp": "now"}}))]
    fn a_person_may_protect_adopt_or_delete_it(#[case] patch: Value) {
        let mut story = Story::synced(&[map("a")]);
        story.write(Actor::Admin, Verb::Patch, &map("a"), patch).sync("apps", "2", &[]);
        assert!(orphans(&story).is_empty());
    }

    #[test]
    fn an_ordinary_edit_by_a_person_excuses_nothing() {
        let mut story = Story::synced(&[map("a")]);
        story.write(Actor::Admin, Verb::Patch, &map("a"), json!({"data": {"k": "v"}})).sync("apps", "2", &[]);
        assert_eq!(orphans(&story).len(), 1);
    }

    #[test]
    fn prune_counts_as_it_was_when_the_object_left() {
        let mut chosen = Story::synced(&[map("a")]);
        chosen.kustomization("apps", json!({"prune": false})).sync("apps", "2", &[]);
        chosen.kustomization("apps", json!({"prune": true})).sync("apps", "2", &[]);
        assert!(orphans(&chosen).is_empty());

        let mut too_late = Story::synced(&[map("a")]);
        too_late.sync("apps", "2", &[]).kustomization("apps", json!({"prune": false})).sync("apps", "2", &[]);
        assert_eq!(orphans(&too_late).len(), 1);
    }

    #[rstest]
    #[case(json!({}), 1)]
    #[case(json!({"prune": false, "deletionPolicy": "Delete"}), 1)]
    #[case(json!({"prune": false}), 0)]
    #[case(json!({"deletionPolicy": "Orphan"}), 0)]
    #[case(json!({"suspend": true}), 0)]
    fn a_deleted_kustomization_may_leave_objects_only_by_choice(#[case] spec: Value, #[case] expected: usize) {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("apps", spec).delete(Actor::Admin, &kustomization_id("apps"));
        assert_eq!(orphans(&story).len(), expected);
    }

    #[test]
    fn objects_that_only_carry_fluxs_labels_are_not_its_orphans() {
        let mut story = Story::synced(&[map("a")]);
        story.set(&map("operators-child"), owned_by("apps"));
        story.delete(Actor::Admin, &map("a")).write(Actor::Admin, Verb::Create, &map("a"), owned_by("apps"));
        story.sync("apps", "2", &[]);
        assert!(orphans(&story).is_empty());
    }

    #[rstest]
    #[case::dropped(|it: &mut Story| refuse_prune(it, &[]), Cause::DroppedFromInventory, false)]
    #[case::owner_deleted(|it: &mut Story| _ = it.delete(Actor::Admin, &kustomization_id("apps")), Cause::OwnerDeleted, true)]
    fn the_cause_says_how_it_was_left(
        #[case] tell: fn(&mut Story),
        #[case] cause: Cause,
        #[case] shows_the_owner_s_end: bool,
    ) {
        let mut story = Story::synced(&[map("a")]);
        tell(&mut story);
        let failure = judge(&story.history).unwrap();
        let mut told = failure.evidence.iter().map(|index| narrate(&story.history, *index).1);
        let shown = told.any(|line| line.starts_with("DELETE Kustomization"));
        assert_eq!((failure.objects[0].cause, shown), (cause, shows_the_owner_s_end));
    }

    #[test]
    fn what_flux_only_patched_is_not_its_own() {
        let mut story = Story::synced(&[]);
        story.write(Actor::Kustomize, Verb::Patch, &map("a"), owned_by("apps"));
        assert_eq!(orphans(&story), [""; 0]);
    }
}
