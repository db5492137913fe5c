//! Builds histories for tests, in the order that a real run records things.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};

use super::kustomize::kustomization_id;
use crate::flux;
use crate::flux::Owner;
use crate::model::archive::gzip;
use crate::model::history::{
    Actor, Change, ControllerChange, Declaration, Declared, Entry, Event, History, Request, Verb,
};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

#[derive(Default)]
pub struct Story {
    pub history: History,
    pub world: World,
    impersonated: Option<String>,
    /// The seconds that have passed besides the one that each event takes.
    paused: u32,
}

/// A ConfigMap in the namespace `app`.
pub fn map(name: &str) -> ObjectId {
    Kind::CONFIG_MAP.id("app", name)
}

pub fn owned_by(kustomization: &str) -> Value {
    json!({"metadata": {"labels": {
        "kustomize.toolkit.fluxcd.io/name": kustomization,
        "kustomize.toolkit.fluxcd.io/namespace": flux::NAMESPACE,
    }}})
}

pub fn policy(key: &str, value: &str) -> Value {
    json!({"metadata": {"annotations": {format!("kustomize.toolkit.fluxcd.io/{key}"): value}}})
}

fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(fields) => fields.iter().for_each(|(key, value)| merge(&mut target[key], value)),
        None => *target = patch.clone(),
    }
}

impl Story {
    /// The Kustomization `apps` has applied `objects` from revision 1.
    pub fn synced(objects: &[ObjectId]) -> Self {
        let mut story = Self::default();
        story.kustomization("apps", json!({"prune": true})).sync("apps", "1", objects);
        story
    }

    pub fn event(&mut self, event: Event) -> &mut Self {
        self.history.entries.push(Entry { at: self.history.entries.len() as f64 + f64::from(self.paused), event });
        self
    }

    pub fn pause(&mut self, seconds: u32) -> &mut Self {
        self.paused += seconds;
        self
    }

    /// Creates the object or merges `patch` into it, with no request.
    pub fn set(&mut self, id: &ObjectId, patch: Value) -> &mut Self {
        let clock = self.history.entries.len() + 1;
        let (change, mut body) = match self.world.get(id) {
            Some(live) => (Change::Updated, Value::clone(live)),
            None => {
                let api_version = if id.group.is_empty() { "v1".into() } else { format!("{}/v1", id.group) };
                let metadata = json!({"name": id.name, "namespace": id.namespace, "uid": format!("uid-{clock}")});
                (Change::Created, json!({"apiVersion": api_version, "kind": id.kind, "metadata": metadata}))
            }
        };
        merge(&mut body, &patch);
        body["metadata"]["resourceVersion"] = clock.to_string().into();
        let object = Object::from(body);
        self.world.insert(object.clone());
        self.event(Event::Object { change, object })
    }

    pub fn kustomization(&mut self, name: &str, spec: Value) -> &mut Self {
        let id = kustomization_id(name);
        let generation = self.world.get(&id).map_or(0, Object::generation) + 1;
        self.set(&id, json!({"metadata": {"generation": generation}, "spec": spec}))
    }

    /// Records what `name` renders from `revision`, without it being reconciled.
    pub fn declare(&mut self, name: &str, revision: &str, objects: Option<&[ObjectId]>) -> &mut Self {
        let kustomization = self.world.get(&kustomization_id(name)).unwrap();
        let objects: Option<Vec<_>> = objects.map(|ids| {
            ids.iter().map(|id| Declared { id: id.clone(), excluded: false, varies: false, manifest: None }).collect()
        });
        let (uid, generation) = (kustomization.uid().into(), kustomization.generation());
        let (revision, error) = (revision.into(), objects.is_none().then(|| "broken".into()));
        self.event(Event::Declaration(Declaration { uid, generation, revision, inputs: Vec::new(), objects, error }))
    }

    /// Gives the first object of the last declaration a manifest, merged from these parts.
    pub fn with_manifest(&mut self, parts: &[Value]) -> &mut Self {
        let declared = self.history.entries.iter_mut().rev().find_map(|entry| match &mut entry.event {
            Event::Declaration(declaration) => declaration.objects.as_mut()?.first_mut(),
            _ => None,
        });
        let declared = declared.unwrap();
        let mut manifest =
            json!({"apiVersion": "v1", "kind": declared.id.kind, "metadata": {"name": declared.id.name}});
        parts.iter().for_each(|part| merge(&mut manifest, part));
        declared.manifest = Some(manifest.into());
        self
    }

    /// kustomize-controller starts with this flag.
    pub fn start(&mut self, flag: &str) -> &mut Self {
        self.controller(ControllerChange::Started { version: "v1".into(), flags: vec![flag.into()] })
    }

    /// Something happens to kustomize-controller.
    pub fn controller(&mut self, change: ControllerChange) -> &mut Self {
        self.event(Event::Controller { controller: Controller::Kustomize, change })
    }

    /// Later requests are made as the ServiceAccount `namespace:name`.
    pub fn impersonate(&mut self, account: Option<&str>) -> &mut Self {
        self.impersonated = account.map(|account| format!("system:serviceaccount:{account}"));
        self
    }

    /// A reconcile begins. `None` is a commit that does not render.
    pub fn attempt(&mut self, name: &str, revision: &str, objects: Option<&[ObjectId]>) -> &mut Self {
        let generation = self.world.get(&kustomization_id(name)).unwrap().generation();
        let ready = json!([{"type": "Ready", "status": "Unknown", "observedGeneration": generation}]);
        let status = json!({"status": {"lastAttemptedRevision": revision, "conditions": ready}});
        self.declare(name, revision, objects).set(&kustomization_id(name), status)
    }

    /// A whole reconcile that applies `objects` and deletes nothing.
    pub fn sync(&mut self, name: &str, revision: &str, objects: &[ObjectId]) -> &mut Self {
        self.attempt(name, revision, Some(objects));
        for id in objects {
            self.apply(name, id, json!({}));
        }
        self.finish(name, objects)
    }

    /// A reconcile ends Ready, with this inventory.
    pub fn finish(&mut self, name: &str, inventory: &[ObjectId]) -> &mut Self {
        let id = kustomization_id(name);
        let live = self.world.get(&id).unwrap();
        let entry = |id: &ObjectId| json!({"id": format!("{}_{}_{}_{}", id.namespace, id.name, id.group, id.kind)});
        let status = json!({"status": {
            "observedGeneration": live.generation(),
            "lastAppliedRevision": live["status"]["lastAttemptedRevision"],
            "inventory": {"entries": inventory.iter().map(entry).collect::<Vec<_>>()},
            "conditions": [{"type": "Ready", "status": "True", "observedGeneration": live.generation()}],
        }});
        self.set(&id, status).event(Event::Settled)
    }

    pub fn apply(&mut self, owner: &str, id: &ObjectId, mut patch: Value) -> &mut Self {
        merge(&mut patch, &owned_by(owner));
        self.write(Actor::Kustomize, Verb::Apply, id, patch)
    }

    /// A successful write and its effect.
    pub fn write(&mut self, actor: Actor, verb: Verb, id: &ObjectId, patch: Value) -> &mut Self {
        let (index, policy) = (self.history.entries.len(), flux::hands_off(&patch.clone().into()));
        self.request(actor, verb, id, 200).set(id, patch);
        let (written, Event::Request(request)) = (self.world.get(id).unwrap(), &mut self.history.entries[index].event)
        else {
            unreachable!()
        };
        (request.owner, request.policy) = (flux::owner_of(written), policy);
        request.uid = Some(written.uid().into());
        request.resource_version = Some(written.resource_version());
        self
    }

    pub fn uid(&self, id: &ObjectId) -> String {
        self.world.get(id).unwrap().uid().into()
    }

    /// The API server accepts it, and gives these fields other values.
    pub fn dry_run(&mut self, owner: &str, id: &ObjectId, rewritten: &[&str]) -> &mut Self {
        let (owner, rewritten) = (Some(kustomization_id(owner)), rewritten.iter().map(ToString::to_string).collect());
        let request = Request::new(Actor::Kustomize, Verb::DryRun, id.clone());
        self.event(Event::Request(Request { code: Some(200), owner, rewritten, ..request }))
    }

    pub fn refuse_dry_run(&mut self, owner: &str, id: &ObjectId, valid_as_new: impl Into<Option<bool>>) -> &mut Self {
        let (owner, valid_as_new) = (Some(kustomization_id(owner)), valid_as_new.into());
        let request = Request::new(Actor::Kustomize, Verb::DryRun, id.clone());
        self.event(Event::Request(Request { code: Some(422), owner, valid_as_new, ..request }))
    }

    /// A fault answers Flux's read of the object.
    pub fn disturb(&mut self, id: &ObjectId, fault: &str) -> &mut Self {
        let request = Request::new(Actor::Kustomize, Verb::Get, id.clone());
        self.event(Event::Request(Request { code: Some(500), fault: Some(fault.into()), ..request }))
    }

    /// The position that the next event gets.
    pub fn now(&self) -> usize {
        self.history.entries.len()
    }

    pub fn owner(&self, name: &str) -> Owner<'_> {
        Owner::find(&kustomization_id(name), &self.world).unwrap()
    }

    /// A request with no effect.
    pub fn request(&mut self, actor: Actor, verb: Verb, id: &ObjectId, code: u16) -> &mut Self {
        let uid = self.world.get(id).map(|live| live.uid().into());
        let impersonated = self.impersonated.clone();
        self.event(Event::Request(Request {
            code: Some(code),
            uid,
            impersonated,
            ..Request::new(actor, verb, id.clone())
        }))
    }

    pub fn delete(&mut self, actor: Actor, id: &ObjectId) -> &mut Self {
        self.request(actor, Verb::Delete, id, 200).vanish(id)
    }

    /// A DELETE that finalizers hold up.
    pub fn terminate(&mut self, actor: Actor, id: &ObjectId) -> &mut Self {
        self.write(actor, Verb::Delete, id, json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}))
    }

    /// The object goes with no request through the proxy, as in a cascade.
    pub fn vanish(&mut self, id: &ObjectId) -> &mut Self {
        let object = self.world.remove(id).unwrap();
        self.event(Event::Object { change: Change::Deleted, object })
    }
}

/// A revision of a Helm release, as the API server gives it. It lists one ConfigMap.
pub fn stored_revision(number: u32, status: &str, listed: &str) -> Value {
    let manifest = format!("---\n# Source: a.yaml\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {listed}}}\n");
    let record = gzip(json!({"namespace": "app", "manifest": manifest}).to_string().as_bytes()).unwrap();
    let labels = json!({"name": "web", "status": status, "version": number.to_string()});
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": format!("sh.helm.release.v1.web.v{number}"), "namespace": "app", "labels": labels},
        "data": {"release": BASE64.encode(BASE64.encode(record))},
    })
}
