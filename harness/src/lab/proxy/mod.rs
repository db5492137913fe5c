//! The TLS proxy through which everyone reaches the API server. It records requests and applies faults.
//!
//! Each actor has a port of its own. Credentials pass through untouched, so RBAC is the real thing.

mod established;
mod events;
mod exchange;
mod feeds;
mod refusal;
mod route;
mod rules;
mod upstream;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use http::HeaderValue;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use exchange::denial_marker;
pub use feeds::Feeds;
pub use rules::{Effect, Hook, Rule, Rules};

use self::upstream::Upstream;
use super::api::Endpoint;
use super::http::{Network, Server};
use super::journal::Journal;
use super::pki::Pki;
use super::recorder::Recorder;
use crate::history::{Actor, Request};

pub struct Proxy {
    shared: Arc<Shared>,
    servers: HashMap<Actor, Server>,
    ca: String,
}

struct Shared {
    upstream: Upstream,
    recorder: Arc<Recorder>,
    journal: Journal,
    rules: Rules,
    feeds: Arc<Feeds>,
    /// The requests that have not been answered, by their position in the history.
    open: Mutex<HashMap<usize, Open>>,
    /// The `User-Agent` of kustomize-controller, as seen on its own port.
    controller_agent: Mutex<Option<HeaderValue>>,
}

#[derive(Clone)]
pub struct Open {
    pub request: Request,
    held: Option<CancellationToken>,
}

impl Open {
    /// Whether a fault keeps it waiting until the scenario says otherwise.
    pub fn is_held(&self) -> bool {
        self.held.as_ref().is_some_and(|released| !released.is_cancelled())
    }
}

impl Proxy {
    pub(super) async fn start(
        target: &Endpoint,
        network: &Network,
        pki: &Pki,
        recorder: Arc<Recorder>,
        journal: Journal,
    ) -> Result<Self> {
        let shared = Arc::new(Shared {
            upstream: Upstream::new(target)?,
            recorder,
            journal,
            rules: Rules::default(),
            feeds: Arc::default(),
            open: Mutex::default(),
            controller_agent: Mutex::default(),
        });
        let mut servers = HashMap::new();
        for actor in [Actor::Kustomize, Actor::Source, Actor::Cli, Actor::Admin] {
            let shared = shared.clone();
            let handle = move |request| exchange::handle(shared.clone(), actor, request);
            let network = match actor {
                Actor::Kustomize | Actor::Source => network,
                // A Kustomization's `kubeConfig` may be a copy of a command's, so pods have to reach it too.
                Actor::Cli => &Network::at(network.bind),
                Actor::Admin => &Network::loopback(),
            };
            servers.insert(actor, Server::start(network, Some(pki.acceptor()?), handle).await?);
        }
        Ok(Self { shared, servers, ca: pki.ca.clone() })
    }

    pub fn endpoint(&self, actor: Actor, token: &str) -> Endpoint {
        Endpoint { url: format!("https://{}", self.servers[&actor].address), ca: self.ca.clone(), token: token.into() }
    }

    pub fn rules(&self) -> &Rules {
        &self.shared.rules
    }

    pub fn feeds(&self) -> &Arc<Feeds> {
        &self.shared.feeds
    }

    /// No request arrives meanwhile, and none is open that would look for its place in the history.
    pub(super) fn if_idle(&self, work: impl FnOnce()) -> Result<()> {
        let open = self.shared.open.lock();
        anyhow::ensure!(open.is_empty(), "a request is under way");
        work();
        Ok(())
    }

    /// Watches are not among them once they stream.
    pub fn open_requests(&self) -> Vec<Open> {
        self.shared.open.lock().values().cloned().collect()
    }
}
