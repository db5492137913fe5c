//! What the checks could not see. A blind spot takes the verdict away, and a note only limits it.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::declared::Declarations;
use super::invariants;
use crate::flux::helm::storage;
use crate::flux::{self, Owner};
use crate::model::format::ScenarioFormat;
use crate::model::history::{Actor, Change, Event, History};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::text::some_of;

/// Why the invariants cannot judge this history, if they cannot.
pub fn blind_spot(history: &History, format: ScenarioFormat) -> Option<String> {
    if super::never_rested(history) {
        return None;
    }
    let of_one = || invariants(format).find_map(|invariant| (invariant.blind_spot)(history));
    unrendered_build(history).or_else(|| unseen_cluster(history)).or_else(|| unread_release(history)).or_else(of_one)
}

fn unrendered_build(history: &History) -> Option<String> {
    let (owner, declaration) = Declarations::of(history).built_but_not_rendered().next()?;
    let why = declaration.error.as_deref().unwrap_or("the release that recorded it could not render that commit");
    Some(format!(
        "Flux built {} for {}, and fluxquake cannot work out what it declares:\n{why}",
        declaration.revision,
        owner.id()
    ))
}

fn unseen_cluster(history: &History) -> Option<String> {
    let (remote, local): (Vec<_>, Vec<_>) = owner_versions(history).partition(|it| it.is_remote());
    if remote.is_empty() {
        return None;
    }
    let by_flux = history.requests().filter(|(_, request)| flux::applier(request.actor).is_some());
    // Flux lists even what it has skipped without a request, and keeps that while a new `kubeConfig` fails.
    let inherited = local.into_iter().flat_map(Owner::inventory);
    let seen: HashSet<_> = by_flux.map(|(_, request)| request.object.clone()).chain(inherited).collect();
    remote.into_iter().find_map(|owner| {
        let unseen = owner.inventory().into_iter().chain(owner.records()).find(|id| !seen.contains(id))?;
        Some(format!(
            "{} applied {unseen} through a kubeConfig that does not lead through the lab's proxy, so nothing that it \
             did was recorded.\nUse the file that $KUBECONFIG names in a `run` step.",
            owner.id()
        ))
    })
}

fn unread_release(history: &History) -> Option<String> {
    let written = history.requests().filter(|(_, it)| it.actor == Actor::Helm && it.verb.writes());
    let written: HashSet<_> = written.map(|(_, request)| &request.object).collect();
    let (.., unread) = history.changes().find(|(.., it)| storage::is_unreadable(it) && written.contains(&it.id()))?;
    Some(format!("Helm has stored {} in a form that fluxquake cannot read", unread.id()))
}

/// Sentences on what the verdict does not cover. `failed` are the ids of the checks that count as failed.
pub fn notes(history: &History, failed: &[String]) -> Vec<String> {
    let end = history.replay(|_| {});
    let stuck = end.of(Kind::NAMESPACE).filter(|namespace| namespace.is_terminating()).map(stuck_namespace);
    let unreconciled: Vec<_> =
        end.all().map(Object::id).filter(|id| lacks_controller(id, history)).map(|id| id.to_string()).collect();
    let unreconciled = (!unreconciled.is_empty())
        .then(|| format!("Nothing reconciles {}, so what would come of that is not judged.", some_of(&unreconciled)));
    never_ready(history)
        .chain(unrendered_commits(history))
        .chain(varying(history))
        .chain(unreconciled)
        .chain(stuck)
        .chain(bugs_gone(history, failed))
        .collect()
}

/// Each check that did not hold and that only describes the failure of another, with that other.
pub(super) fn failed_descriptions(history: &History) -> impl Iterator<Item = (&String, &String)> {
    history.events().filter_map(|(_, event)| match event {
        Event::Checked { id, failure: Some(_), describes } => Some((id, describes.as_ref()?)),
        _ => None,
    })
}

fn bugs_gone(history: &History, failed: &[String]) -> impl Iterator<Item = String> {
    let unplayed = history.events().filter_map(|(_, event)| match event {
        Event::CutShort { at } => {
            Some(format!("The steps after {at} play out a bug that did not occur, and were skipped."))
        }
        _ => None,
    });
    let excused = failed_descriptions(history).filter(|(id, _)| !failed.contains(id));
    excused.map(|(id, other)| format!("{id} did not hold, and is required only while {other} fails.")).chain(unplayed)
}

fn never_ready(history: &History) -> impl Iterator<Item = String> {
    let was_ready: HashSet<_> =
        owner_versions(history).filter(|it| it.holds("Ready")).map(|it| it.object.uid()).collect();
    let mut last_words = BTreeMap::new();
    for owner in owner_versions(history).filter(|it| !was_ready.contains(it.uid())) {
        let words = last_words.entry(owner.id()).or_insert_with(|| "Flux never reconciled it".to_owned());
        if let Some(ready) = owner.condition("Ready").filter(|ready| ready.status == "False") {
            *words = format!("{}: {}", ready.reason, flux::readable(ready.message.trim()));
        } else if let Some(progress) = owner.condition("Reconciling") {
            *words = format!("{}: {}", progress.reason, progress.message.trim());
        }
    }
    last_words.into_iter().map(|(id, words)| format!("{id} never became Ready. {words}"))
}

/// Those of live owners at the end, which are then judged by an older commit.
fn unrendered_commits(history: &History) -> impl Iterator<Item = String> {
    let (declarations, end) = (Declarations::of(history), history.replay(|_| {}));
    let has_applied = |live: &Owner| !live.applied_revision().is_empty();
    let notes = flux::owners(&end).filter(has_applied).filter_map(|live| {
        let failed = declarations.failed_render(live, history.entries.len())?;
        Some(format!("{} does not render at {}, so the last commit that did counts.", live.id(), failed.revision))
    });
    notes.collect::<Vec<_>>().into_iter()
}

fn varying(history: &History) -> Option<String> {
    let declared = history.events().filter_map(|(_, event)| match event {
        Event::Declaration(declaration) => declaration.objects.as_ref(),
        _ => None,
    });
    let ids = declared.flatten().filter(|it| it.varies).map(|it| it.id.to_string()).unique().collect_vec();
    let why = "may come out differently at each render, so what is in that is not judged";
    (!ids.is_empty()).then(|| format!("The template of {} {why}.", some_of(&ids)))
}

fn stuck_namespace(namespace: &Object) -> String {
    let why = namespace.conditions().find(|condition| condition.status == "True").map(|it| it.message);
    format!("{} is still terminating at the end. {}", namespace.id(), why.unwrap_or_default()).trim_end().into()
}

/// Whether it is one of Flux's kinds that none of the lab's controllers looks after.
fn lacks_controller(id: &ObjectId, history: &History) -> bool {
    let has_helm = || history.requests().any(|(_, request)| request.actor == Actor::Helm);
    let is_unknown =
        id.group.ends_with(".toolkit.fluxcd.io") && flux::reconciled_kinds().all(|it| it.group != id.group);
    is_unknown || (id.is(Kind::HELM_RELEASE) && !has_helm())
}

/// Each version that an owner has had.
fn owner_versions(history: &History) -> impl Iterator<Item = Owner<'_>> {
    history.changes().filter(|(_, change, _)| *change != Change::Deleted).filter_map(|(.., object)| Owner::of(object))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::{Actor, Location};

    fn build_failed() -> serde_json::Value {
        json!({"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "BuildFailed", "message": "no"}]}})
    }

    #[test]
    fn a_commit_that_does_not_render_takes_the_verdict_away_only_if_flux_builds_it() {
        let mut story = Story::synced(&[map("a")]);
        story.attempt("apps", "2", None).set(&kustomization_id("apps"), build_failed());
        assert_eq!(blind_spot(&story.history, ScenarioFormat::One), None);
        assert!(notes(&story.history, &[])[0].contains("does not render at 2"));

        story.attempt("apps", "3", None).finish("apps", &[]);
        let why = blind_spot(&story.history, ScenarioFormat::One).unwrap();
        assert!(why.starts_with("Flux built 3 for Kustomization/flux-system/apps") && why.ends_with("broken"), "{why}");
    }

    #[test]
    fn applying_shows_that_flux_has_built_it_even_if_the_reconcile_then_fails() {
        let mut story = Story::synced(&[]);
        story.attempt("apps", "2", None).refuse_dry_run("apps", &map("a"), false);
        assert!(blind_spot(&story.history, ScenarioFormat::One).is_some());
    }

    #[test]
    fn a_kubeconfig_is_a_blind_spot_only_if_its_requests_went_unseen() {
        let mut story = Story::default();
        story.kustomization("apps", json!({"kubeConfig": {"secretRef": "spoke"}})).sync("apps", "1", &[map("a")]);
        assert_eq!(blind_spot(&story.history, ScenarioFormat::One), None);
        story.attempt("apps", "2", Some(&[map("b")])).finish("apps", &[map("b")]);
        assert!(
            blind_spot(&story.history, ScenarioFormat::One)
                .unwrap()
                .contains("applied ConfigMap/app/b through a kubeConfig")
        );
    }

    #[test]
    fn what_was_tracked_before_a_kubeconfig_came_is_no_blind_spot() {
        let mut story = Story::synced(&[]);
        story.attempt("apps", "2", Some(&[map("skipped")])).finish("apps", &[map("skipped")]);
        story.kustomization("apps", json!({"kubeConfig": {"secretRef": "absent"}}));
        assert_eq!(unseen_cluster(&story.history), None);
    }

    #[test]
    fn notes_name_what_never_became_ready_and_what_nothing_reconciles() {
        let mut story = Story::synced(&[Kind::new("HelmRelease", "helm.toolkit.fluxcd.io").id("app", "web")]);
        story.kustomization("b", json!({})).set(&kustomization_id("b"), build_failed());
        let expected = [
            "Kustomization/flux-system/b never became Ready. BuildFailed: no",
            "Nothing reconciles HelmRelease/app/web, so what would come of that is not judged.",
        ];
        assert_eq!(notes(&story.history, &[]), expected);
        assert!(notes(&Story::synced(&[map("a")]).history, &[]).is_empty());
    }

    #[test]
    fn a_note_gives_a_path_from_the_top_of_the_source() {
        let message = "stat /tmp/kustomization-42/missing: no such file";
        let failed = json!({"type": "Ready", "status": "False", "reason": "ArtifactFailed", "message": message});
        let mut story = Story::synced(&[]);
        story.kustomization("b", json!({})).set(&kustomization_id("b"), json!({"status": {"conditions": [failed]}}));
        let expected = "Kustomization/flux-system/b never became Ready. ArtifactFailed: stat ./missing: no such file";
        assert_eq!(notes(&story.history, &[]), [expected]);
    }

    #[test]
    fn an_invariant_s_blind_spot_counts_where_it_judges() {
        let without_manifests = Story::synced(&[map("a")]).history;
        assert_eq!(
            [ScenarioFormat::One, ScenarioFormat::Two].map(|it| blind_spot(&without_manifests, it).is_some()),
            [false, true]
        );
    }

    #[test]
    fn notes_name_a_stuck_namespace_and_the_steps_that_were_skipped() {
        let conditions =
            json!([{"status": "False", "message": "All is well."}, {"status": "True", "message": "A claim remains."}]);
        let (mut story, app) = (Story::default(), Kind::NAMESPACE.id("", "app"));
        story.set(&app, json!({"status": {"conditions": conditions}})).terminate(Actor::Admin, &app);
        story.event(Event::CutShort { at: Location { file: "a.yaml".into(), line: 7 } });
        let expected = [
            "Namespace/app is still terminating at the end. A claim remains.",
            "The steps after a.yaml:7 play out a bug that did not occur, and were skipped.",
        ];
        assert_eq!(notes(&story.history, &[]), expected);
    }
}
