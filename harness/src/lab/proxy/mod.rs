//! The TLS proxy through which everyone reaches the API server. It records requests and applies faults.
//!
//! Each actor has a port of its own. Credentials pass through untouched, so RBAC is the real thing.

mod established;
mod events;
mod exchange;
mod feeds;
mod protobuf;
mod refusal;
mod route;
mod rules;
mod streams;
#[cfg(test)]
mod tests;
mod upstream;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::HeaderValue;
use itertools::{Either, Itertools};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::exchange::denial_marker;
pub use self::feeds::Feeds;
pub use self::rules::{Effect, Hook, Rule, Rules};
use self::upstream::Upstream;
use super::api::Endpoint;
use super::net::http::{Network, Server};
use super::net::pki::Pki;
use super::recording::journal::Journal;
use super::recording::recorder::Recorder;
use crate::model::history::{Actor, Request};
use crate::model::version::Controller;

/// Sees each recorded request before the API server does. It answers with the body to pass on, or `None` to refuse.
pub type Guard = Box<dyn Fn(Request, Bytes) -> BoxFuture<'static, Result<Option<Bytes>>> + Send + Sync>;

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
    guard: OnceLock<Guard>,
    feeds: Arc<Feeds>,
    /// The requests that have not been answered, by their position in the history.
    open: Mutex<HashMap<usize, Open>>,
    /// The `User-Agent` of each controller that applies objects, as seen on its own port.
    agents: Mutex<HashMap<HeaderValue, Actor>>,
}

struct Open {
    request: Request,
    /// Cancelled when the fault that holds it is lifted.
    held: Option<CancellationToken>,
}

impl Proxy {
    pub(super) async fn start(target: &Endpoint, network: &Network, recorder: Arc<Recorder>) -> Result<Self> {
        let shared = Arc::new(Shared {
            upstream: Upstream::new(target)?,
            journal: recorder.journal.clone(),
            recorder,
            rules: Rules::default(),
            guard: OnceLock::new(),
            feeds: Arc::default(),
            open: Mutex::default(),
            agents: Mutex::default(),
        });
        let (pki, mut servers) = (Pki::for_servers_on(network)?, HashMap::new());
        // An owner's `kubeConfig` may be a copy of a command's, so pods have to reach the port for commands too.
        let people = [(Actor::Cli, Network::at(network.bind)), (Actor::Admin, Network::loopback())];
        for (actor, network) in Controller::ALL.map(|it| (it.into(), network.clone())).into_iter().chain(people) {
            let shared = shared.clone();
            let handle = move |request| exchange::handle(shared.clone(), actor, request);
            servers.insert(actor, Server::start(&network, Some(pki.acceptor()?), handle).await?);
        }
        Ok(Self { shared, servers, ca: pki.ca })
    }

    pub fn endpoint(&self, actor: Actor, token: &str) -> Endpoint {
        Endpoint { url: format!("https://{}", self.servers[&actor].address), ca: self.ca.clone(), token: token.into() }
    }

    pub fn rules(&self) -> &Rules {
        &self.shared.rules
    }

    /// Unlike a fault, a guard cannot be lifted or replaced.
    pub fn set_guard(&self, guard: Guard) -> Result<()> {
        self.shared.guard.set(guard).map_err(|_| anyhow::anyhow!("the proxy has a guard already"))
    }

    pub fn feeds(&self) -> &Arc<Feeds> {
        &self.shared.feeds
    }

    /// Does `work` while no request is open and none can arrive, so that it may change positions in the history.
    pub fn if_idle(&self, work: impl FnOnce()) -> Result<()> {
        let open = self.shared.open.lock();
        anyhow::ensure!(open.is_empty(), "a request is under way");
        work();
        Ok(())
    }

    /// The requests that have no answer yet: those that a fault holds, and the others. A watch that streams is neither.
    pub(super) fn held_and_moving_requests(&self) -> (Vec<Request>, Vec<Request>) {
        self.shared.open.lock().values().partition_map(|Open { request, held }| match held {
            Some(released) if !released.is_cancelled() => Either::Left(request.clone()),
            _ => Either::Right(request.clone()),
        })
    }
}
