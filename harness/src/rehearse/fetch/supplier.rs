//! Fetches what owners want from the hosts that are allowed, and remembers why it could not get the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::fetcher::{Fetcher, NotCached};
use crate::model::object::ObjectId;
use crate::model::rehearsal::{Doubt, Fetched};
use crate::rehearse::plan::hosts::Hosts;
use crate::rehearse::plan::remote::{Download, Remote};
use crate::rehearse::plan::supply::Supply;
use crate::rehearse::plan::wants::Survey;

const MAX_REMOTES: usize = 500;
const MAX_UNPACKED_BYTES: usize = 1 << 30;

pub struct Supplier {
    fetcher: Fetcher,
    pub hosts: Hosts,
    pub supply: Supply,
    /// Why an owner lacks something that it wants.
    pub obstacles: BTreeMap<ObjectId, Doubt>,
    /// Nothing is asked for twice.
    failures: BTreeMap<Remote, Doubt>,
    unpacked_bytes: usize,
}

impl Supplier {
    pub fn new(fetcher: Fetcher, hosts: Hosts) -> Self {
        let (supply, obstacles, failures) = Default::default();
        Self { fetcher, hosts, supply, obstacles, failures, unpacked_bytes: 0 }
    }

    /// Returns the owners that have gained something, and so may want more.
    pub async fn provide(&mut self, owners: &BTreeSet<ObjectId>, survey: &Survey<'_>) -> BTreeSet<ObjectId> {
        let mut gainers = BTreeSet::new();
        for owner in owners {
            let wants = survey.wants_of(owner);
            for remote in wants.remotes() {
                self.get(remote).await;
                if let Some(failure) = self.failures.get(remote) {
                    self.obstacles.insert(owner.clone(), failure.clone());
                } else if wants.parts.contains(remote) && !survey.plan.downloaded.contains(remote) {
                    gainers.insert(owner.clone());
                }
            }
            for (id, remotes) in &wants.deliveries {
                match self.supply.deliver(id, remotes, survey.written) {
                    Ok(true) => drop(gainers.insert(owner.clone())),
                    Ok(false) => {}
                    Err(error) => {
                        let source = remotes.head.iter().chain(&remotes.base).map(Remote::to_string).next();
                        let doubt =
                            Doubt::FetchFailed { source: source.unwrap_or_default(), message: error.to_string() };
                        self.obstacles.insert(owner.clone(), doubt);
                    }
                }
            }
        }
        gainers
    }

    pub fn fetched(&self) -> BTreeSet<Fetched> {
        let describe = |(remote, download): (&Remote, &Arc<Download>)| Fetched {
            source: remote.to_string(),
            version: download.version.clone(),
            digest: download.digest.clone(),
        };
        self.supply.downloads.iter().map(describe).collect()
    }

    async fn get(&mut self, remote: &Remote) {
        if self.supply.downloads.contains_key(remote) || self.failures.contains_key(remote) {
            return;
        }
        match self.fetch(remote).await {
            Ok(download) => {
                self.unpacked_bytes += download.files.tree.files().map(|(_, content)| content.len()).sum::<usize>();
                self.supply.downloads.insert(remote.clone(), Arc::new(download));
            }
            Err(doubt) => drop(self.failures.insert(remote.clone(), doubt)),
        }
    }

    async fn fetch(&mut self, remote: &Remote) -> Result<Download, Doubt> {
        let source = remote.to_string();
        let failed = |message: String| Doubt::FetchFailed { source: source.clone(), message };
        let location = remote.location().map_err(|error| failed(error.to_string()))?;
        if !self.hosts.allow(&location) {
            return Err(Doubt::HostNotAllowed { host: location.authority().into() });
        }
        if self.supply.downloads.len() + self.failures.len() >= MAX_REMOTES || self.unpacked_bytes > MAX_UNPACKED_BYTES
        {
            let gibibytes = MAX_UNPACKED_BYTES >> 30;
            return Err(failed(format!("a rehearsal fetches at most {MAX_REMOTES} sources, and {gibibytes} GiB")));
        }
        tracing::debug!("fetching {source}");
        match self.fetcher.fetch(remote, self.hosts.may_log_in(remote)).await {
            Ok(download) => Ok(download),
            Err(error) if error.is::<NotCached>() => Err(Doubt::NotCached { source }),
            Err(error) => Err(failed(format!("{error:#}"))),
        }
    }
}
