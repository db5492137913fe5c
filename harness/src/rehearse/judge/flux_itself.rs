//! What the change does to Flux's own machinery: its sources, its keys, and the versions and flags of its controllers.

use itertools::Itertools;

use super::findings::Findings;
use super::view::View;
use crate::flux::{self, FluxObject};
use crate::model::object::{Kind, Object};
use crate::model::rehearsal::{Cause, Doubt, HarmKind, Note};
use crate::model::version::{Controller, Spec};
use crate::rehearse::boundary::fields;
use crate::rehearse::marks::{self, SERVED};
use crate::rehearse::plan::{pin, standing};
use crate::rehearse::sides::Sides;

pub fn find(view: &View, findings: &mut Findings) {
    if view.is_flux_down {
        return;
    }
    for source in view.live.head.of(Kind::GIT_REPOSITORY).filter(|source| marks::is_served(source)) {
        check_source(source, view, findings);
    }
    let played = view.live.head.all().filter(|object| object.is(Kind::KUSTOMIZATION) || marks::is_served(object));
    for id in played.map(Object::id).filter(|id| !id.is(Kind::HELM_CHART)) {
        let Sides { base: Some(before), head: Some(after) } = view.versions(&id) else { continue };
        let mut fields = fields::untried_changes(before, after);
        if needs_another_key(before, after, view) {
            fields.push("decryption".into());
        }
        if has_new_condition(before, after) {
            fields.push("dependsOn.readyExpr".into());
        }
        if !fields.is_empty() {
            findings.doubt(&id, Doubt::UntriedFields { fields });
        }
    }
    for controller in Controller::ALL {
        check_controller(controller, view, findings);
    }
}

/// It has to be Ready with the head's content, or nothing that reads it has been played.
fn check_source(source: &Object, view: &View, findings: &mut Findings) {
    let id = source.id();
    if source.is_suspended() || source.is_terminating() || standing::unserved_part(source, &view.live.head).is_some() {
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

/// The lab has no keys, so it cannot tell whether another one decrypts the files. One that the base uses does.
fn needs_another_key(before: &Object, after: &Object, view: &View) -> bool {
    let decryption = &after["spec"]["decryption"];
    let mut neighbours =
        view.written.base.of(Kind::KUSTOMIZATION).filter(|other| other.namespace() == after.namespace());
    let is_in_use = !decryption.is_null() && neighbours.any(|other| other["spec"]["decryption"] == *decryption);
    let reads_ciphertext = view.readings(&after.id()).head.is_some_and(|reading| reading.reads_ciphertext);
    before["spec"]["decryption"] != *decryption && reads_ciphertext && !is_in_use
}

fn has_new_condition(before: &Object, after: &Object) -> bool {
    let old = flux::dependencies::of(before).collect_vec();
    flux::dependencies::of(after).any(|dependency| dependency.1.is_some() && !old.contains(&dependency))
}

fn check_controller(controller: Controller, view: &View, findings: &mut Findings) {
    let id = flux::deployment_id(controller);
    let has_work = controller != Controller::Helm || view.live.head.of(Kind::HELM_RELEASE).next().is_some();
    if !has_work {
        return;
    }
    let ran = view.play.versions.map(|versions| versions.get(controller.component()));
    if let Some(new) = ran.head.filter(|_| ran.base != ran.head) {
        findings.notes.push(Note::Upgraded { controller: controller.to_string(), to: new.to_string() });
    }
    if let Sides { base: Some(before), head: Some(after) } = view.versions(&id)
        && pin::image_of(before) != pin::image_of(after)
    {
        let wanted = Spec::Image(pin::image_of(after).into()).version();
        if wanted.is_none() || wanted != ran.head.and_then(Spec::version) {
            findings.doubt(&id, Doubt::UpgradeNotPlayed { to: pin::image_of(after).into() });
        }
    }

    let flags = view.play.unfollowed_flags.map(|all| all.get(&controller).cloned().unwrap_or_default());
    let changed = flags.base.symmetric_difference(&flags.head).cloned().collect_vec();
    if !changed.is_empty() {
        findings.doubt(&id, Doubt::FlagsNotFollowed { flags: changed });
    } else if !flags.head.is_empty() && ran.head.is_some() {
        let flags = flags.head.into_iter().collect();
        findings.notes.push(Note::FlagsNotFollowed { controller: controller.to_string(), flags });
    }
}
