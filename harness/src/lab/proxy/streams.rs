//! Passes on what kubectl streams to and from a pod: `exec`, `cp`, `attach`, `port-forward` and `logs -f`.
//!
//! None of that changes an object, so it is neither recorded nor disturbed.

use anyhow::Result;
use http::StatusCode;
use http::header::UPGRADE;
use http_body_util::BodyExt;
use hyper_util::rt::TokioIo;

use super::route::is_switched_on;
use super::upstream::Upstream;
use crate::lab::net::http::{Request, Response};

pub fn is_one(request: &Request) -> bool {
    let follows = is_switched_on(request.uri(), "follow");
    request.headers().contains_key(UPGRADE) || (follows && request.uri().path().ends_with("/log"))
}

pub async fn pass(upstream: &Upstream, mut request: Request) -> Result<Response> {
    let client = hyper::upgrade::on(&mut request);
    let (head, body) = request.into_parts();
    let mut response = upstream.send(head, body.collect().await?.to_bytes()).await?;
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let server = hyper::upgrade::on(&mut response);
        // It ends when either side does, and the client reports a broken stream itself.
        tokio::spawn(async move {
            let (client, server) = tokio::try_join!(client, server)?;
            anyhow::Ok(tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?)
        });
    }
    Ok(response.map(|body| body.map_err(Into::into).boxed_unsync()))
}
