//! Keys and credentials. The lab has none and needs none, so it can only tell whether the base shows one to work.

use super::findings::Findings;
use super::view::View;
use crate::flux::{self, FluxObject};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Doubt;
use crate::rehearse::plan::standing;
use crate::rehearse::sides::Sides;

/// The fields that name a Secret which the object cannot work without.
const SECRET_FIELDS: [&str; 6] = [
    "/spec/secretRef/name",
    "/spec/certSecretRef/name",
    "/spec/proxySecretRef/name",
    "/spec/verify/secretRef/name",
    "/spec/decryption/secretRef/name",
    "/spec/kubeConfig/secretRef/name",
];

pub fn find(view: &View, findings: &mut Findings) {
    if view.is_flux_down {
        return;
    }
    for after in view.written.head.all().filter(|object| is_of_flux(object) && !object.is_terminating()) {
        let before = view.written.base.get(&after.id());
        let used_before = before.map(|before| used_by(before, &view.written.base)).unwrap_or_default();
        for used in used_by(after, &view.written.head).into_iter().filter(|used| used_before.contains(used)) {
            let makers = view.written.map(|world| standing::maker_of(&used, world).map(Object::id));
            let mut parts = [&used].into_iter().chain(makers.both().into_iter().flatten());
            if let Some(changed) = parts.find(|id| has_changed(id, view)) {
                findings.doubt(changed, Doubt::UntriedCredentials { used_by: after.id() });
            }
        }
        if after.is(Kind::KUSTOMIZATION)
            && let Some(doubt) = doubt_about_decryption(before, after, view)
        {
            findings.doubt(&after.id(), doubt);
        }
    }
}

pub fn is_of_flux(object: &Object) -> bool {
    let id = object.id();
    (flux::is_owner(&id) || id.group == Kind::GIT_REPOSITORY.group) && !object.is_suspended()
}

/// The Secrets that it names. A source also logs in with its ServiceAccount, and with the pull secrets of that.
pub fn used_by(object: &Object, written: &World) -> Vec<ObjectId> {
    let mut names: Vec<_> = SECRET_FIELDS.iter().map(|field| object.text(field)).collect();
    let account = Kind::SERVICE_ACCOUNT.id(object.namespace(), object.text("/spec/serviceAccountName"));
    let account = written.get(&account).filter(|_| !flux::is_owner(&object.id()));
    names.extend(account.into_iter().flat_map(|account| texts(&account["imagePullSecrets"])));
    let secrets =
        names.into_iter().filter(|name| !name.is_empty()).map(|name| Kind::SECRET.id(object.namespace(), name));
    secrets.chain(account.map(Object::id)).collect()
}

/// The annotations of a ServiceAccount name its identity in a cloud.
fn has_changed(id: &ObjectId, view: &View) -> bool {
    let Sides { base, head } =
        view.versions(id).map(|version| version.map(|object| &object["metadata"]["annotations"]));
    head.is_some() && (view.content_differs(id) || (id.is(Kind::SERVICE_ACCOUNT) && base != head))
}

fn doubt_about_decryption(before: Option<&Object>, after: &Object, view: &View) -> Option<Doubt> {
    let decryption = &after["spec"]["decryption"];
    let reading = view.readings(&after.id()).head?;
    let mut neighbours =
        view.written.base.of(Kind::KUSTOMIZATION).filter(|other| other.namespace() == after.namespace());
    let is_in_use = !decryption.is_null() && neighbours.any(|other| other["spec"]["decryption"] == *decryption);
    let has_changed = before.is_some_and(|before| before["spec"]["decryption"] != *decryption);
    if has_changed && reading.reads_ciphertext && !is_in_use {
        return Some(Doubt::UntriedFields { fields: vec!["decryption".into()] });
    }
    let key = Kind::SECRET.id(after.namespace(), after.text("/spec/decryption/secretRef/name"));
    let is_named_at_base =
        || view.written.base.of(Kind::KUSTOMIZATION).any(|other| used_by(other, &view.written.base).contains(&key));
    if !key.name.is_empty() && !is_in_use && !is_named_at_base() && !standing::exists(&key, &view.live.head) {
        return Some(Doubt::NotInGit { needed: key });
    }
    let path = reading.may_not_decrypt.clone().filter(|_| !decryption.is_null())?;
    Some(Doubt::MayNotDecrypt { path })
}
