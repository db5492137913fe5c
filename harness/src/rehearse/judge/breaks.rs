//! What the change stops from working. It is blamed only for what it causes.

use super::findings::Findings;
use super::guesses;
use super::unplayed::Unplayed;
use super::view::View;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, HealthChecks, Owner, Ownership, dependencies, helm};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::marks::{self, ENCRYPTED};
use crate::rehearse::plan::{artifacts, standing};

/// The fields that name a Secret which the object cannot work without.
const SECRET_FIELDS: [&str; 3] =
    ["/spec/secretRef/name", "/spec/decryption/secretRef/name", "/spec/kubeConfig/secretRef/name"];

pub fn find(view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    // With Flux down, all else is broken too and need not be listed.
    if view.is_flux_down {
        return;
    }
    for after in view.written.head.all() {
        let id = after.id();
        let failure = match Owner::find(&id, &view.live.head) {
            Some(owner) if !unplayed.contains_key(&id) => failure_of(owner, view),
            _ => Ok(None),
        };
        match failure {
            Err(doubt) => findings.doubt(&id, doubt),
            Ok(failure) => {
                let cause = failure.or_else(|| lack_of(after, unplayed, view)).or_else(|| ciphertext_in(after, view));
                cause.into_iter().for_each(|cause| findings.harm(&id, HarmKind::Breaks, cause));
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
    if owner.is_suspended() || owner.is_terminating() {
        return Ok(None);
    }
    if owner.holds("Ready") {
        return unhealthy(&id, view);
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
    } else if guesses::rests_on_a_made_up_value(&message, view) {
        Err(Doubt::MadeUpValue { message })
    } else {
        Ok(Some(Cause::NotReady { reason, message }))
    }
}

/// The lab takes health checks out, since nothing runs in it. One whose object is not there can never pass.
fn unhealthy(id: &ObjectId, view: &View) -> Result<Option<Cause>, Doubt> {
    let listed = view.versions(id).map(|version| match version.map(|owner| Kustomizations.health_checks(owner)) {
        Some(HealthChecks::Listed(listed)) => listed,
        _ => Vec::new(),
    });
    for missing in listed.head.into_iter().filter(|checked| view.live.head.get(checked).is_none()) {
        if view.live.base.get(&missing).is_some() {
            return Ok(Some(Cause::ChecksHealthOf { gone: missing }));
        }
        if !listed.base.contains(&missing) {
            return Err(Doubt::NotInGit { needed: missing });
        }
    }
    Ok(None)
}

/// What the object needs and the change takes away. That shows without playing it.
fn lack_of(after: &Object, unplayed: &Unplayed, view: &View) -> Option<Cause> {
    let id = after.id();
    let is_of_flux = flux::is_owner(&id) || id.group == Kind::GIT_REPOSITORY.group;
    if !is_of_flux || after.is_suspended() || after.is_terminating() {
        return None;
    }
    let (links, others) = needs_of(after);
    let is_there = view.live.map(|world| move |needed: &ObjectId| exists(needed, world));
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
    let was_needed =
        |needed: &ObjectId| view.written.base.of(Kind::HELM_RELEASE).any(|other| needs_of(other).0.contains(needed));
    let needed = links.into_iter().find(|needed| !(is_there.head)(needed) && !was_needed(needed))?;
    Some(Cause::Lacks { needed })
}

/// Its source and its dependencies, and then the other objects that it cannot work without.
fn needs_of(object: &Object) -> (Vec<ObjectId>, Vec<ObjectId>) {
    let mut links: Vec<_> = dependencies::of(object).map(|(id, _)| id).collect();
    if object.is(Kind::HELM_RELEASE) {
        links.insert(0, helm::origin(object));
    } else if object["spec"]["sourceRef"].is_object() {
        links.insert(0, flux::referent(&object["spec"]["sourceRef"], object));
    }
    let named = |kind: Kind, field: &str| kind.id(object.namespace(), object.text(field));
    let mut others: Vec<_> = SECRET_FIELDS.iter().map(|field| named(Kind::SECRET, field)).collect();
    others.push(named(Kind::SERVICE_ACCOUNT, "/spec/serviceAccountName"));
    for reference in object.items("/spec/valuesFrom").iter().filter(|reference| reference["optional"] != true) {
        let kind = if reference["kind"] == Kind::SECRET.kind { Kind::SECRET } else { Kind::CONFIG_MAP };
        others.push(kind.id(object.namespace(), reference["name"].as_str().unwrap_or_default()));
    }
    (links, others)
}

/// Whether git gives the cluster this object, or one that makes it.
fn exists(id: &ObjectId, live: &World) -> bool {
    let is_generated = |generator: &Object| {
        generator.namespace() == id.namespace
            && generator.items("/spec/artifacts").iter().any(|made| made["name"] == id.name)
    };
    if id.is(Kind::EXTERNAL_ARTIFACT) && live.of(artifacts::GENERATOR).any(is_generated) {
        return true;
    }
    let is_live = live.get(id).is_some_and(|object| !object.is_terminating() && !marks::is_stand_in(object));
    let can_be_made = (id.is(Kind::SECRET) || id.is(Kind::CONFIG_MAP)) && !id.name.is_empty();
    is_live || (can_be_made && standing::maker_of(id, live).is_some())
}

fn ciphertext_in(after: &Object, view: &View) -> Option<Cause> {
    let is_encrypted = |object: &Object| object.annotation(ENCRYPTED).is_some();
    if !is_encrypted(after) || view.written.base.get(&after.id()).is_some_and(is_encrypted) {
        return None;
    }
    Some(Cause::NoDecryption { owner: flux::owner_of(after)? })
}
