//! The credentials of sources and owners. The lab needs none, so it cannot try those that change.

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
