//! Which kinds the cluster has, and where they are served.
//!
//! A kind is remembered after its CRD has gone, so that `gone` can tell it from a misspelt one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use kube::Resource as _;
use kube::core::{ApiResource, DynamicObject, GroupVersion, GroupVersionKind};
use parking_lot::Mutex;
use serde_json::Value;

use super::{explain, found};
use crate::model::object::{Object, ObjectId, ObjectName, group_of};
use crate::model::text::closest;

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub api_version: String,
    pub group: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    pub watchable: bool,
}

impl Resource {
    /// `None` for a subresource.
    fn new(api_version: &str, kind: String, plural: String, namespaced: bool, verbs: &[String]) -> Option<Self> {
        let (group, watchable) = (group_of(api_version).into(), verbs.iter().any(|verb| verb == "watch"));
        (!plural.contains('/')).then(|| Self {
            api_version: api_version.into(),
            group,
            kind,
            plural,
            namespaced,
            watchable,
        })
    }

    /// For an item of a list or a watch, which need not say its kind.
    pub fn id_of(&self, item: &Value) -> ObjectId {
        let [namespace, name] =
            ["namespace", "name"].map(|field| item["metadata"][field].as_str().unwrap_or_default().into());
        ObjectId { kind: self.kind.clone(), group: self.group.clone(), namespace, name }
    }

    /// The path of its collection. With an empty namespace, that covers all namespaces.
    pub fn path(&self, namespace: &str) -> String {
        let version = self.api_version.rsplit('/').next().unwrap_or_default();
        let kind =
            ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(&self.group, version, &self.kind), &self.plural);
        DynamicObject::url_path(&kind, Some(namespace).filter(|it| self.namespaced && !it.is_empty()))
    }
}

pub struct Discovery {
    client: kube::Client,
    /// By kind and group, so that the core group comes first.
    known: Mutex<BTreeMap<(String, String), Resource>>,
}

impl Discovery {
    pub fn new(client: kube::Client) -> Self {
        Self { client, known: Mutex::default() }
    }

    /// The resource that a request's path names.
    pub async fn of_plural(&self, api_version: &str, plural: &str) -> Result<Option<Resource>> {
        self.in_version(api_version, |resource| resource.plural == plural).await
    }

    pub async fn of_manifest(&self, manifest: &Object) -> Result<Resource> {
        let (api_version, kind) = (manifest.text("/apiVersion"), manifest.text("/kind"));
        let resource = self.in_version(api_version, |resource| resource.kind == kind).await?;
        resource.with_context(|| format!("the cluster has no kind {kind} in {api_version}"))
    }

    pub async fn of_kind(&self, kind: &str, group: &str) -> Result<Option<Resource>> {
        let key = (kind.to_owned(), group.to_owned());
        if !self.known.lock().contains_key(&key) {
            self.learn_all().await?;
        }
        Ok(self.known.lock().get(&key).cloned())
    }

    /// The resource of an object as a scenario writes it. A name that could never match is refused.
    pub async fn named(&self, name: &ObjectName) -> Result<Resource> {
        let candidates = || -> Vec<Resource> {
            let fits = |r: &&Resource| r.kind == name.kind && name.group.as_ref().is_none_or(|group| *group == r.group);
            self.known.lock().values().filter(fits).cloned().collect()
        };
        if candidates().is_empty() {
            self.learn_all().await?;
        }
        let resource = match &candidates()[..] {
            [] => {
                let known = self.known.lock();
                let hint = closest(&name.kind, known.values().map(|resource| resource.kind.as_str()));
                let hint = hint.map(|kind| format!(". Did you mean {kind}?")).unwrap_or_default();
                bail!("{name}: the cluster has no such kind{hint}")
            }
            [first, second, ..] if !first.group.is_empty() => {
                bail!("{name} is ambiguous: write {0}.{1} or {0}.{2}", name.kind, first.group, second.group)
            }
            [first, ..] => first.clone(),
        };
        let form = if resource.namespaced { "namespace/name" } else { "name" };
        ensure!(resource.namespaced != name.namespace.is_empty(), "{name}: write it as {}/{form}", name.kind);
        Ok(resource)
    }

    /// Whether objects of this kind live in a namespace, if the kind has been met.
    pub fn is_namespaced(&self, kind: &str, group: &str) -> Option<bool> {
        self.known.lock().get(&(kind.into(), group.into())).map(|resource| resource.namespaced)
    }

    /// What is still missing before the kind that `crd` defines can be used.
    pub async fn unserved(&self, crd: &Object) -> Result<Option<String>> {
        let kind = crd.text("/spec/names/kind");
        for api_version in crd.served_versions() {
            if !self.learn(&api_version).await?.iter().any(|resource| resource.kind == kind) {
                return Ok(Some(format!("the API server to serve {kind}")));
            }
        }
        Ok(None)
    }

    /// What one group version serves right now.
    async fn learn(&self, api_version: &str) -> Result<Vec<Resource>> {
        let served = match group_of(api_version) {
            "" => self.client.list_core_api_resources(api_version).await,
            _ => self.client.list_api_group_resources(api_version).await,
        };
        let served = found(served.map_err(explain))?.unwrap_or_default().resources.into_iter();
        let resources: Vec<_> =
            served.filter_map(|it| Resource::new(api_version, it.kind, it.name, it.namespaced, &it.verbs)).collect();
        self.remember(resources.iter().cloned());
        Ok(resources)
    }

    /// Every resource that the cluster has had.
    pub async fn learn_all(&self) -> Result<Vec<Resource>> {
        let lists =
            tokio::try_join!(self.client.list_core_api_versions_aggregated(), self.client.list_api_groups_aggregated());
        let (core, others) = lists.map_err(explain)?;
        for group in core.items.into_iter().chain(others.items) {
            let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
            // The preferred version is listed first, and has to be remembered last.
            for version in group.versions.into_iter().rev() {
                let api_version = GroupVersion::gv(&name, &version.version.unwrap_or_default()).api_version();
                self.remember(version.resources.into_iter().filter_map(|it| {
                    let namespaced = it.scope.as_deref() == Some("Namespaced");
                    Resource::new(&api_version, it.response_kind?.kind?, it.resource?, namespaced, &it.verbs)
                }));
            }
        }
        Ok(self.known.lock().values().cloned().collect())
    }

    async fn in_version(&self, api_version: &str, wanted: impl Fn(&Resource) -> bool) -> Result<Option<Resource>> {
        let known = self.known.lock().values().find(|r| r.api_version == api_version && wanted(r)).cloned();
        match known {
            Some(resource) => Ok(Some(resource)),
            None => Ok(self.learn(api_version).await?.into_iter().find(wanted)),
        }
    }

    pub fn remember(&self, resources: impl IntoIterator<Item = Resource>) {
        let resources = resources.into_iter();
        self.known.lock().extend(resources.map(|resource| ((resource.kind.clone(), resource.group.clone()), resource)));
    }
}
