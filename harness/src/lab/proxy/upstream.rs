//! The proxy's connection to the API server.

use anyhow::Result;
use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONNECTION, CONTENT_LENGTH, HOST, UPGRADE};
use http::request::Parts;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

use crate::lab::api::Endpoint;

pub struct Upstream {
    url: String,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

impl Upstream {
    /// Takes only the address and the authority from `target`, never its token.
    pub fn new(target: &Endpoint) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(target.ca_der()?)?;
        let builder = rustls::ClientConfig::builder_with_provider(crate::tools::tls::provider());
        let tls = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        // HTTP/1, so that a stalled watch backs up its own connection and no other request's.
        let connector =
            HttpsConnectorBuilder::new().with_tls_config(tls).https_only().enable_http1().wrap_connector(tcp);
        Ok(Self { url: target.url.clone(), client: Client::builder(TokioExecutor::new()).build(connector) })
    }

    pub async fn send(&self, mut head: Parts, body: Bytes) -> Result<http::Response<Incoming>> {
        head.uri = format!("{}{}", self.url, head.uri.path_and_query().map_or("/", |path| path.as_str())).parse()?;
        head.version = http::Version::HTTP_11;
        // Without `Accept-Encoding` the replies stay readable.
        let connection = (!head.headers.contains_key(UPGRADE)).then_some(CONNECTION);
        for header in [ACCEPT_ENCODING, CONTENT_LENGTH, HOST].into_iter().chain(connection) {
            head.headers.remove(header);
        }
        let mut response = self.client.request(http::Request::from_parts(head, Full::new(body))).await?;
        response.headers_mut().remove(http::header::TRANSFER_ENCODING);
        Ok(response)
    }
}
