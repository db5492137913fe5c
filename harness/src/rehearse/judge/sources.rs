//! Whether each changed source was fetched as the user wrote it, and the fields of Flux's kinds that the lab cannot try.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::findings::Findings;
use super::unplayed;
use super::view::View;
use crate::flux::{self, FluxObject};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::boundary::fields;
use crate::rehearse::marks::{self, SERVED};
use crate::rehearse::plan::standing;
use crate::rehearse::sides::Sides;

const READY_EXPRESSION: &str = "dependsOn.readyExpr";

pub fn find(view: &View, findings: &mut Findings) {
    let readers = view.play.readings.head.iter().filter_map(|reading| view.written.head.get(&reading.reader));
    let used: BTreeSet<_> = readers.flat_map(|reader| unplayed::inputs_of(reader, &view.written.head)).collect();
    for source in view.live.head.all().filter(|object| object.id().group == Kind::GIT_REPOSITORY.group) {
        let id = source.id();
        if marks::is_served(source) {
            if source.is(Kind::GIT_REPOSITORY) {
                check_served(source, view, findings);
            }
            continue;
        }
        // One that has users is reported with those.
        let is_at_work = view.written.head.get(&id).is_some_and(standing::is_at_work);
        if is_at_work && !used.contains(&id) && unplayed::input_differs(&id, view) {
            findings.doubt(&id, Doubt::NotFetched);
        }
    }
    for owner in view.written.head.all().filter(|object| flux::is_owner(&object.id())) {
        if compares_changed_labels(owner, view) {
            findings.doubt(&owner.id(), Doubt::UntriedFields { fields: vec![READY_EXPRESSION.into()] });
        }
    }
    let played = view.live.head.all().filter(|object| object.is(Kind::KUSTOMIZATION) || marks::is_served(object));
    let is_fetched = |id: &ObjectId| id.is(Kind::GIT_REPOSITORY) && view.play.fetched_for.contains(id);
    for id in played.map(Object::id).filter(|id| !id.is(Kind::HELM_CHART) && !is_fetched(id)) {
        let fields = match view.versions(&id) {
            Sides { base: Some(before), head: Some(after) } => untried_changes(before, after),
            Sides { base: None, head: Some(new) } if new.is(Kind::GIT_REPOSITORY) => untried_access(new, view),
            _ => Vec::new(),
        };
        if !fields.is_empty() {
            findings.doubt(&id, Doubt::UntriedFields { fields });
        }
    }
}

/// It has to be Ready with the head's content, or nothing that reads it has been played.
fn check_served(source: &Object, view: &View, findings: &mut Findings) {
    let id = source.id();
    if !standing::is_at_work(source) || standing::unserved_part(source, &view.live.head).is_some() {
        return;
    }
    let commit = source.label(SERVED).and_then(|repository| view.play.commits.get(repository));
    if source.holds("Ready") && commit.is_some_and(|commit| source.artifact_revision().ends_with(commit)) {
        return;
    }
    let failed = source.conditions().find(|condition| condition.kind.ends_with("Failed") && condition.status == "True");
    let (reason, message) =
        failed.or(source.condition("Ready")).map_or(("", ""), |found| (found.reason, found.message));
    let worked_before = view.live.base.get(&id).is_none_or(|before| before.holds("Ready"));
    let may_fail_on_files = ["sparseCheckout", "include"].iter().any(|field| !source["spec"][field].is_null());
    let is_caused = worked_before && (view.content_differs(&id) || may_fail_on_files);
    if is_caused && !source.holds("Ready") && !standing::is_trouble_of_the_lab(message) {
        findings.harm(&id, HarmKind::Breaks, Cause::NotReady { reason: reason.into(), message: message.into() });
    } else {
        findings.doubt(&id, Doubt::SourceNotReady { message: message.into() });
    }
}

fn untried_changes(before: &Object, after: &Object) -> Vec<String> {
    let mut fields = fields::untried_changes(before, after);
    let old = flux::dependencies::of(before).collect_vec();
    if flux::dependencies::of(after).any(|dependency| dependency.1.is_some() && !old.contains(&dependency)) {
        fields.push(READY_EXPRESSION.into());
    }
    fields
}

/// An expression can read the labels and annotations of its owner and of the dependency.
fn compares_changed_labels(owner: &Object, view: &View) -> bool {
    let is_relabelled = |id: &ObjectId| {
        let Sides { base: Some(before), head: Some(after) } = view.versions(id) else { return false };
        ["labels", "annotations"].iter().any(|key| before["metadata"][key] != after["metadata"][key])
    };
    let mut dependencies = flux::dependencies::of(owner);
    dependencies.any(|(id, expression)| expression.is_some() && (is_relabelled(&id) || is_relabelled(&owner.id())))
}

/// A new source for this repository is known to work if one at the base logs in and verifies in the same way.
fn untried_access(new: &Object, view: &View) -> Vec<String> {
    let repository = view.live.head.get(&new.id()).and_then(|live| live.label(SERVED));
    let served = view.live.base.of(Kind::GIT_REPOSITORY).filter(|source| source.label(SERVED) == repository);
    let known = served.filter_map(|source| view.written.base.get(&source.id()));
    let differences = |old: &Object| {
        let mut fields = fields::untried_changes(old, new);
        fields.retain(|field| !["url", "ref", "recurseSubmodules"].contains(&field.as_str()));
        let secret = Kind::SECRET.id(new.namespace(), new.text("/spec/secretRef/name"));
        let is_elsewhere = !secret.name.is_empty() && old.namespace() != new.namespace();
        if fields.is_empty() && is_elsewhere && !standing::exists(&secret, &view.live.head) {
            fields.push("secretRef".into());
        }
        fields
    };
    known.map(differences).min_by_key(Vec::len).unwrap_or_default()
}
