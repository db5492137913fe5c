//! `no-overwrite`: Flux must not change an object that it was told to leave alone.

use std::collections::HashMap;

use crate::flux;
use crate::judge::evidence;
use crate::model::history::{Cause, Change, Event, Failure, Harm, History, Request, Verb};
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    // A write that changes nothing returns the old version, so the first to return a version made it.
    let mut writes: HashMap<(&str, u64), (usize, &Request)> = HashMap::new();
    for (index, request) in history.requests().filter(|(_, request)| request.succeeded()) {
        if let Some(version) = request.uid.as_deref().zip(request.resource_version) {
            writes.entry(version).or_insert((index, request));
        }
    }

    let (mut harms, mut events) = (Vec::new(), Vec::new());
    history.replay(|moment| {
        let Event::Object { change: Change::Updated, object } = moment.event else { return };
        let write = writes.get(&(object.uid(), object.resource_version()));
        let Some((index, request)) = write.filter(|(index, request)| *index < moment.index && applies(request)) else {
            return;
        };
        // Flux reads `IfNotPresent` from the manifest alone, and the other two from the live object as well.
        let before = moment.world.get(&request.object);
        let forbidding = || flux::applier(request.actor)?.forbids_change(before?, object, moment.world);
        if let Some(policy) = request.policy.clone().or_else(forbidding) {
            let harm = Harm::new(request.object.clone(), request.owner.clone(), Cause::Overwritten);
            harms.push((harm, format!("changed despite `{policy}`")));
            events.push(*index);
        }
    });
    let summary = |changes| format!("Flux made {} to objects that it should have left alone", count(changes, "change"));
    Failure::of(harms, summary, || evidence::in_context(history, events))
}

/// A patch of an owner is the controller tending its own finalizer.
fn applies(request: &Request) -> bool {
    let patches = request.verb == Verb::Patch && flux::applier(request.actor).is_some();
    flux::has_applied(request) || (patches && !flux::is_owner(&request.object))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map, policy};
    use crate::model::history::Actor;

    #[rstest]
    #[case(policy("ssa", "Ignore"), json!({}), true)]
    #[case(policy("reconcile", "disabled"), json!({}), true)]
    #[case(json!({}), policy("ssa", "IfNotPresent"), true)]
    #[case::git_took_the_policy_away(policy("ssa", "IfNotPresent"), json!({}), false)]
    #[case(policy("prune", "disabled"), json!({}), false)]
    fn an_apply_over_a_live_object(#[case] live: Value, #[case] manifest: Value, #[case] fails: bool) {
        let mut story = Story::synced(&[map("a")]);
        story.write(Actor::Admin, Verb::Patch, &map("a"), live).apply("apps", &map("a"), manifest);
        assert_eq!(judge(&story.history).is_some(), fails);
    }

    #[test]
    fn creating_it_and_a_persons_edits_are_fine() {
        let mut story = Story::synced(&[]);
        story.apply("apps", &map("a"), policy("ssa", "IfNotPresent"));
        story.write(Actor::Admin, Verb::Patch, &map("a"), policy("ssa", "Ignore"));
        story.write(Actor::Admin, Verb::Apply, &map("a"), json!({"data": {"k": "v"}}));
        story.request(Actor::Kustomize, Verb::Apply, &map("a"), 409).request(
            Actor::Kustomize,
            Verb::DryRun,
            &map("a"),
            200,
        );
        assert_eq!(judge(&story.history), None);
    }

    #[test]
    fn a_kustomization_that_its_parent_leaves_alone_still_gets_its_finalizer() {
        let mut story = Story::synced(&[]);
        story.set(&kustomization_id("apps"), policy("reconcile", "disabled"));
        story.write(
            Actor::Kustomize,
            Verb::Patch,
            &kustomization_id("apps"),
            json!({"metadata": {"finalizers": ["f"]}}),
        );
        assert_eq!(judge(&story.history), None);
    }

    #[test]
    fn a_patch_by_flux_overwrites_too() {
        let mut story = Story::synced(&[map("a")]);
        story.set(&map("a"), policy("ssa", "Ignore")).write(Actor::Kustomize, Verb::Patch, &map("a"), json!({}));
        assert!(judge(&story.history).is_some());
    }
}
