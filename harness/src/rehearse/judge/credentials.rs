//! The credentials of sources and owners. The lab needs none, so it cannot try those that change.

use std::collections::BTreeMap;

use super::findings::Findings;
use super::view::View;
use crate::flux;
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Doubt;
use crate::rehearse::plan::standing;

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
    let mut users = BTreeMap::new();
    for after in view.written.head.all().filter(|object| is_of_flux(object)) {
        let before = view.written.base.get(&after.id());
        let used_before = before.map(|before| used_by(before, &view.written.base)).unwrap_or_default();
        for used in used_by(after, &view.written.head).into_iter().filter(|used| used_before.contains(used)) {
            users.entry(used).or_insert(after.id());
        }
    }
    let has_changed =
        |id: &&ObjectId| view.written.head.get(id).is_some() && (view.content_differs(id) || view.identity_differs(id));
    for (used, user) in users {
        let makers = view.written.map(|world| standing::maker_of(&used, world).map(Object::id));
        let mut parts = [&used].into_iter().chain(makers.both().into_iter().flatten());
        if let Some(changed) = parts.find(has_changed) {
            findings.doubt(changed, Doubt::UntriedCredentials { used_by: user });
        }
    }
}

/// Whether it is an owner or a source that Flux still reconciles.
pub fn is_of_flux(object: &Object) -> bool {
    let id = object.id();
    (flux::is_owner(&id) || id.group == Kind::GIT_REPOSITORY.group) && standing::is_at_work(object)
}

/// The Secrets that it names, and the ServiceAccount that it logs in or decrypts with, along with its pull secrets.
pub fn used_by(object: &Object, written: &World) -> Vec<ObjectId> {
    let mut names: Vec<_> = SECRET_FIELDS.iter().map(|field| object.text(field)).collect();
    let account = Kind::SERVICE_ACCOUNT.id(object.namespace(), object.text("/spec/serviceAccountName"));
    let account = written.get(&account).filter(|_| !flux::is_owner(&object.id()));
    names.extend(account.into_iter().flat_map(|account| texts(&account["imagePullSecrets"])));
    let secrets =
        names.into_iter().filter(|name| !name.is_empty()).map(|name| Kind::SECRET.id(object.namespace(), name));
    let decrypter = Kind::SERVICE_ACCOUNT.id(object.namespace(), object.text("/spec/decryption/serviceAccountName"));
    secrets.chain(account.into_iter().chain(written.get(&decrypter)).map(Object::id)).collect()
}
