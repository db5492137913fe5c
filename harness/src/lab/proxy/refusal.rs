//! Finds out whether a dry run was refused for the manifest itself, or for how it differs from the live object.
//!
//! The API server has no code for "immutable", and a CRD can say it in any words. So it is asked to create the
//! same manifest, as a dry run by the same user.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};

use super::upstream::Upstream;

/// `head` and `manifest` are those of the refused request. `None` if the API server does not say.
pub async fn is_valid_as_new(upstream: &Upstream, mut head: Parts, manifest: Bytes) -> Option<bool> {
    let (collection, _name) = head.uri.path().rsplit_once('/')?;
    head.uri = format!("{collection}?dryRun=All").parse().ok()?;
    head.method = Method::POST;
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    match upstream.send(head, manifest).await.ok()?.status() {
        // That the name is taken is only noticed after validation and admission.
        StatusCode::CREATED | StatusCode::CONFLICT => Some(true),
        status => status.is_client_error().then_some(false),
    }
}
