//! Updates, and new objects, that destroy something though Flux deletes nothing.

use super::findings::Findings;
use super::view::View;
use super::{deleted, releases};
use crate::flux;
use crate::flux::kustomize::Kustomizations;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::facts::{class_of, risks};
use crate::rehearse::marks;
use crate::rehearse::plan::standing;

/// `before` is `None` for a new object.
pub fn check(before: Option<&Object>, after: &Object, view: &View, findings: &mut Findings) {
    let id = after.id();
    if let Some(action) = risks::of_change(before, after) {
        findings.doubt(&id, Doubt::ActsOnOthers { action: action.into() });
    }
    if id.is(Kind::SECRET)
        && let Some(maker) = standing::maker_of(&id, &view.written.base).map(Object::id)
        && view.is_lost(&maker)
    {
        findings.doubt(&id, Doubt::GoesWithItsMaker { maker });
    }
    let Some(before) = before else { return };
    if let Some(cause) = releases::uninstall_by_change(before, after, view) {
        findings.harm(&id, HarmKind::Uninstall, cause);
    }
    if view.vital.contains(&id) && standing::is_down(&id, view.live.as_ref()) {
        findings.harm(&id, HarmKind::FluxDown, Cause::ScaledToZero);
    }
    if let Some(mark) = risks::new_expiry(before, after) {
        findings.doubt(&id, Doubt::Expires { mark: mark.into() });
    }
    if id.is(Kind::VOLUME) {
        check_volume(before, after, findings);
    } else if id.is(Kind::CLAIM) {
        check_expansion(before, after, view, findings);
    } else if id.is(Kind::SECRET) && after["type"] == "kubernetes.io/service-account-token" {
        check_token(after, view, findings);
    } else if id.is(Kind::STATEFUL_SET) {
        check_autoscalers(before, after, view, findings);
    } else if view.is_custom(&id) {
        check_custom_object(before, after, view, findings);
    }
}

/// Whether Flux deletes the object and makes it again if its change is refused.
pub fn is_forced(object: &Object, view: &View) -> bool {
    let owner_forces = |id: ObjectId| {
        let versions = view.versions(&id);
        versions.both().into_iter().flatten().any(|owner| owner["spec"]["force"] == true)
    };
    Kustomizations::is_forced(object) || flux::owner_of(object).is_some_and(owner_forces)
}

fn check_volume(before: &Object, after: &Object, findings: &mut Findings) {
    if deleted::is_retained(after) {
        return;
    }
    let [old, new] = [before, after].map(|volume| ["namespace", "name"].map(|key| &volume["spec"]["claimRef"][key]));
    if before.text("/status/phase") == "Bound" && !old[1].is_null() && old != new {
        findings.harm(&after.id(), HarmKind::DataLoss, Cause::VolumeReleased);
    } else if deleted::is_retained(before) && after.text("/status/phase") != "Bound" {
        findings.doubt(&after.id(), Doubt::UnboundVolume);
    }
}

/// The lab's stand-in for a class lets a PVC grow, and the real class may refuse that.
fn check_expansion(before: &Object, after: &Object, view: &View, findings: &mut Findings) {
    let class = view.live.head.get(&Kind::STORAGE_CLASS.id("", class_of(after)));
    let grows = before["spec"]["resources"] != after["spec"]["resources"];
    let is_a_guess = class.is_none_or(marks::is_stand_in) && view.facts.storage_class(class_of(after)).is_none();
    if grows && is_a_guess && is_forced(after, view) && deleted::may_hold_data(before, view) {
        findings.doubt(&after.id(), Doubt::MayBeReplaced);
    }
}

/// The controller that deletes the tokens of a missing ServiceAccount does not run in the lab.
fn check_token(secret: &Object, view: &View, findings: &mut Findings) {
    let name = secret.annotation("kubernetes.io/service-account.name").unwrap_or_default();
    let account = Kind::SERVICE_ACCOUNT.id(secret.namespace(), name);
    if view.is_lost(&account) {
        findings.harm(&secret.id(), HarmKind::WrongDelete, Cause::TokenOf { account });
    }
}

/// No autoscaler runs in the lab, so the number of pods there is the one in git.
fn check_autoscalers(before: &Object, after: &Object, view: &View, findings: &mut Findings) {
    let deletes_pvcs = |set: &Object| set.text("/spec/persistentVolumeClaimRetentionPolicy/whenScaled") == "Delete";
    if !deletes_pvcs(after) {
        return;
    }
    let scales_it = |other: &&Object| {
        let target = &other["spec"]["scaleTargetRef"];
        other.namespace() == after.namespace() && target["kind"] == after["kind"] && target["name"] == after.name()
    };
    let changes_itself = !deletes_pvcs(before) || before["spec"]["replicas"] != after["spec"]["replicas"];
    let mut autoscalers = view.written.head.all().filter(scales_it).map(Object::id);
    if let Some(by) = autoscalers.find(|id| changes_itself || view.content_differs(id)) {
        findings.doubt(&after.id(), Doubt::Autoscaled { by });
    }
}

fn check_custom_object(before: &Object, after: &Object, view: &View, findings: &mut Findings) {
    let id = after.id();
    if let Some((field, data)) = view.facts.destructive_update(before, after) {
        findings.harm(&id, HarmKind::DataLoss, Cause::DestructiveUpdate { field: field.into(), data: data.into() });
    } else if is_forced(after, view) && view.content_differs(&id) && deleted::may_hold_data(before, view) {
        match view.facts.refused_update(before, after) {
            Some((field, data)) => {
                findings.harm(&id, HarmKind::DataLoss, Cause::RefusedAndForced { field: field.into(), data });
            }
            None => findings.doubt(&id, Doubt::MayBeReplaced),
        }
    }
}
