//! Watches the API server directly and writes every object change to the journal.
//!
//! A kind is watched from just before the first request that touches it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::StreamExt;
use futures::future::try_join_all;
use kube::api::WatchEvent;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;

use super::journal::Journal;
use super::ledger::Ledger;
use super::listing::Listing;
use crate::flux;
use crate::lab::Activity;
use crate::lab::api::discovery::Resource;
use crate::lab::api::{Api, JSON, METADATA_ONLY, get, version_of};
use crate::model::history::Change;
use crate::model::object::{Kind, ObjectId, ObjectName, ObjectPattern};
use crate::model::version::Controller;

pub struct Recorder {
    pub journal: Journal,
    /// It goes around the proxy, so that no fault blinds the recorder.
    pub(in crate::lab) api: Api,
    pub(in crate::lab) activity: Activity,
    /// By kind and group.
    watches: tokio::sync::Mutex<BTreeMap<(String, String), Watch>>,
    wanted: Wanted,
    ledger: Arc<Mutex<Ledger>>,
}

type Watch = (Arc<KindWatch>, AbortOnDropHandle<()>);

/// The Events and Leases to record. Controllers write these all the time, so only those count that someone has named.
#[derive(Clone, Default)]
struct Wanted(Arc<Mutex<Vec<ObjectPattern>>>);

impl Wanted {
    fn covers(&self, id: &ObjectId) -> bool {
        !is_chatter(id) || self.0.lock().iter().any(|pattern| pattern.matches(id))
    }
}

fn is_chatter(id: &ObjectId) -> bool {
    matches!((id.kind.as_str(), id.group.as_str()), ("Event", "" | "events.k8s.io") | ("Lease", "coordination.k8s.io"))
}

impl Recorder {
    pub fn new(api: Api, journal: Journal, activity: Activity) -> Self {
        let (watches, wanted, ledger) = Default::default();
        Self { api, journal, activity, watches, wanted, ledger }
    }

    pub fn records(&self, id: &ObjectId) -> bool {
        self.wanted.covers(id)
    }

    /// Takes note of a write to an Event or a Lease that is not recorded.
    pub fn pass_over(&self, version: u64) {
        if self.wanted.0.lock().is_empty() {
            self.ledger.lock().enter(version);
        }
    }

    /// Returns once the journal has this object, whose name may have a `*`, and will get its changes.
    pub async fn watch(&self, resource: &Resource, id: &ObjectId) -> Result<()> {
        let key = (resource.kind.clone(), resource.group.clone());
        let mut watches = self.watches.lock().await;
        let is_new = !self.wanted.covers(id);
        if is_new {
            self.wanted.0.lock().push(id.try_into()?);
        }
        if is_new || watches.get(&key).is_none_or(|(_, task)| task.is_finished()) {
            let watch = KindWatch {
                api: self.api.clone(),
                journal: self.journal.clone(),
                wanted: self.wanted.clone(),
                ledger: self.ledger.clone(),
                resource: resource.clone().into(),
            };
            watches.insert(key, self.start(watch.into()).await?);
        }
        Ok(())
    }

    /// The kinds that the lab itself has to follow from its start.
    pub async fn watch_flux(&self, controllers: Vec<Controller>) -> Result<()> {
        let appliers = controllers.into_iter().map(flux::describe).filter(|it| it.ownership().is_some());
        let waking: Vec<_> = appliers.flat_map(|it| it.watches()).copied().collect();
        for kind in [Kind::NAMESPACE, Kind::DEPLOYMENT].into_iter().chain(waking) {
            self.watch_kind(kind).await?;
        }
        Ok(())
    }

    /// The object that a scenario means. From here on its kind is recorded.
    pub async fn resolve(&self, name: &ObjectName) -> Result<ObjectId> {
        let resource = self.api.discovery().named(name).await?;
        let id = name.in_group(&resource.group);
        self.watch(&resource, &id).await?;
        Ok(id)
    }

    pub async fn resolve_all(&self, names: impl IntoIterator<Item = &ObjectName>) -> Result<Vec<ObjectId>> {
        let resolving: Vec<_> = names.into_iter().map(|name| self.resolve(name)).collect();
        try_join_all(resolving).await
    }

    pub async fn watch_kind(&self, kind: Kind) -> Result<()> {
        let resource = self.api.discovery().of_kind(kind.kind, kind.group).await?;
        self.watch(&resource.with_context(|| format!("the cluster has no kind {}", kind.kind))?, &kind.id("", "")).await
    }

    /// An object whose last change the journal lacks, unless `excused` accepts it.
    pub async fn lagging(&self, excused: impl Fn(&ObjectId) -> bool) -> Result<Option<ObjectId>> {
        let unrecorded = self.unrecorded().await?;
        let Some(late) = unrecorded.into_iter().find(|id| !excused(id)) else { return Ok(None) };
        // A kind that was not served for a while has no watch.
        let mut watches = self.watches.lock().await;
        if let Some(watch) = watches.get_mut(&(late.kind.clone(), late.group.clone())).filter(|it| it.1.is_finished()) {
            *watch = self.start(watch.0.clone()).await?;
        }
        Ok(Some(late))
    }

    async fn unrecorded(&self) -> Result<Vec<ObjectId>> {
        let present = self.present_version().await?;
        let (kinds, have_ended): (Vec<_>, Vec<_>) =
            self.watches.lock().await.values().map(|(kind, task)| (kind.clone(), task.is_finished())).unzip();
        let mut unrecorded = Vec::new();
        if have_ended.contains(&true) || !self.ledger.lock().is_complete_at(present) {
            let listings = try_join_all(kinds.iter().map(|kind| kind.fetch(METADATA_ONLY))).await?;
            unrecorded.extend(listings.iter().flatten().flat_map(|listing| listing.unrecorded(&self.journal.read())));
        }
        if unrecorded.is_empty() {
            self.ledger.lock().close_at(present);
        }
        Ok(unrecorded)
    }

    /// That of the last write of any kind. Every list says it, and this one is always empty.
    async fn present_version(&self) -> Result<u64> {
        let list = get(self.api.client(), "/api/v1/namespaces/kube-public/podtemplates", METADATA_ONLY).await?;
        version_of(&list).context("the API server gives a list without a resource version")
    }

    async fn start(&self, kind: Arc<KindWatch>) -> Result<Watch> {
        let version = kind.list(Change::Found).await.inspect_err(|error| self.activity.raise(format!("{error:#}")))?;
        Ok((kind.clone(), self.activity.guard(kind.follow(version))))
    }
}

struct KindWatch {
    api: Api,
    journal: Journal,
    wanted: Wanted,
    ledger: Arc<Mutex<Ledger>>,
    /// In a version that is served.
    resource: Mutex<Resource>,
}

impl KindWatch {
    /// Follows the resource for as long as it is served.
    async fn follow(self: Arc<Self>, mut listed: Option<u64>) -> Result<()> {
        while let Some(version) = listed {
            let resource = self.resource.lock().clone();
            let path = format!("{}?watch=true&resourceVersion={version}", resource.path(""));
            let request = http::Request::get(path).body(Vec::new())?;
            // However a watch ends, the list that follows either catches up or gives the real cause.
            if let Ok(events) = self.api.client().request_events::<Value>(request).await {
                let mut events = std::pin::pin!(events);
                while let Some(Ok(event)) = events.next().await {
                    let (object, is_gone) = match event {
                        WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, false),
                        WatchEvent::Deleted(object) => (object, true),
                        WatchEvent::Bookmark(_) => continue,
                        WatchEvent::Error(_) => break,
                    };
                    let version = version_of(&object);
                    match (self.wanted.covers(&resource.id_of(&object)), is_gone) {
                        (true, false) => self.journal.observe(object, Change::Created),
                        (true, true) => self.journal.observe_deletion(object),
                        (false, _) => {}
                    }
                    version.inspect(|version| self.ledger.lock().enter(*version));
                }
            }
            listed = self.list(Change::Created).await?;
        }
        Ok(())
    }

    /// Brings the journal up to date, and returns the version to watch from if the resource is served.
    async fn list(&self, first: Change) -> Result<Option<u64>> {
        let Some(listing) = self.fetch(JSON).await? else { return Ok(None) };
        let gone = listing.gone(&self.journal.read());
        gone.iter().for_each(|object| self.journal.observe_deletion(Value::clone(object)));
        listing.items.iter().for_each(|(_, item)| self.journal.observe(Value::clone(item), first));
        Ok(listing.version)
    }

    /// `None` while its CRD serves no version. The objects are then still stored, and nobody can read them.
    async fn fetch(&self, accept: &str) -> Result<Option<Listing>> {
        let resource = self.resource.lock().clone();
        let fetched = Listing::in_any_version(&self.api, &resource, accept).await;
        let Some(mut listing) = fetched.with_context(|| format!("cannot record {}", resource.plural))? else {
            return Ok(None);
        };
        listing.items.retain(|(id, _)| self.wanted.covers(id));
        if listing.version.is_some() {
            self.api.discovery().remember([listing.resource.clone()]);
            *self.resource.lock() = listing.resource.clone();
        }
        Ok(Some(listing))
    }
}
