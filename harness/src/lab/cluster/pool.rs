//! The clusters that wait for their next lab.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::Cluster;
use crate::lab::{Activity, Programs};

/// After this, a new cluster is the quicker way.
const RESET_LIMIT: Duration = Duration::from_secs(30);

pub struct Pool {
    reuses: bool,
    idle: Mutex<Vec<Cluster>>,
}

impl Pool {
    /// One that `reuses` nothing saves each cluster the list that a reset goes by.
    pub fn new(reuses: bool) -> Self {
        Self { reuses, idle: Mutex::default() }
    }

    /// A cluster as new. Each call uses up an idle one, so there are never more clusters than labs at a time.
    pub async fn take(&self, programs: &Arc<Programs>, activity: &Activity) -> Result<Cluster> {
        let suits = |cluster: &Cluster| cluster.programs.cluster_fingerprint == programs.cluster_fingerprint;
        let used = {
            let mut idle = self.idle.lock();
            idle.iter().position(suits).map(|position| idle.remove(position)).or_else(|| idle.pop())
        };
        if let Some(mut cluster) = used {
            if suits(&cluster) && activity.bound(RESET_LIMIT, cluster.reset(activity)).await.is_ok() {
                return Ok(cluster);
            }
            cluster.stop().await;
        }
        Cluster::start(programs.clone(), self.reuses, activity).await
    }

    pub(in crate::lab) fn put(&self, cluster: Cluster) {
        self.idle.lock().push(cluster);
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        futures::future::join_all(idle.into_iter().map(Cluster::stop)).await;
    }
}
