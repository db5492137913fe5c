//! Makes up what a real cluster has and git does not.

pub mod kinds;
pub mod storage;
pub mod variables;
pub mod versions;

use std::collections::BTreeSet;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::judge::rehearsal::STAND_IN;
use crate::lab::Lab;
use crate::lab::api::{Api, refusal_code};
use crate::lab::recording::journal::Journal;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::StandIn;

pub struct StandIns {
    admin: Api,
    journal: Journal,
    pub listed: Mutex<BTreeSet<StandIn>>,
}

impl StandIns {
    pub fn new(lab: &Lab) -> Self {
        Self { admin: lab.access.admin.clone(), journal: lab.journal().clone(), listed: Mutex::default() }
    }

    pub fn list(&self, what: &'static str, object: impl ToString) {
        self.listed.lock().insert(StandIn { what, object: object.to_string() });
    }

    pub fn is_live(&self, id: &ObjectId) -> bool {
        self.journal.read().world.get(id).is_some()
    }

    /// `None` if the API server refuses it. Flux then meets the same trouble, and says what it is.
    pub async fn create(&self, what: &'static str, mut manifest: Value) -> Result<Option<Object>> {
        manifest["metadata"]["labels"][STAND_IN] = "".into();
        match self.admin.apply(&manifest.into()).await {
            Err(error) if refusal_code(&error).is_some_and(|code| code < 500) => Ok(None),
            created => Ok(Some(created?).inspect(|object| self.list(what, object.id()))),
        }
    }

    pub async fn namespace(&self, name: &str) -> Result<()> {
        if !name.is_empty() && !self.is_live(&Kind::NAMESPACE.id("", name)) {
            let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            self.create("This namespace was there before Flux needed it", manifest).await?;
        }
        Ok(())
    }

    /// Called before Flux applies the manifest. The base is what the real cluster runs, so its namespaces exist.
    pub async fn prepare_for(&self, manifest: &Object, is_base: bool) -> Result<()> {
        if is_base {
            self.namespace(manifest.namespace()).await?;
        }
        if manifest["kind"] == "HelmRelease" && manifest["spec"]["install"]["createNamespace"] == true {
            self.namespace(manifest.text("/spec/targetNamespace")).await?;
        }
        // An API that serves nothing would keep every namespace from being deleted.
        if manifest["kind"] == "APIService" {
            let (group, version) = (manifest.text("/spec/group"), manifest.text("/spec/version"));
            self.create(kinds::WHAT, kinds::crd("StandIn", group, [version], "Cluster")).await?;
        }
        Ok(())
    }
}
