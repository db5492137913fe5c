//! A client for objects of any kind, as JSON.

pub mod discovery;
pub mod wait;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::StreamExt;
use futures::stream::BoxStream;
use http::header::{ACCEPT, CONTENT_TYPE};
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams, WatchEvent, WatchParams};
use kube::core::{Request, request};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Map, Value, json};

use self::discovery::{Discovery, Resource};
use crate::model::object::{Kind, Object, ObjectId};

pub(super) const JSON: &str = "application/json";
pub(super) const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
/// The field managers of what a scenario applies and patches, unless it names others.
pub const MANAGER: &str = "fluxquake";
pub const PATCH_MANAGER: &str = "fluxquake-patch";

/// An API server, and a way to be let in.
#[derive(Clone)]
pub struct Endpoint {
    pub url: String,
    /// PEM.
    pub ca: String,
    pub token: String,
}

impl Endpoint {
    pub fn ca_der(&self) -> Result<CertificateDer<'static>> {
        Ok(CertificateDer::from_pem_slice(self.ca.as_bytes())?)
    }

    pub fn client(&self) -> Result<kube::Client> {
        crate::tools::tls::provider();
        let mut config = kube::Config::new(self.url.parse()?);
        config.root_cert = Some(vec![self.ca_der()?.to_vec()]);
        config.auth_info.token = Some(self.token.clone().into());
        config.read_timeout = None;
        Ok(config.try_into()?)
    }

    pub fn write_kubeconfig(&self, path: &Path) -> Result<()> {
        let kubeconfig = self.kubeconfig(&json!({"token": self.token}));
        std::fs::write(path, kubeconfig).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn kubeconfig(&self, credentials: &Value) -> String {
        let cluster = json!({"server": self.url, "certificate-authority-data": BASE64.encode(&self.ca)});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": credentials}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        });
        kubeconfig.to_string()
    }
}

/// The API server's own answer to a request that it did not carry out.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

/// Turns a 404 into `None`.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if refusal_code(&error) == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

pub fn refusal_code(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.code)
}

pub(super) fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => Refusal { code: status.code, message: status.message }.into(),
        other => anyhow::Error::new(other).context("cannot reach the API server"),
    }
}

pub(super) async fn get(client: &kube::Client, path: &str, accept: &str) -> Result<Value> {
    client.request(http::Request::get(path).header(ACCEPT, accept).body(Vec::new())?).await.map_err(explain)
}

/// The resource version of an object or a list.
pub(super) fn version_of(object: &Value) -> Option<u64> {
    object["metadata"]["resourceVersion"].as_str()?.parse().ok()
}

/// The items of a list. A resource that is not served has none.
pub(super) fn items(list: Value) -> Vec<Object> {
    if list["items"].is_array() { crate::model::yaml::unlisted(list) } else { Vec::new() }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    discovery: Arc<Discovery>,
}

impl Api {
    pub(super) fn new(client: kube::Client) -> Self {
        Self { discovery: Arc::new(Discovery::new(client.clone())), client }
    }

    /// The same cluster, through another client.
    pub(super) fn through(&self, client: kube::Client) -> Self {
        Self { client, discovery: self.discovery.clone() }
    }

    pub(super) fn client(&self) -> &kube::Client {
        &self.client
    }

    pub fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    pub async fn apply(&self, manifest: &Object) -> Result<Object> {
        self.apply_as(MANAGER, manifest).await
    }

    /// Server-side apply, taking over any field that another manager holds.
    pub async fn apply_as(&self, manager: &str, manifest: &Object) -> Result<Object> {
        let id = manifest.id();
        let resource = self.discovery.of_manifest(manifest).await?;
        let namespace = if id.namespace.is_empty() { "default" } else { &id.namespace };
        let (params, patch) = (PatchParams::apply(manager).force(), Patch::Apply(&**manifest));
        let applied = self.send(Request::new(resource.path(namespace)).patch(&id.name, &params, &patch)).await;
        applied.with_context(|| format!("cannot apply {id}"))
    }

    /// Why the API server would not take the manifest as a new object. Nothing is stored.
    pub async fn objection_to(&self, manifest: &Object) -> Result<Option<String>> {
        let resource = self.discovery.of_manifest(manifest).await?;
        let path = format!("{}?dryRun=All&fieldValidation=Strict", resource.path(manifest.namespace()));
        let request = http::Request::post(path).header(CONTENT_TYPE, JSON).body(manifest.to_string().into_bytes())?;
        match self.client.request_text(request).await.map_err(explain) {
            Ok(_) => Ok(None),
            Err(error) => match refusal_code(&error) {
                Some(400 | 422) => Ok(Some(error.to_string())),
                // That the name is taken is only noticed after validation.
                Some(_) => Ok(None),
                None => Err(error),
            },
        }
    }

    pub async fn merge(&self, id: &ObjectId, patch: &Value) -> Result<Object> {
        self.merge_as(PATCH_MANAGER, id, patch).await
    }

    pub async fn merge_as(&self, manager: &str, id: &ObjectId, patch: &Value) -> Result<Object> {
        let request = self.collection(id).await?.patch(&id.name, &PatchParams::apply(manager), &Patch::Merge(patch));
        let patched = self.send(request).await;
        patched.with_context(|| format!("cannot patch {id}"))
    }

    pub async fn merge_status(&self, id: &ObjectId, status: &Map<String, Value>) -> Result<Object> {
        let (params, patch) = (PatchParams::apply("fluxquake-status"), Patch::Merge(json!({"status": status})));
        let patched =
            self.send(self.collection(id).await?.patch_subresource("status", &id.name, &params, &patch)).await;
        patched.with_context(|| format!("cannot write the status of {id}"))
    }

    pub async fn get(&self, id: &ObjectId) -> Result<Object> {
        let object = self.send(self.collection(id).await?.get(&id.name, &GetParams::default())).await;
        object.with_context(|| format!("cannot read {id}"))
    }

    /// The object if it exists, then each new version, with `None` for its end. The server may end the stream.
    pub async fn watch(&self, id: &ObjectId) -> Result<BoxStream<'static, Result<Option<Object>>>> {
        // With bookmarks the API server would stream a list first, which it cannot do on etcd 3.4.
        let params = WatchParams::default().disable_bookmarks().fields(&format!("metadata.name={}", id.name));
        // Any other version would wait for the cache to reach it, which an idle kind on an old etcd never does.
        let request = self.collection(id).await?.watch(&params, "0")?;
        let events = self.client.request_events::<Value>(request).await.map_err(explain)?;
        let version = |event: kube::Result<WatchEvent<Value>>| match event.map_err(explain)? {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => Ok(Some(Some(object.into()))),
            WatchEvent::Deleted(_) => Ok(Some(None)),
            WatchEvent::Bookmark(_) => Ok(None),
            WatchEvent::Error(status) => Err(Refusal { code: status.code, message: status.message }.into()),
        };
        Ok(events.filter_map(move |event| std::future::ready(version(event).transpose())).boxed())
    }

    /// In every namespace.
    pub async fn list(&self, kind: Kind) -> Result<Vec<Object>> {
        self.list_in(kind, "").await
    }

    pub async fn list_in(&self, kind: Kind, namespace: &str) -> Result<Vec<Object>> {
        self.items(self.collection(&kind.id(namespace, "")).await?, &ListParams::default()).await
    }

    pub async fn events(&self, about: &ObjectId) -> Result<Vec<Object>> {
        let ObjectId { kind, namespace, name, .. } = about;
        let selector =
            format!("involvedObject.kind={kind},involvedObject.name={name},involvedObject.namespace={namespace}");
        self.items(Request::new("/api/v1/events"), &ListParams::default().fields(&selector)).await
    }

    pub async fn all_events(&self) -> Result<Vec<Object>> {
        self.items(Request::new("/api/v1/events"), &ListParams::default()).await
    }

    pub async fn resources(&self) -> Result<Vec<Resource>> {
        self.discovery.learn_all().await
    }

    /// Deletes in the background, as kubectl does.
    pub async fn delete(&self, id: &ObjectId) -> Result<()> {
        self.delete_with(id, DeleteParams::background()).await
    }

    /// Gives a pod no time to end, and does not mind if the object has already gone.
    pub async fn delete_now(&self, id: &ObjectId) -> Result<()> {
        found(self.delete_with(id, DeleteParams::background().grace_period(0)).await).map(drop)
    }

    /// Does not mind if the object has already gone.
    pub async fn strip_finalizers(&self, id: &ObjectId) -> Result<()> {
        found(self.merge(id, &json!({"metadata": {"finalizers": null}})).await).map(drop)
    }

    /// Ends a terminating namespace, in place of the controller that would empty it first.
    pub(super) async fn finalize(&self, namespace: &ObjectId) -> Result<()> {
        let (name, params) = (&namespace.name, PostParams::default());
        let body = serde_json::to_vec(&json!({"metadata": {"name": name}}))?;
        found(self.send(self.collection(namespace).await?.replace_subresource("finalize", name, &params, body)).await)
            .map(drop)
    }

    async fn delete_with(&self, id: &ObjectId, options: DeleteParams) -> Result<()> {
        let deleted = self.send(self.collection(id).await?.delete(&id.name, &options)).await;
        deleted.map(drop).with_context(|| format!("cannot delete {id}"))
    }

    pub async fn post(&self, path: &str, params: &PostParams, body: &Value) -> Result<Object> {
        self.send(Request::new(path).create(params, serde_json::to_vec(body)?)).await
    }

    /// A token for a ServiceAccount, or `None` if there is no such account.
    pub async fn token(&self, namespace: &str, name: &str) -> Result<Option<String>> {
        let accounts = self.collection(&Kind::SERVICE_ACCOUNT.id(namespace, name)).await?;
        let for_a_week = serde_json::to_vec(&json!({"spec": {"expirationSeconds": 7 * 24 * 60 * 60}}))?;
        let issued =
            found(self.send(accounts.create_subresource("token", name, &PostParams::default(), for_a_week)).await)?;
        Ok(issued.map(|issued| issued.text("/status/token").into()))
    }

    /// Builds the requests for objects of this kind in this namespace.
    async fn collection(&self, id: &ObjectId) -> Result<Request> {
        let resource = self.discovery.of_kind(&id.kind, &id.group).await?;
        Ok(Request::new(resource.with_context(|| format!("the cluster has no kind {}", id.kind))?.path(&id.namespace)))
    }

    async fn items(&self, collection: Request, params: &ListParams) -> Result<Vec<Object>> {
        Ok(items(self.client.request(collection.list(params)?).await.map_err(explain)?))
    }

    /// Objects stay plain JSON, since kube's `DynamicObject` would drop or reject what is malformed in them.
    async fn send(&self, request: Result<http::Request<Vec<u8>>, request::Error>) -> Result<Object> {
        self.client.request(request?).await.map_err(explain)
    }
}
