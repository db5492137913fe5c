//! Creates stand-ins, and keeps the ledger of all that the lab has made up or changed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::lab::api::{Api, refusal_code};
use crate::lab::recording::journal::Journal;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Fact, StandIn, StandInKind};
use crate::rehearse::facts::made_up;
use crate::rehearse::facts::settings::Scope;
use crate::rehearse::marks::{self, STAND_IN};
use crate::rehearse::plan::kinds;
use crate::rehearse::record::{FirstUse, Ledger, MadeUpFields, Original};

const POLICY_BINDING: Kind = Kind::new("ValidatingAdmissionPolicyBinding", "admissionregistration.k8s.io");

pub struct StandIns {
    pub admin: Api,
    journal: Journal,
    pub ledger: Mutex<Ledger>,
    pub made_up_values: Mutex<BTreeSet<String>>,
    /// The kinds whose CRDs are only assumed to exist, each with the API versions that are known to.
    pub assumed_kinds: Mutex<BTreeMap<ObjectId, BTreeSet<String>>>,
    /// The made-up values that each object was last sent with.
    made_up_fields: Mutex<BTreeMap<ObjectId, BTreeSet<(String, String)>>>,
}

impl StandIns {
    pub fn new(lab: &Lab, made_up_values: BTreeSet<String>) -> Self {
        Self {
            admin: lab.access.admin.clone(),
            journal: lab.journal().clone(),
            ledger: Mutex::default(),
            made_up_values: made_up_values.into(),
            assumed_kinds: Mutex::default(),
            made_up_fields: Mutex::default(),
        }
    }

    /// The next position in the history.
    pub fn now(&self) -> usize {
        self.journal.read().history.entries.len()
    }

    pub fn live(&self, id: &ObjectId) -> Option<Object> {
        self.journal.read().world.get(id).cloned()
    }

    pub fn has_policies(&self) -> bool {
        self.journal.read().world.of(POLICY_BINDING).next().is_some()
    }

    pub fn list(&self, kind: StandInKind, subject: impl ToString) {
        self.ledger.lock().stand_ins.insert(StandIn::new(kind, subject));
    }

    pub fn note(&self, fact: Fact) {
        self.ledger.lock().facts.insert(fact);
    }

    pub fn note_original(&self, manifest: &Object) {
        let original = Original { at: self.now(), manifest: Object::trimmed(Value::clone(manifest)) };
        self.ledger.lock().originals.push(original);
    }

    /// `None` if the API server refuses it. Flux then meets the same trouble, and says what it is.
    pub async fn create(&self, kind: StandInKind, mut manifest: Value) -> Result<Option<Object>> {
        marks::set_label(&mut manifest, STAND_IN, "");
        match self.admin.apply(&manifest.into()).await {
            Err(error) if refusal_code(&error).is_some_and(|code| code < 500) => Ok(None),
            created => Ok(Some(created?).inspect(|object| self.list(kind, object.id()))),
        }
    }

    pub async fn namespace(&self, name: &str) -> Result<()> {
        if !name.is_empty() && self.live(&Kind::NAMESPACE.id("", name)).is_none() {
            let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
            self.create(StandInKind::Namespace, manifest).await?;
        }
        Ok(())
    }

    /// Called before Flux applies the manifest. The real cluster has run what comes before the head, so the
    /// namespaces and the kinds of that exist.
    pub async fn prepare_for(&self, manifest: &Object, is_before_the_head: bool) -> Result<()> {
        let id = manifest.id();
        self.note_made_up_fields(manifest);
        self.note_use_of_kind(manifest, is_before_the_head);
        if is_before_the_head {
            self.namespace(manifest.namespace()).await?;
        }
        if id.is(Kind::HELM_RELEASE) && manifest["spec"]["install"]["createNamespace"] == true {
            self.namespace(manifest.text("/spec/targetNamespace")).await?;
        }
        // Most of a class cannot be changed, so a stand-in has to make room for the real one.
        if id.is(Kind::STORAGE_CLASS) && self.live(&id).is_some_and(|live| marks::is_stand_in(&live)) {
            self.admin.delete_now(&id).await?;
        }
        // An API that serves nothing would keep every namespace from being deleted.
        if id.kind == "APIService" {
            let group = manifest.text("/spec/group");
            let versions = [format!("{group}/{}", manifest.text("/spec/version"))].into();
            let crd = kinds::open_crd(group, &kinds::names("StandIn"), Scope::Cluster, &versions);
            self.create(StandInKind::AnyObjectCrd, crd).await?;
        }
        Ok(())
    }

    fn note_made_up_fields(&self, manifest: &Object) {
        if manifest.is(Kind::SECRET) || manifest.is(Kind::CRD) {
            return;
        }
        let fields = made_up::fields_in(manifest, &self.made_up_values.lock());
        let last = self.made_up_fields.lock().insert(manifest.id(), fields.clone());
        if last.unwrap_or_default() != fields {
            let entry = MadeUpFields { at: self.now(), object: manifest.id(), fields };
            self.ledger.lock().made_up.push(entry);
        }
    }

    fn note_use_of_kind(&self, manifest: &Object, is_before_the_head: bool) {
        let api_version = manifest.text("/apiVersion");
        let mut assumed = self.assumed_kinds.lock();
        let is_first =
            assumed.get_mut(&kinds::kind_of(&manifest.id())).is_some_and(|known| known.insert(api_version.into()));
        if is_first && !is_before_the_head {
            self.ledger.lock().first_uses.push(FirstUse { object: manifest.id(), api_version: api_version.into() });
        }
    }
}
