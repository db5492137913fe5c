//! Ready while something that it should have created is missing.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::flux::{self, Owner};
use crate::judge::declared::Declarations;
use crate::judge::{deletions, evidence};
use crate::model::history::{Cause, Change, Event, Failure, Harm, History};
use crate::model::object::ObjectId;
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    let declarations = Declarations::of(history);
    let deletions = deletions::all(history);
    let by_flux = deletions.iter().filter(|deletion| deletion.order.by_flux.is_some());
    let by_flux: HashMap<_, _> = by_flux.map(|deletion| (deletion.object.uid(), &deletion.order)).collect();
    // What someone else deletes is only expected back at the next reconcile.
    let mut removed_by_others: HashSet<ObjectId> = HashSet::new();
    let mut last_order: HashMap<ObjectId, &[usize]> = HashMap::new();
    let mut last_status: HashMap<ObjectId, usize> = HashMap::new();
    let mut lies: BTreeMap<(ObjectId, ObjectId), Vec<usize>> = BTreeMap::new();

    history.replay(|moment| match moment.event {
        Event::Object { change: Change::Deleted, object } => match by_flux.get(object.uid()) {
            Some(order) => {
                removed_by_others.remove(&object.id());
                last_order.insert(object.id(), &order.chain);
            }
            None => drop(removed_by_others.insert(object.id())),
        },
        Event::Object { object, .. } if Owner::of(object).is_some() => {
            last_status.insert(object.id(), moment.index);
        }
        Event::Settled => {
            for owner in flux::owners(moment.world).filter(|owner| owner.claims_success()) {
                let missing = declarations.to_create(owner, moment.index).filter(|id| moment.world.get(id).is_none());
                for id in missing.filter(|id| !removed_by_others.contains(id)) {
                    let events = last_order.get(id).copied().into_iter().flatten().chain(last_status.get(&owner.id()));
                    lies.entry((id.clone(), owner.id())).or_insert_with(|| events.copied().collect());
                }
            }
        }
        _ => {}
    });
    let harms = lies.keys().map(|(id, owner)| {
        let words = format!("missing while {owner}, which declares it, is Ready");
        (Harm::new(id.clone(), Some(owner.clone()), Cause::Missing), words)
    });
    let summary = |missing| format!("Ready was reported with {} missing", count(missing, "object"));
    Failure::of(harms, summary, || evidence::in_context(history, lies.values().flatten().copied()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, Declaration, Declared};

    #[test]
    fn ready_without_ever_creating_it_is_a_lie_even_if_repaired_later() {
        let mut story = Story::synced(&[]);
        story.attempt("apps", "2", Some(&[map("a")])).event(Event::Settled);
        assert_eq!(judge(&story.history), None, "it is not Ready yet");
        story.finish("apps", &[]).sync("apps", "2", &[map("a")]);
        assert_eq!(
            judge(&story.history).unwrap().details,
            ["ConfigMap/app/a   missing while Kustomization/flux-system/apps, which declares it, is Ready"]
        );
    }

    #[rstest]
    #[case(Some(Actor::Kustomize), true)]
    #[case(Some(Actor::Admin), false)]
    #[case(Some(Actor::Cli), false)]
    #[case::it_expired(None, false)]
    fn it_matters_who_removed_it(#[case] actor: Option<Actor>, #[case] fails: bool) {
        let mut story = Story::synced(&[map("a")]);
        match actor {
            Some(actor) => story.delete(actor, &map("a")),
            None => story.vanish(&map("a")),
        };
        assert_eq!(judge(&story.event(Event::Settled).history).is_some(), fails);
    }

    #[test]
    fn a_gap_within_a_step_is_not_judged() {
        let mut story = Story::synced(&[map("a")]);
        story.delete(Actor::Kustomize, &map("a")).apply("apps", &map("a"), json!({})).event(Event::Settled);
        assert_eq!(judge(&story.history), None);
    }

    #[test]
    fn ready_says_nothing_about_a_spec_that_it_has_not_seen() {
        let mut story = Story::synced(&[]);
        story
            .kustomization("apps", json!({"suspend": true}))
            .declare("apps", "1", Some(&[map("a")]))
            .event(Event::Settled);
        assert_eq!(judge(&story.history), None);
    }

    #[test]
    fn a_manifest_that_says_not_to_apply_it_need_not_exist() {
        let mut story = Story::synced(&[]);
        let (uid, objects) = (
            story.uid(&kustomization_id("apps")),
            Some(vec![Declared { id: map("a"), excluded: true, varies: false, manifest: None }]),
        );
        story.event(Event::Declaration(Declaration {
            uid,
            generation: 1,
            revision: "1".into(),
            inputs: Vec::new(),
            objects,
            error: None,
        }));
        assert_eq!(judge(&story.history), None);
    }

    #[test]
    fn the_evidence_has_the_status_that_lied() {
        let mut story = Story::synced(&[]);
        let status = story.attempt("apps", "2", Some(&[map("a")])).now();
        assert_eq!(judge(&story.finish("apps", &[]).history).unwrap().evidence, [status]);
    }
}
