//! Picks the few events that explain how some objects came to be as they are.

use std::collections::{BTreeSet, HashMap};

use super::deletions;
use crate::flux::{self, Owner};
use crate::model::history::{Change, ControllerChange, Event, History};
use crate::model::object::ObjectId;

/// For each object: the last write to it, its end with all that led to it, and its leaving an inventory. For an
/// owner: its last result. Each write comes with its context.
pub fn about<'a>(history: &History, objects: impl IntoIterator<Item = &'a ObjectId>) -> Vec<usize> {
    let wanted: BTreeSet<_> = objects.into_iter().collect();
    let mut latest: HashMap<(ObjectId, &str), usize> = HashMap::new();
    history.replay(|moment| {
        let mut note = |id: &ObjectId, aspect| {
            if wanted.contains(id) {
                latest.insert((id.clone(), aspect), moment.index);
            }
        };
        match moment.event {
            Event::Request(request)
                if !flux::only_fetches(request.actor) && request.verb.writes() && !flux::is_owner(&request.object) =>
            {
                note(&request.object, "write");
            }
            Event::Object { change: Change::Deleted, object } => note(&object.id(), "end"),
            Event::Object { object, .. } if let Some(owner) = Owner::of(object) => {
                let before = moment.world.get(&object.id());
                let tracked = before.map(|before| owner.rules.inventory(before)).unwrap_or_default();
                tracked.difference(&owner.inventory()).for_each(|dropped| note(dropped, "inventory"));
                if object.condition("Ready") != before.and_then(|before| before.condition("Ready")) {
                    note(&object.id(), "result");
                }
            }
            _ => {}
        }
    });
    let deletions = deletions::all(history);
    let last_deletions: HashMap<_, _> = deletions.iter().map(|deletion| (deletion.object.id(), deletion)).collect();
    let causes = wanted.iter().filter_map(|id| last_deletions.get(id)).flat_map(|deletion| deletion.chain());
    in_context(history, latest.into_values().chain(causes))
}

/// Adds what surrounds each request of Flux's: the commit before it, and the faults that fired between the
/// times at which the lab settled before and after it.
pub fn in_context(history: &History, events: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut evidence: BTreeSet<_> = events.into_iter().collect();
    let is_of_flux = |event: &Event| matches!(event, Event::Request(request) if flux::applier(request.actor).is_some());
    let (mut commit, mut faults, mut is_relevant) = (None, Vec::new(), false);
    for (index, event) in history.events().chain([(usize::MAX, &Event::Settled)]) {
        match event {
            Event::Commit { .. } | Event::Published { .. } => commit = Some(index),
            Event::Settled if std::mem::take(&mut is_relevant) => evidence.extend(faults.drain(..).chain(commit)),
            Event::Settled => faults.clear(),
            Event::Request(request) if request.fault.is_some() => faults.push(index),
            Event::Controller { change: ControllerChange::Stopped { .. }, .. } => faults.push(index),
            _ => {}
        }
        is_relevant |= is_of_flux(event) && evidence.contains(&index);
    }
    evidence.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::judge::narrate;
    use crate::model::history::{Actor, Verb};

    fn told(story: &Story, subject: &ObjectId) -> Vec<String> {
        about(&story.history, [subject]).into_iter().map(|index| narrate(&story.history, index).1).collect()
    }

    fn commit<'s>(story: &'s mut Story, id: &str) -> &'s mut Story {
        story.event(Event::Commit { id: id.into(), branch: "main".into(), files: BTreeMap::new() })
    }

    #[test]
    fn an_object_is_explained_by_its_last_write_and_its_end() {
        let mut story = Story::default();
        story.write(Actor::Admin, Verb::Create, &map("a"), json!({})).write(
            Actor::Admin,
            Verb::Patch,
            &map("a"),
            json!({}),
        );
        story.request(Actor::Admin, Verb::Get, &map("a"), 200).request(Actor::Source, Verb::Patch, &map("a"), 200);
        assert_eq!(
            told(story.vanish(&map("a")), &map("a")),
            ["PATCH ConfigMap/app/a   200", "ConfigMap/app/a is gone"]
        );
    }

    #[test]
    fn an_owner_is_explained_by_its_last_result() {
        let (mut story, apps) = (Story::synced(&[]), kustomization_id("apps"));
        let result = story.now() - 2;
        assert_eq!(about(&story.write(Actor::Admin, Verb::Patch, &apps, json!({})).history, [&apps]), [result]);
    }

    #[test]
    fn a_write_of_flux_s_comes_with_the_commit_and_the_faults_of_its_own_step() {
        let mut story = Story::synced(&[map("a")]);
        commit(&mut story, "early").disturb(&map("x"), "early").event(Event::Settled);
        commit(&mut story, "own").disturb(&map("x"), "own").request(Actor::Kustomize, Verb::Get, &map("y"), 200);
        story.apply("apps", &map("a"), json!({})).controller(ControllerChange::Stopped { why: "killed".into() });
        commit(story.event(Event::Settled), "late").disturb(&map("x"), "late");
        let expected = [
            "commit own: ",
            r#"GET ConfigMap/app/x   500, fault "own""#,
            "APPLY ConfigMap/app/a   200",
            "stops: killed",
        ];
        assert_eq!(told(&story, &map("a")), expected);
    }
}
