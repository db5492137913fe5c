//! Does the work of a storage driver and of the StatefulSet controller. Kubernetes itself binds and releases.

use anyhow::Result;
use serde_json::{Value, json};

use super::StandIns;
use crate::judge::rehearsal::{is_erased_with_its_claim, is_stand_in};
use crate::lab::api::found;
use crate::model::object::{Kind, Object, World};
use crate::run::rehearse::checkout::settings::{MADE_UP, Settings};

pub const PROVISIONER: &str = "fluxquake.invalid";
const CLASS: Kind = Kind::new("StorageClass", "storage.k8s.io");
const STATEFUL_SET: Kind = Kind::new("StatefulSet", "apps");
const IS_DEFAULT: &str = "storageclass.kubernetes.io/is-default-class";
/// More would show nothing new.
const MAX_REPLICAS: u64 = 20;

pub struct Storage<'a> {
    pub stand_ins: &'a StandIns,
    pub settings: &'a Settings,
    /// The manifests of the base and then the head. Flux may not have applied their classes and volumes yet.
    pub declared: Vec<&'a Object>,
}

impl Storage<'_> {
    /// Replaces the classes that scenarios use.
    pub async fn set_up(&self) -> Result<()> {
        for class in self.stand_ins.admin.list(CLASS).await? {
            self.stand_ins.admin.delete(&class.id()).await?;
        }
        if !self.declared.iter().any(|it| it.is(CLASS) && it.annotation(IS_DEFAULT) == Some("true")) {
            self.create_class(MADE_UP, true).await?;
        }
        Ok(())
    }

    /// Returns whether there was anything to do.
    pub async fn catch_up(&self, world: &World) -> Result<bool> {
        let mut has_acted = false;
        for set in world.of(STATEFUL_SET).filter(|it| !it.is_terminating()) {
            has_acted |= self.keep_claims_of(set, world).await?;
        }
        let is_unbound = |it: &&Object| it.text("/status/phase") == "Pending" && !it.is_terminating();
        for claim in world.of(Kind::CLAIM).filter(is_unbound) {
            has_acted |= self.provision(claim, world).await?;
        }
        let is_released = |it: &&Object| it.text("/status/phase") == "Released" && !it.is_terminating();
        for volume in world.of(Kind::VOLUME).filter(is_released).filter(|it| is_erased_with_its_claim(it)) {
            self.stand_ins.admin.delete_now(&volume.id()).await?;
            has_acted = true;
        }
        Ok(has_acted)
    }

    async fn provision(&self, claim: &Object, world: &World) -> Result<bool> {
        let (class, named) = (claim.text("/spec/storageClassName"), claim.text("/spec/volumeName"));
        let is_for_it = |it: &&&Object| {
            if named.is_empty() { it.text("/spec/storageClassName") == class } else { it.name() == named }
        };
        let declared_class = self.declared.iter().copied().find(|it| it.is(CLASS) && it.name() == class);
        let provisions =
            declared_class.is_some_and(|it| !it.text("/provisioner").ends_with("no-provisioner")) && named.is_empty();
        let name = if named.is_empty() { format!("pvc-{}", claim.uid()) } else { named.into() };
        let has_static_volume = self.declared.iter().filter(|it| it.is(Kind::VOLUME)).any(|it| is_for_it(&it));
        if (has_static_volume && !provisions) || world.get(&Kind::VOLUME.id("", &name)).is_some() {
            return Ok(false);
        }
        let live_class = world.get(&CLASS.id("", class));
        if !class.is_empty() && declared_class.is_none() && live_class.is_none() {
            self.create_class(class, false).await?;
        }

        let given = self.settings.reclaim_policies.get(if class == MADE_UP { "default" } else { class });
        let of_class =
            live_class.filter(|it| !is_stand_in(it)).or(declared_class).and_then(|it| it["reclaimPolicy"].as_str());
        // Someone made a volume that a claim asks for by name, and such a volume is kept by default.
        let assumed = if named.is_empty() && !class.is_empty() { of_class.unwrap_or("Delete") } else { "Retain" };
        let policy = given.map_or(assumed.into(), ToString::to_string);
        let original = json!({"spec": {"persistentVolumeReclaimPolicy": policy}}).to_string();
        let spec = &claim["spec"];
        let volume = json!({
            "apiVersion": "v1",
            "kind": Kind::VOLUME.kind,
            "metadata": {"name": name, "annotations": {crate::judge::rehearsal::ORIGINAL: original}},
            "spec": {
                "capacity": spec["resources"]["requests"],
                "accessModes": spec["accessModes"],
                "volumeMode": spec["volumeMode"],
                "storageClassName": class,
                "persistentVolumeReclaimPolicy": "Retain",
                "claimRef": {"namespace": claim.namespace(), "name": claim.name(), "uid": claim.uid()},
                "csi": {"driver": PROVISIONER, "volumeHandle": name},
            },
        });
        self.stand_ins.admin.apply(&volume.into()).await?;
        found(self.stand_ins.admin.merge(&claim.id(), &json!({"spec": {"volumeName": name}})).await)?;
        let what = if policy == "Delete" {
            "Its volume is taken to be erased with it"
        } else {
            "Its volume is taken to outlive it"
        };
        self.stand_ins.list(what, claim.id());
        Ok(true)
    }

    async fn create_class(&self, name: &str, is_default: bool) -> Result<()> {
        let class = json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": CLASS.kind,
            "metadata": {"name": name, "annotations": {IS_DEFAULT: is_default.to_string()}},
            "provisioner": format!("{PROVISIONER}/{MADE_UP}"),
            "allowVolumeExpansion": true,
        });
        self.stand_ins.create("The lab provisions its volumes", class).await.map(drop)
    }

    async fn keep_claims_of(&self, set: &Object, world: &World) -> Result<bool> {
        let deletes = |when: &str| set["spec"]["persistentVolumeClaimRetentionPolicy"][when] == "Delete";
        let owner = json!({"apiVersion": "apps/v1", "kind": STATEFUL_SET.kind, "name": set.name(), "uid": set.uid()});
        let mut has_acted = false;
        for template in set.items("/spec/volumeClaimTemplates") {
            for ordinal in 0..MAX_REPLICAS {
                let name =
                    format!("{}-{}-{ordinal}", template["metadata"]["name"].as_str().unwrap_or_default(), set.name());
                let id = Kind::CLAIM.id(set.namespace(), &name);
                let is_wanted = ordinal < set["spec"]["replicas"].as_u64().unwrap_or(1);
                let owners: Value = deletes("whenDeleted").then(|| owner.clone()).into_iter().collect();
                match world.get(&id) {
                    None if is_wanted => {
                        let metadata = json!({"name": name, "namespace": set.namespace(), "ownerReferences": owners});
                        let claim = json!({"apiVersion": "v1", "kind": id.kind, "metadata": metadata, "spec": template["spec"]});
                        has_acted |=
                            self.stand_ins.create("The lab made it for its StatefulSet", claim).await?.is_some();
                    }
                    Some(live) if live.is_terminating() => {}
                    Some(_) if !is_wanted && deletes("whenScaled") => {
                        self.stand_ins.admin.delete_now(&id).await?;
                        has_acted = true;
                    }
                    Some(live) if live.parents().any(|uid| uid == set.uid()) != deletes("whenDeleted") => {
                        self.stand_ins.admin.merge(&id, &json!({"metadata": {"ownerReferences": owners}})).await?;
                        has_acted = true;
                    }
                    _ => {}
                }
            }
        }
        Ok(has_acted)
    }
}
