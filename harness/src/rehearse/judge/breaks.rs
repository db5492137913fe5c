//! What the change stops from working. It is blamed only for what it causes.

use super::findings::Findings;
use super::unplayed::Unplayed;
use super::view::View;
use super::{credentials, guesses};
use crate::flux::{self, FluxObject, Owner, dependencies, helm};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::plan::standing;

pub fn find(view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    for after in view.written.head.all() {
        let id = after.id();
        let failure = match Owner::find(&id, &view.live.head) {
            Some(owner) if !unplayed.contains_key(&id) => failure_of(owner, view),
            _ => Ok(None),
        };
        match failure {
            Err(doubt) => findings.doubt(&id, doubt),
            Ok(failure) => {
                let Some(cause) = failure.or_else(|| lack_of(after, unplayed, view)) else { continue };
                for cause in [cause].into_iter().chain(what_holds_back(after, view)) {
                    findings.harm(&id, HarmKind::Breaks, cause);
                }
            }
        }
    }
}

/// `Err` if it fails for something that only the lab has.
fn failure_of(owner: Owner, view: &View) -> Result<Option<Cause>, Doubt> {
    let id = owner.id();
    let last_error = || view.last_error(&id).unwrap_or("Flux gives no reason").to_owned();
    if owner.awaits_finalizing() {
        return Ok(Some(Cause::NeverFinalized { message: last_error() }));
    }
    if owner.is_suspended() || owner.is_terminating() || owner.holds("Ready") {
        return Ok(None);
    }
    let failed_before = view.live.base.get(&id).is_some_and(|before| !before.holds("Ready"));
    // Every commit leaves it waiting, as long as its dependency is suspended.
    let was_frozen = view.written.both().iter().all(|world| standing::suspension_of(&id, world).is_some());
    if failed_before || (was_frozen && standing::waits_for_a_dependency(&owner)) {
        return Ok(None);
    }
    // After a remediation, the Ready condition of a HelmRelease is about that, and not about what failed.
    let failed_release = owner.condition("Released").filter(|released| released.status == "False");
    let (reason, message) = match failed_release.or(owner.condition("Ready")) {
        Some(condition) => (condition.reason.to_owned(), condition.message.trim().to_owned()),
        None => ("NotReconciled".into(), last_error()),
    };
    if standing::is_trouble_of_the_lab(&message) {
        Err(Doubt::LabFailure { message })
    } else if message.contains("status.storedVersions") && !view.stages.is_empty() {
        Err(Doubt::OnceStored { message })
    } else if guesses::rests_on_a_made_up_value(&message, view) {
        Err(Doubt::MadeUpValue { message })
    } else {
        Ok(Some(Cause::NotReady { reason, message }))
    }
}

fn what_holds_back(waiting: &Object, view: &View) -> Option<Cause> {
    let fails_itself = |id: &ObjectId| {
        view.live.head.get(id).is_some_and(|other| !other.holds("Ready") && !standing::waits_for_a_dependency(other))
    };
    let by = standing::with_dependencies([waiting.id()], &view.live.head).into_iter().find(fails_itself)?;
    standing::waits_for_a_dependency(waiting).then_some(Cause::HeldBack { by })
}

/// What the object needs and the change takes away. That shows without playing it.
fn lack_of(after: &Object, unplayed: &Unplayed, view: &View) -> Option<Cause> {
    let id = after.id();
    if !credentials::is_of_flux(after) {
        return None;
    }
    let (links, others) = needs_of(after, &view.written.head);
    let is_there = view.live.map(|world| move |needed: &ObjectId| standing::exists(needed, world));
    let is_taken_away = |needed: &&ObjectId| (is_there.base)(needed) && !(is_there.head)(needed);
    if let Some(needed) = links.iter().chain(&others).find(is_taken_away) {
        return Some(Cause::Lacks { needed: needed.clone() });
    }

    // A source or a release that is nowhere in git may come from something that was not played.
    let may_make_anything =
        |(other, doubt): (&ObjectId, &Doubt)| !other.is(Kind::HELM_RELEASE) && *doubt != Doubt::OtherCluster;
    if !id.is(Kind::HELM_RELEASE) || unplayed.iter().any(may_make_anything) {
        return None;
    }
    let was_needed = |needed: &ObjectId| {
        view.written.base.of(Kind::HELM_RELEASE).any(|other| needs_of(other, &view.written.base).0.contains(needed))
    };
    let needed = links.into_iter().find(|needed| !(is_there.head)(needed) && !was_needed(needed))?;
    Some(Cause::Lacks { needed })
}

/// Its source and its dependencies, and then the other objects that it cannot work without.
fn needs_of(object: &Object, written: &World) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let mut links: Vec<_> = dependencies::of(object).map(|(id, _)| id).collect();
    if object.is(Kind::HELM_RELEASE) {
        links.insert(0, helm::origin(object));
    } else if object["spec"]["sourceRef"].is_object() {
        links.insert(0, flux::referent(&object["spec"]["sourceRef"], object));
    }
    let mut others = credentials::used_by(object, written);
    others.push(Kind::SERVICE_ACCOUNT.id(object.namespace(), object.text("/spec/serviceAccountName")));
    let references = object.items("/spec/valuesFrom").iter().chain(object.items("/spec/postBuild/substituteFrom"));
    for reference in references.filter(|reference| reference["optional"] != true) {
        let kind = if reference["kind"] == Kind::SECRET.kind { Kind::SECRET } else { Kind::CONFIG_MAP };
        others.push(kind.id(object.namespace(), reference["name"].as_str().unwrap_or_default()));
    }
    (links, others)
}
