//! Whether the change takes a right from the ServiceAccount that an owner acts as. A played owner shows that itself.

use std::collections::{BTreeMap, BTreeSet};

use itertools::iproduct;
use serde_json::Value;

use super::view::View;
use crate::flux::{self, Flags};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::rehearse::plan::flags;
use crate::rehearse::plan::outline::RBAC;

const EVERYTHING: &str = "ClusterRole cluster-admin";

/// Each right with the namespace that it holds in, which is empty for all. The value is the binding that gives it.
type Rights = BTreeMap<(String, String), ObjectId>;

/// The binding that gave the owner a right which it no longer has.
pub fn lost_by(owner: &Object, view: &View) -> Option<ObjectId> {
    lost_by_account(&identity_of(owner, view)?, view)
}

/// The namespaces in which git binds the owner's ServiceAccount, or `None` if git does not confine it to any.
pub fn namespaces_of(owner: &Object, world: &World, view: &View) -> Option<BTreeSet<String>> {
    let rights = rights_of(&identity_of(owner, view)?, world);
    let namespaces: BTreeSet<_> = rights.into_keys().map(|(namespace, _)| namespace).collect();
    (!namespaces.is_empty() && !namespaces.contains("")).then_some(namespaces)
}

pub fn identity_of(owner: &Object, view: &View) -> Option<ObjectId> {
    let Some(rules) = flux::ownerships().find(|rules| owner.is(rules.kind())) else {
        return Some(Kind::SERVICE_ACCOUNT.id(owner.namespace(), owner["spec"]["serviceAccountName"].as_str()?));
    };
    let flags = flags::of(rules.controller(), &view.written.base, None).followed;
    let of_the_controller = Kind::SERVICE_ACCOUNT.id(flux::NAMESPACE, rules.controller().name());
    Some(rules.account(owner, Flags(&flags)).unwrap_or(of_the_controller))
}

pub fn lost_by_account(account: &ObjectId, view: &View) -> Option<ObjectId> {
    let rights = view.written.map(|world| rights_of(account, world));
    let is_kept = |(namespace, right): &(String, String)| {
        let mut wide_enough = iproduct!([namespace.as_str(), ""], [right.as_str(), EVERYTHING]);
        wide_enough.any(|(namespace, right)| rights.head.contains_key(&(namespace.into(), right.into())))
    };
    rights.base.iter().find(|(right, _)| !is_kept(right)).map(|(_, binding)| binding.clone())
}

fn rights_of(account: &ObjectId, world: &World) -> Rights {
    let mut rights = Rights::new();
    for binding in world.of_kind("RoleBinding", RBAC).chain(world.of_kind("ClusterRoleBinding", RBAC)) {
        if binding.items("/subjects").iter().any(|subject| names(subject, binding, account)) {
            let given = given_by(binding, world).into_iter();
            rights.extend(given.map(|right| ((binding.namespace().into(), right), binding.id())));
        }
    }
    rights
}

fn names(subject: &Value, binding: &Object, account: &ObjectId) -> bool {
    let ObjectId { namespace, name, .. } = account;
    if subject["kind"] == Kind::SERVICE_ACCOUNT.kind {
        return subject["name"] == *name && subject["namespace"].as_str().unwrap_or(binding.namespace()) == namespace;
    }
    subject["name"] == format!("system:serviceaccount:{namespace}:{name}")
        || subject["name"] == format!("system:serviceaccounts:{namespace}")
}

/// A role that is not from git cannot change, so its name stands for its rules.
fn given_by(binding: &Object, world: &World) -> Vec<String> {
    let (kind, name) = (binding.text("/roleRef/kind"), binding.text("/roleRef/name"));
    let namespace = if kind == "Role" { binding.namespace() } else { "" };
    let id = ObjectId { kind: kind.into(), group: RBAC.into(), namespace: namespace.into(), name: name.into() };
    let Some(role) = world.get(&id).filter(|role| flux::owner_of(role).is_some()) else {
        return vec![format!("{kind} {name}")];
    };
    let mut rights = Vec::new();
    for rule in role.items("/rules") {
        let each = iproduct!(texts(&rule["verbs"]), texts(&rule["resources"]), texts(&rule["apiGroups"]));
        rights
            .extend(each.map(|(verb, resource, group)| format!("{verb} {resource}.{group} {}", rule["resourceNames"])));
    }
    rights
}
