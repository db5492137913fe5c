//! Lists the renders that the checks will ask about, so that a run can make them before the history is judged.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Declarations, Inputs, declarers};
use crate::flux::{self, Owner};
use crate::model::history::{Event, History, Verb};
use crate::model::object::{Object, World};

/// A version of an owner, and all that it is to be rendered from.
pub struct Render {
    pub owner: Object,
    pub revision: String,
    pub inputs: Inputs,
}

/// In the order in which the history calls for them.
pub fn renders_needed(history: &History) -> Vec<Render> {
    let declarations = Declarations::of(history);
    let mut builds = declarations.reconciles.builds().into_iter().peekable();
    let (mut seen, mut renders) = (HashSet::new(), Vec::new());
    let mut need = |owner: Owner, revision: &str, now: usize| {
        for inputs in declarations.inputs(owner, revision, now) {
            if seen.insert(super::key(owner, revision, inputs.positions.clone())) {
                renders.push(Render { owner: owner.object.clone(), revision: revision.into(), inputs });
            }
        }
    };
    let all = |world: &World, deleter: Option<Owner>, now: usize, need: &mut dyn FnMut(Owner, &str, usize)| {
        declarers(world, deleter).for_each(|(owner, revision)| need(owner, revision, now));
    };
    let end = history.replay(|moment| {
        if let Some((position, built)) = builds.next_if(|(position, _)| *position == moment.index) {
            need(built, built.attempted_revision(), position);
        }
        match moment.event {
            Event::Settled => all(moment.world, None, moment.index, &mut need),
            Event::Request(request)
                if request.verb == Verb::Delete && flux::on_behalf_of_an_owner(request).is_some() =>
            {
                all(moment.world, None, moment.index, &mut need);
                // Under `force`, any owner that is at work may delete it.
                let at_work = |live: &Owner| declarations.reconciles.is_at_work(live, moment.index);
                let at_work = flux::owners(moment.world).filter(at_work);
                let suspects = declarations.possible_deleters(request, moment.world, moment.index);
                for deleter in at_work.chain(suspects).unique_by(|deleter| deleter.object.uid()) {
                    all(moment.world, Some(deleter), moment.index, &mut need);
                }
            }
            _ => {}
        }
    });
    all(&end, None, history.entries.len(), &mut need);
    renders
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::flux;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;
    use crate::model::object::Kind;

    fn with_variables() -> Story {
        let mut story = Story::default();
        let from = json!({"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}});
        set_tier(&mut story, "blue").kustomization("apps", from);
        story
    }

    fn set_tier<'a>(story: &'a mut Story, tier: &str) -> &'a mut Story {
        story.set(&Kind::CONFIG_MAP.id(flux::NAMESPACE, "vars"), json!({"data": {"TIER": tier}}))
    }

    fn tiers(story: &Story) -> Vec<Value> {
        renders_needed(&story.history).iter().map(|it| it.inputs.variables[0]["data"]["TIER"].clone()).collect()
    }

    #[test]
    fn a_changed_variable_counts_from_the_next_reconcile_on() {
        let mut story = with_variables();
        set_tier(story.sync("apps", "1", &[map("a")]), "green").event(Event::Settled);
        assert_eq!(tiers(&story), ["blue"]);
        assert_eq!(tiers(story.sync("apps", "1", &[map("a")])), ["blue", "green"]);
    }

    #[test]
    fn a_variable_that_changes_during_the_build_may_have_been_read_either_way() {
        let mut story = with_variables();
        set_tier(story.attempt("apps", "1", Some(&[])), "green").apply("apps", &map("a"), json!({}));
        assert_eq!(tiers(set_tier(&mut story, "too late").finish("apps", &[])), ["blue", "green"]);
    }

    #[test]
    fn a_source_s_new_rules_count_once_it_has_acted_on_them_and_a_reconcile_has_followed() {
        let source = Kind::GIT_REPOSITORY.id(flux::NAMESPACE, "apps");
        let rules = |generation, ignore| json!({"metadata": {"generation": generation}, "spec": {"ignore": ignore}});
        let fetched = |generation| {
            let ready = json!([{"type": "Ready", "status": "True"}]);
            json!({"status": {"observedGeneration": generation, "artifact": {"revision": "1"}, "conditions": ready}})
        };
        let ignored = |story: &Story| -> Vec<_> {
            let renders = renders_needed(&story.history).into_iter();
            renders.map(|it| it.inputs.source.unwrap().spec["ignore"].clone()).collect()
        };
        let mut story = Story::default();
        story.set(&source, rules(1, "a")).set(&source, fetched(1));
        story.kustomization("apps", json!({"sourceRef": {"kind": source.kind, "name": "apps"}}));
        story.sync("apps", "1", &[]).set(&source, rules(2, "b")).sync("apps", "1", &[]);
        assert_eq!(ignored(story.set(&source, fetched(2)).event(Event::Settled)), ["a"]);
        assert_eq!(ignored(story.sync("apps", "1", &[])), ["a", "b"]);
    }

    #[test]
    fn a_delete_needs_its_siblings_at_its_own_commit() {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("b", json!({})).sync("b", "1", &[]);
        story.attempt("apps", "2", Some(&[])).delete(Actor::Kustomize, &map("a"));
        let renders = renders_needed(&story.history);
        let named: Vec<_> = renders.iter().map(|it| format!("{}@{}", it.owner.name(), it.revision)).collect();
        assert_eq!(named, ["apps@1", "b@1", "apps@2", "b@2"]);
    }

    #[test]
    fn a_build_is_rendered_even_if_the_lab_never_settles_after_it() {
        let mut story = Story::default();
        story.kustomization("apps", json!({})).attempt("apps", "1", Some(&[])).dry_run("apps", &map("a"), &[]);
        let renders = renders_needed(&story.attempt("apps", "2", Some(&[])).history);
        assert_eq!(renders.iter().map(|it| &it.revision).collect_vec(), ["1", "2"]);
    }

    #[test]
    fn a_spec_is_rendered_if_the_lab_settles_with_it_and_not_for_a_mere_request() {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("apps", json!({})).event(Event::Settled).kustomization("apps", json!({}));
        story.request(Actor::Kustomize, Verb::Get, &map("a"), 200).delete(Actor::Admin, &map("a"));
        let renders = renders_needed(&story.kustomization("apps", json!({})).history);
        assert_eq!(renders.iter().map(|it| it.owner.generation()).collect_vec(), [1, 2, 4]);
    }
}
