//! Waits for a set of objects to become healthy, or to go.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use futures::future::try_join_all;
use futures::{FutureExt, StreamExt};
use tokio::sync::watch;

use super::{Api, found, refusal_code};
use crate::flux::health::HealthRules;
use crate::lab::Activity;
use crate::model::kstatus::{Health, Status};
use crate::model::object::{Object, ObjectId};

const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A pod that finds no node turns Failed with no change to announce it.
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Wait<'a> {
    /// `Current`, or `NotFound` to wait until they are gone.
    pub wanted: Status,
    pub rules: &'a HealthRules,
    /// Gives up on the first object that is Failed.
    pub fail_fast: bool,
    pub timeout: Option<Duration>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Reached,
    /// With each object that fell short.
    Failed(Vec<(ObjectId, Health)>),
    TimedOut(Vec<(ObjectId, Health)>),
}

/// The last version seen of each object. `None` is one that does not exist.
type Sightings = BTreeMap<ObjectId, Option<Object>>;

impl Wait<'_> {
    /// Dropping the future cancels the wait, and closes its watches.
    pub async fn run(&self, api: &Api, objects: &[ObjectId], activity: &Activity) -> Result<Ending> {
        let first: Vec<_> = objects.iter().map(|id| api.get(id).map(found)).collect();
        let seen = watch::Sender::new(objects.iter().cloned().zip(try_join_all(first).await?).collect::<Sightings>());
        let followers: Vec<_> = objects.iter().map(|id| follow(api, id, &seen)).collect();
        let decide = async {
            let mut changes = seen.subscribe();
            loop {
                let short = self.short_of_goal(&changes.borrow_and_update());
                if short.is_empty() {
                    return Ending::Reached;
                }
                if self.fail_fast && short.iter().any(|(_, health)| health.status == Status::Failed) {
                    return Ending::Failed(short);
                }
                let reasons: Vec<_> = short.iter().map(|(id, health)| format!("{id} ({health})")).collect();
                activity.wait_for(reasons.join(", "));
                let _ = tokio::time::timeout(CLOCK_INTERVAL, changes.changed()).await;
            }
        };
        tokio::select! {
            biased;
            ending = decide => Ok(ending),
            Err(error) = try_join_all(followers) => Err(error),
            () = tokio::time::sleep(self.timeout.unwrap_or(Duration::MAX)) => {
                Ok(Ending::TimedOut(self.short_of_goal(&seen.borrow())))
            }
        }
    }

    fn short_of_goal(&self, seen: &Sightings) -> Vec<(ObjectId, Health)> {
        let judged = seen.iter().map(|(id, object)| (id, self.rules.health(object.as_ref(), SystemTime::now())));
        judged.filter(|(_, health)| health.status != self.wanted).map(|(id, health)| (id.clone(), health)).collect()
    }
}

/// Keeps one sighting current: by a watch, or by polling once watching has been forbidden.
async fn follow(api: &Api, id: &ObjectId, seen: &watch::Sender<Sightings>) -> Result<()> {
    let see = |object: Option<Object>| {
        seen.send_modify(|seen| {
            let last = seen.entry(id.clone()).or_default();
            // A watch may replay what a read has already overtaken.
            if object
                .as_ref()
                .zip(last.as_ref())
                .is_none_or(|(new, old)| new.resource_version() >= old.resource_version())
            {
                *last = object;
            }
        });
    };
    let watch = async || -> Result<()> {
        let mut versions = api.watch(id).await?;
        // A watch says nothing of an object that went just before it began.
        see(found(api.get(id).await)?);
        while let Some(version) = versions.next().await {
            see(version?);
        }
        Ok(())
    };
    let mut may_watch = true;
    loop {
        if may_watch && let Err(error) = watch().await {
            match refusal_code(&error) {
                Some(403 | 405) => may_watch = false,
                // Its kind is not served yet, or the watch has fallen behind.
                Some(404 | 410) => {}
                _ => return Err(error.context(format!("cannot watch {id}"))),
            }
        }
        tokio::time::sleep(POLL_INTERVAL).await;
        see(found(api.get(id).await)?);
    }
}
