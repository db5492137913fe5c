//! The plumbing that the lab's own servers and clients share.

use std::net::{IpAddr, Ipv4Addr};

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::{StreamExt, stream};
use http::StatusCode;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

pub const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

pub type Request = http::Request<Incoming>;
pub type Response = http::Response<Body>;
pub type Body = UnsyncBoxBody<Bytes, anyhow::Error>;

/// Where a server listens, and what its clients call that place.
#[derive(Clone)]
pub struct Network {
    pub bind: IpAddr,
    pub host: String,
}

impl Network {
    pub fn at(bind: IpAddr) -> Self {
        Self { bind, host: bind.to_string() }
    }

    pub fn loopback() -> Self {
        Self::at(LOOPBACK)
    }
}

/// Stops, with all its connections, when dropped.
pub struct Server {
    /// `host:port`, for its clients.
    pub address: String,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    /// Serves on a free port. When `handle` fails, the client gets no reply at all.
    pub async fn start<H, F>(network: &Network, tls: Option<TlsAcceptor>, handle: H) -> Result<Self>
    where
        H: Fn(Request) -> F + Clone + Send + 'static,
        F: Future<Output = Result<Response>> + Send + 'static,
    {
        let Network { bind, host } = network;
        let listener = TcpListener::bind((*bind, 0)).await.with_context(|| format!("cannot listen on {bind}"))?;
        let address = format!("{host}:{}", listener.local_addr()?.port());
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    accepted = listener.accept() => if let Ok((stream, _)) = accepted {
                        connections.spawn(serve(stream, tls.clone(), handle.clone()));
                    },
                    // A broken connection is the client's to report.
                    Some(_) = connections.join_next() => {}
                }
            }
        });
        Ok(Self { address, _task: AbortOnDropHandle::new(task) })
    }
}

async fn serve<H, F>(stream: TcpStream, tls: Option<TlsAcceptor>, handle: H) -> Result<()>
where
    H: Fn(Request) -> F + Send + 'static,
    F: Future<Output = Result<Response>> + Send + 'static,
{
    stream.set_nodelay(true)?;
    let builder = auto::Builder::new(TokioExecutor::new());
    let service = hyper::service::service_fn(handle);
    let served = match tls {
        Some(tls) => builder.serve_connection_with_upgrades(TokioIo::new(tls.accept(stream).await?), service).await,
        None => builder.serve_connection_with_upgrades(TokioIo::new(stream), service).await,
    };
    served.map_err(anyhow::Error::from_boxed)
}

pub fn full(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// The first half of `bytes`, and then a broken connection.
pub fn cut(bytes: Bytes) -> Body {
    let half = stream::iter([Ok(Frame::data(bytes.slice(..bytes.len() / 2)))]);
    let broken = stream::once(async {
        // The server flushes when the body makes it wait.
        tokio::task::yield_now().await;
        anyhow::bail!("the transfer is cut")
    });
    StreamBody::new(half.chain(broken)).boxed_unsync()
}

pub fn reply(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(full(body));
    *response.status_mut() = status;
    response
}

pub fn reply_json(status: StatusCode, body: &serde_json::Value) -> Response {
    let mut response = reply(status, body.to_string());
    response.headers_mut().insert(http::header::CONTENT_TYPE, http::HeaderValue::from_static("application/json"));
    response
}

/// A client for plain HTTP within the lab. It ignores the user's proxy settings.
#[derive(Clone)]
pub struct PlainClient(Client<HttpConnector, Full<Bytes>>);

impl Default for PlainClient {
    fn default() -> Self {
        // A kept connection would outlive a controller that is restarted on the same port.
        Self(Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build_http())
    }
}

impl PlainClient {
    pub async fn get(&self, url: &str) -> Result<(StatusCode, Bytes)> {
        let response = self.send(http::Request::get(url).body(())?).await?;
        Ok((response.status(), response.into_body()))
    }

    pub async fn send(&self, request: http::Request<()>) -> Result<http::Response<Bytes>> {
        let (head, body) = self.0.request(request.map(|()| Full::default())).await?.into_parts();
        Ok(http::Response::from_parts(head, body.collect().await?.to_bytes()))
    }
}
