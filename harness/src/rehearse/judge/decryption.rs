//! What SOPS would make of the head. The lab has no key, so it goes by what the base shows to work.

use super::credentials::{is_of_flux, used_by};
use super::findings::Findings;
use super::view::View;
use crate::flux;
use crate::model::object::{Kind, Object};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::marks::{CIPHERTEXT_KEY, ENCRYPTED, ENCRYPTED_KEYS};
use crate::rehearse::plan::standing;

pub fn find(view: &View, findings: &mut Findings) {
    for after in view.written.head.all().filter(|object| !object.is_terminating()) {
        let (id, before) = (after.id(), view.written.base.get(&after.id()));
        let is_new = |holds: fn(&Object) -> bool| holds(after) && !before.is_some_and(holds);
        if let Some(owner) = flux::owner_of(after).filter(|_| is_new(is_left_encrypted)) {
            findings.harm(&id, HarmKind::Breaks, Cause::NoDecryption { owner });
        } else if is_new(is_config_map_from_ciphertext) {
            findings.harm(&id, HarmKind::Breaks, Cause::NeverDecrypted);
        } else if is_new(has_added_plaintext) {
            findings.doubt(&id, Doubt::PatchedCiphertext);
        }
        if after.is(Kind::KUSTOMIZATION) && is_of_flux(after) {
            check_kustomization(before, after, view, findings);
        }
    }
}

/// A SopsSecret is meant to stay encrypted, since its own operator decrypts it.
fn is_left_encrypted(object: &Object) -> bool {
    object.annotation(ENCRYPTED).is_some() && object["kind"] != "SopsSecret"
}

fn is_config_map_from_ciphertext(object: &Object) -> bool {
    object.is(Kind::CONFIG_MAP) && object["data"].to_string().contains(CIPHERTEXT_KEY)
}

/// Flux decrypts after the build, so SOPS also gets what a patch has added.
fn has_added_plaintext(secret: &Object) -> bool {
    let Some(encrypted) = secret.annotation(ENCRYPTED_KEYS) else { return false };
    let mut keys = secret["data"].as_object().into_iter().flat_map(|data| data.keys());
    keys.any(|key| !encrypted.split(',').any(|listed| listed == key))
}

fn check_kustomization(before: Option<&Object>, after: &Object, view: &View, findings: &mut Findings) {
    let id = after.id();
    let readings = view.readings(&id);
    let generates = readings.map(|reading| reading.is_some_and(|reading| reading.generates_from_ciphertext));
    let lacks_decryption = |version: &Object| version["spec"]["decryption"].is_null();
    if generates.head && lacks_decryption(after) && !(generates.base && before.is_some_and(lacks_decryption)) {
        findings.harm(&id, HarmKind::Breaks, Cause::NoDecryption { owner: id.clone() });
    } else if let Some(doubt) = doubt_about_the_key(before, after, view) {
        findings.doubt(&id, doubt);
    }
}

fn doubt_about_the_key(before: Option<&Object>, after: &Object, view: &View) -> Option<Doubt> {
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
