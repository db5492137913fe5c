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
use super::listing::Listing;
use crate::flux;
use crate::lab::Activity;
use crate::lab::api::discovery::Resource;
use crate::lab::api::{Api, JSON, METADATA_ONLY};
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
        Self { api, journal, activity, watches: tokio::sync::Mutex::default(), wanted: Wanted::default() }
    }

    pub fn records(&self, id: &ObjectId) -> bool {
        self.wanted.covers(id)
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
            let (api, journal, wanted) = (self.api.clone(), self.journal.clone(), self.wanted.clone());
            watches.insert(
                key,
                self.start(KindWatch { api, journal, wanted, resource: resource.clone().into() }.into()).await?,
            );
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
        let kinds: Vec<_> = self.watches.lock().await.values().map(|(kind, _)| kind.clone()).collect();
        let listings = try_join_all(kinds.iter().map(|kind| kind.fetch(METADATA_ONLY))).await?;
        let mut unrecorded = listings.iter().flatten().flat_map(|listing| listing.unrecorded(&self.journal.read()));
        let Some(late) = unrecorded.find(|id| !excused(id)) else { return Ok(None) };
        // A kind that was not served for a while has no watch.
        let mut watches = self.watches.lock().await;
        if let Some(watch) = watches.get_mut(&(late.kind.clone(), late.group.clone())).filter(|it| it.1.is_finished()) {
            *watch = self.start(watch.0.clone()).await?;
        }
        Ok(Some(late))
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
            let is_wanted = |object: &Value| self.wanted.covers(&resource.id_of(object));
            // However a watch ends, the list that follows either catches up or gives the real cause.
            if let Ok(events) = self.api.client().request_events::<Value>(request).await {
                let mut events = std::pin::pin!(events);
                while let Some(Ok(event)) = events.next().await {
                    match event {
                        WatchEvent::Added(object) | WatchEvent::Modified(object) if is_wanted(&object) => {
                            self.journal.observe(object, Change::Created);
                        }
                        WatchEvent::Deleted(object) if is_wanted(&object) => self.journal.observe_deletion(object),
                        WatchEvent::Error(_) => break,
                        _ => {}
                    }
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
