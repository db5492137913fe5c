//! Each request to a host that a repository names. It follows redirects itself, so that it can check every step.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use backon::Retryable;
use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, LOCATION};
use reqwest::{Client, RequestBuilder, StatusCode, redirect};
use url::{Origin, Url};

use crate::rehearse::facts::settings::host;
use crate::tools::{PATIENCE, PAUSES, USER_AGENT, is_fault_of_the_way, is_loopback, tls};

/// For one download, however steadily its server sends.
pub const DEADLINE: Duration = Duration::from_mins(5);
const MAX_REDIRECTS: usize = 10;

/// Where the files of a host are fetched from.
#[derive(Clone)]
pub struct Mirror {
    host: String,
    url: Url,
}

pub struct Web {
    mirrors: Vec<Mirror>,
    /// By host. Each is looked up once, so it cannot pass a check with one address and then connect to another.
    peers: HashMap<String, Peer>,
}

#[derive(Clone)]
struct Peer {
    addresses: Vec<IpAddr>,
    client: Client,
}

/// A URL that has passed the checks.
#[derive(Clone)]
pub struct Step {
    /// At the mirror, if its host has one.
    pub url: Url,
    /// Whether it may lead on to a private address. A mirror stands for a public host.
    is_private: bool,
    peer: Peer,
}

/// The value of the header, and the only server that gets it.
pub struct Authorization {
    pub origin: Origin,
    pub value: String,
}

pub struct Reply {
    /// After all redirects.
    pub step: Step,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// What is asked for.
#[derive(Clone, Copy)]
pub struct Expected {
    pub media_types: &'static str,
    pub max_bytes: usize,
}

impl Web {
    pub fn new(mirrors: Vec<Mirror>) -> Self {
        Self { mirrors, peers: HashMap::new() }
    }

    /// `previous` is the server that has named the URL. Without one, the caller has checked its host.
    pub async fn step(&mut self, url: &Url, previous: Option<&Step>) -> Result<Step> {
        ensure!(["http", "https"].contains(&url.scheme()), "it leads to a {}: address", url.scheme());
        let mirrored = self.mirrored(url)?;
        let is_mirrored = mirrored.is_some();
        let url = mirrored.unwrap_or_else(|| url.clone());
        let peer = self.peer(&url).await?;
        let is_private = !is_mirrored && peer.addresses.iter().any(|address| !is_public(*address));
        match previous {
            Some(previous) if previous.url.origin() == url.origin() => {
                return Ok(Step { url, is_private: previous.is_private, peer });
            }
            Some(previous) if is_private && (!previous.is_private || peer.addresses.iter().any(is_link_local)) => {
                bail!("{} leads to {}, which is a private address", host_of(&previous.url), host_of(&url));
            }
            _ => {}
        }
        Ok(Step { url, is_private, peer })
    }

    pub async fn get(&mut self, mut step: Step, expected: Expected, login: Option<&Authorization>) -> Result<Reply> {
        for _ in 0..=MAX_REDIRECTS {
            let attempt = || {
                let mut request = step.peer.client.get(step.url.clone()).header(ACCEPT, expected.media_types);
                if let Some(login) = login.filter(|login| login.origin == step.url.origin()) {
                    request = request.header(AUTHORIZATION, &login.value);
                }
                send(request, &step, expected.max_bytes)
            };
            let may_pass = |error: &anyhow::Error| error.downcast_ref().is_some_and(is_fault_of_the_way);
            let reply = attempt.retry(PAUSES).sleep(tokio::time::sleep).when(may_pass).await;
            let reply = reply.map_err(|error| anyhow!("{}: {}", step.place(), cause_of(&error)))?;
            let Some(location) = reply.headers.get(LOCATION).filter(|_| reply.status.is_redirection()) else {
                return Ok(reply);
            };
            step = self.step(&step.url.join(location.to_str()?)?, Some(&step)).await?;
        }
        bail!("{} redirects more than {MAX_REDIRECTS} times", step.place())
    }

    pub fn has_mirror_for(&self, url: &Url) -> bool {
        self.mirror_for(url).is_some()
    }

    fn mirror_for(&self, url: &Url) -> Option<&Mirror> {
        self.mirrors.iter().rfind(|mirror| mirror.host == host_of(url))
    }

    fn mirrored(&self, url: &Url) -> Result<Option<Url>> {
        let Some(mirror) = self.mirror_for(url) else { return Ok(None) };
        let rest = &url[url::Position::BeforePath..];
        Ok(Some(format!("{}{rest}", mirror.url.as_str().trim_end_matches('/')).parse()?))
    }

    async fn peer(&mut self, url: &Url) -> Result<Peer> {
        let host = url.host_str().context("it leads to a URL without a host")?;
        if let Some(known) = self.peers.get(host) {
            return Ok(known.clone());
        }
        // Behind a proxy, a name may have no address here. It can then be reached only through that proxy.
        let found = tokio::net::lookup_host((host.trim_matches(['[', ']']), 0)).await;
        let sockets: Vec<SocketAddr> = found.into_iter().flatten().collect();
        tls::provider();
        let mut client = Client::builder().user_agent(USER_AGENT).redirect(redirect::Policy::none());
        client = client.connect_timeout(PATIENCE).read_timeout(PATIENCE).timeout(DEADLINE);
        if is_loopback(url) {
            client = client.no_proxy();
        }
        let client = client.resolve_to_addrs(host, &sockets).build()?;
        let peer = Peer { addresses: sockets.iter().map(|socket| socket.ip().to_canonical()).collect(), client };
        self.peers.insert(host.into(), peer.clone());
        Ok(peer)
    }
}

impl Step {
    /// Without a login or a query, since those may be secret.
    pub fn place(&self) -> String {
        format!("{}{}", host_of(&self.url), self.url.path())
    }

    pub fn addresses(&self) -> &[IpAddr] {
        &self.peer.addresses
    }
}

impl FromStr for Mirror {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const USAGE: &str = "write HOST=URL, such as ghcr.io=https://mirror.example.com/ghcr";
        let (name, url) = text.split_once('=').context(USAGE)?;
        let url = Url::parse(url).ok().filter(|url| ["http", "https"].contains(&url.scheme())).context(USAGE)?;
        ensure!(url.authority() == host_of(&url), "a mirror's URL cannot hold a login; pass --registry-config");
        Ok(Self { host: host(name)?, url })
    }
}

async fn send(request: RequestBuilder, step: &Step, max_bytes: usize) -> Result<Reply> {
    let mut response = request.send().await.context(Unreachable { has_address: !step.addresses().is_empty() })?;
    if response.status().is_server_error() {
        response = response.error_for_status()?;
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        ensure!(body.len() <= max_bytes, "it is past the limit of {} MiB", max_bytes >> 20);
    }
    Ok(Reply { step: step.clone(), status: response.status(), headers: response.headers().clone(), body: body.into() })
}

#[derive(Debug, thiserror::Error)]
#[error("no answer")]
struct Unreachable {
    has_address: bool,
}

/// The client's own message has the whole URL.
fn cause_of(error: &anyhow::Error) -> String {
    if let Some(status) = error.downcast_ref().and_then(reqwest::Error::status) {
        format!("the server answers {status}")
    } else if let Some(Unreachable { has_address: false }) = error.downcast_ref() {
        "its host has no address".into()
    } else {
        error.root_cause().to_string()
    }
}

fn host_of(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

fn is_public(address: IpAddr) -> bool {
    let is_internal = match address {
        IpAddr::V4(address) => {
            let [first, second, ..] = address.octets();
            let is_shared_by_a_carrier = first == 100 && (64..128).contains(&second);
            address.is_private() || is_shared_by_a_carrier || first == 0 || first >= 224
        }
        // All public addresses are in 2000::/3.
        IpAddr::V6(address) => address.segments()[0] >> 13 != 1,
    };
    !is_internal && !address.is_loopback() && !is_link_local(&address)
}

/// A cloud's metadata service has such an address.
fn is_link_local(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// A step only checks an address, and sends nothing to it.
    async fn may_lead(from: &str, to: &str) -> bool {
        let mut web = Web::new(Vec::new());
        let first = web.step(&format!("https://{from}").parse().unwrap(), None).await.unwrap();
        web.step(&format!("https://{to}").parse().unwrap(), Some(&first)).await.is_ok()
    }

    #[rstest]
    #[tokio::test]
    async fn a_public_host_leads_to_no_private_address(
        #[values("127.0.0.1", "0x7f.1", "0.0.0.0", "10.0.0.1", "100.64.0.1", "169.254.0.1", "[::1]", "[fd00::1]")]
        address: &str,
    ) {
        assert!(!may_lead("192.0.2.1", address).await);
    }

    #[rstest]
    #[case("192.0.2.1", "[::ffff:10.0.0.1]", false)]
    #[case("192.0.2.1", "localhost", false)]
    #[case("192.0.2.1", "[2001:db8::1]", true)]
    #[case("10.0.0.1", "10.0.0.2", true)]
    #[case("10.0.0.1", "169.254.0.1", false)]
    #[tokio::test]
    async fn other_steps_are_judged_by_their_addresses(#[case] from: &str, #[case] to: &str, #[case] expected: bool) {
        assert_eq!(may_lead(from, to).await, expected);
    }

    #[tokio::test]
    async fn a_refusal_does_not_show_the_login_in_a_url() {
        let mut web = Web::new(Vec::new());
        let first = web.step(&"https://reader:open-sesame@192.0.2.1".parse().unwrap(), None).await.unwrap();
        let refusal = web.step(&"https://10.0.0.1".parse().unwrap(), Some(&first)).await.err().unwrap();
        assert_eq!(refusal.to_string(), "192.0.2.1 leads to 10.0.0.1, which is a private address");
    }
}
