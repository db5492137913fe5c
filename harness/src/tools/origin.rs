//! Chooses where a missing program comes from.
//!
//! The choice is made before an install begins. A failure of the install never changes it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::cache::Origin;
use super::conda::Conda;
use super::download::Downloads;
use super::error::{Error, Result};
use super::options::InstallFrom;
use super::{Tools, go, progress};

/// `Err` says why the host cannot be reached.
type Reach = Result<(), String>;

/// What this command has found out about the hosts of the releases.
#[derive(Default)]
pub struct Hosts {
    reach: Mutex<HashMap<String, Arc<OnceCell<Reach>>>>,
    has_told: AtomicBool,
}

impl Tools {
    /// `packaged` is the origin that needs a client, and `hosts` have the release.
    pub(super) async fn origin(&self, packaged: Origin, hosts: &[String]) -> Result<Origin> {
        match self.options.install_from {
            InstallFrom::Releases => return Ok(Origin::Release),
            InstallFrom::Packages => return Ok(packaged),
            // Kubernetes and the controllers publish programs for Linux only.
            InstallFrom::Auto if !cfg!(target_os = "linux") => return Ok(packaged),
            InstallFrom::Auto => {}
        }
        let downloads = Downloads::new(self.options.release_mirror.as_ref())?;
        let answers = join_all(hosts.iter().map(|host| self.hosts.reach(host, &downloads))).await;
        let Some(why) = answers.into_iter().find_map(Result::err) else { return Ok(Origin::Release) };

        let client = if packaged == Origin::Go { go::find().map(drop) } else { Conda::find().map(drop) };
        if let Err(Error::NoClient(client)) = client {
            return Err(Error::Unreachable { why, client });
        }
        if !self.hosts.has_told.swap(true, Ordering::Relaxed) {
            progress::tell(
                &self.progress,
                &format!("{why}, so programs come from conda-forge and Go modules instead."),
            );
        }
        Ok(packaged)
    }
}

impl Hosts {
    async fn reach(&self, host: &str, downloads: &Downloads) -> Reach {
        let answer = self.reach.lock().entry(host.into()).or_default().clone();
        answer.get_or_init(|| downloads.reach(host)).await.clone()
    }
}
