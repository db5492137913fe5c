//! Watches the API server directly and writes every object change to the journal.
//!
//! A kind is watched from just before the first request that touches it.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result};
use futures::StreamExt;
use kube::api::WatchEvent;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::Activity;
use super::api::{Api, METADATA_ONLY, found, get, items};
use super::discovery::Resource;
use super::journal::Journal;
use crate::history::Change;
use crate::object::{Kind, Object, ObjectId};

pub struct Recorder {
    api: Api,
    journal: Journal,
    activity: Activity,
    /// By kind and group.
    watches: Mutex<BTreeMap<(String, String), Watch>>,
}

type Watch = (Feed, AbortOnDropHandle<()>);

impl Recorder {
    pub fn new(api: Api, journal: Journal, activity: Activity) -> Self {
        Self { api, journal, activity, watches: Mutex::default() }
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Returns once the journal has this resource's objects and will get their changes.
    pub async fn watch(&self, resource: &Resource) -> Result<()> {
        let key = (resource.kind.clone(), resource.group.clone());
        let mut watches = self.watches.lock().await;
        if watches.get(&key).is_none_or(|(_, task)| task.is_finished()) {
            let feed = Feed { api: self.api.clone(), journal: self.journal.clone(), resource: resource.clone() };
            let version =
                feed.list(Change::Found).await.inspect_err(|error| self.activity.raise(format!("{error:#}")))?;
            watches.insert(key, (feed.clone(), self.activity.guard(feed.follow(version))));
        }
        Ok(())
    }

    pub async fn watch_kind(&self, kind: Kind) -> Result<()> {
        let resource = self.api.discovery().of_kind(kind.kind, kind.group).await?;
        self.watch(&resource.with_context(|| format!("the cluster has no kind {}", kind.kind))?).await
    }

    /// A kind of which the API server has changes that the journal lacks.
    pub async fn lagging(&self) -> Result<Option<String>> {
        let feeds: Vec<_> = self.watches.lock().await.values().map(|(feed, _)| feed.clone()).collect();
        let current = futures::future::try_join_all(feeds.iter().map(Feed::is_current)).await?;
        Ok(feeds.into_iter().zip(current).find(|(_, current)| !current).map(|(feed, _)| feed.resource.kind))
    }
}

#[derive(Clone)]
struct Feed {
    api: Api,
    journal: Journal,
    resource: Resource,
}

impl Feed {
    /// Follows the resource until its CRD is deleted.
    async fn follow(self, mut listed: Option<u64>) -> Result<()> {
        while let Some(version) = listed {
            let path = format!("{}?watch=true&resourceVersion={version}", self.resource.path("", ""));
            let request = http::Request::get(path).body(Vec::new())?;
            // However a watch ends, the list that follows either catches up or gives the real cause.
            if let Ok(events) = self.api.client().request_events::<Value>(request).await {
                let mut events = std::pin::pin!(events);
                while let Some(Ok(event)) = events.next().await {
                    match event {
                        WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                            self.journal.observe(object, Change::Created);
                        }
                        WatchEvent::Deleted(object) => self.journal.observe_deletion(object),
                        WatchEvent::Bookmark(_) => {}
                        WatchEvent::Error(_) => break,
                    }
                }
            }
            listed = self.list(Change::Created).await?;
        }
        Ok(())
    }

    /// Brings the journal up to date, and returns the version to watch from unless the resource has gone.
    async fn list(&self, first: Change) -> Result<Option<u64>> {
        let Listing { version, items } = self.fetch("application/json").await?;
        for gone in self.missing_from(version, &items) {
            self.journal.observe_deletion(Value::clone(&gone));
        }
        for item in items {
            self.journal.observe(Value::clone(&item), first);
        }
        Ok(version)
    }

    async fn is_current(&self) -> Result<bool> {
        let Listing { version, items } = self.fetch(METADATA_ONLY).await?;
        let none_missed = self.missing_from(version, &items).is_empty();
        let state = self.journal.read();
        let is_recorded = |item: &Object| {
            let id = ObjectId { kind: self.resource.kind.clone(), group: self.resource.group.clone(), ..item.id() };
            state.has_seen(state.world.get(&id), item.uid(), item.resource_version())
        };
        Ok(none_missed && items.iter().all(is_recorded))
    }

    /// The objects that the journal takes for live, though a list made after their last change lacks them.
    fn missing_from(&self, version: Option<u64>, items: &[Object]) -> Vec<Object> {
        let listed: HashSet<_> = items.iter().map(Object::uid).collect();
        let is_missing =
            |live: &&Object| !listed.contains(live.uid()) && version.is_none_or(|v| live.resource_version() <= v);
        let state = self.journal.read();
        state.world.of_kind(&self.resource.kind, &self.resource.group).filter(is_missing).cloned().collect()
    }

    async fn fetch(&self, accept: &str) -> Result<Listing> {
        let listed = found(get(self.api.client(), &self.resource.path("", ""), accept).await);
        let list = listed.with_context(|| format!("cannot record {}", self.resource.plural))?.unwrap_or_default();
        let version = list["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok());
        Ok(Listing { version, items: items(list) })
    }
}

struct Listing {
    /// `None` if the resource is no longer served.
    version: Option<u64>,
    items: Vec<Object>,
}
