//! Serves the lab's repository over smart HTTP, read-only, through `git http-backend`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytes::Bytes;
use http::request::Parts;
use http_body_util::BodyExt;

use crate::lab::command::isolated;
use crate::lab::http::{LOOPBACK, Request, Response, Server, full};
use crate::process::Tethered;

pub async fn start(lab: &Path) -> Result<Server> {
    let lab = lab.to_owned();
    Server::start(LOOPBACK, None, move |request| handle(lab.clone(), request)).await
}

async fn handle(lab: PathBuf, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    let response = backend(&lab, &head, &body.collect().await?.to_bytes()).await?;
    Ok(response.map(full))
}

async fn backend(lab: &Path, head: &Parts, body: &[u8]) -> Result<http::Response<Bytes>> {
    let mut command = isolated(lab, "git");
    // A pinned commit need not be the tip of a branch.
    command.args(["-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"]);
    command.env("GIT_PROJECT_ROOT", lab).env("GIT_HTTP_EXPORT_ALL", "1");
    command.env("REQUEST_METHOD", head.method.as_str()).env("CONTENT_LENGTH", body.len().to_string());
    command.env("PATH_INFO", head.uri.path()).env("QUERY_STRING", head.uri.query().unwrap_or_default());
    let variables = [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ];
    for (header, variable) in variables {
        if let Some(value) = head.headers.get(header) {
            command.env(variable, value.to_str()?);
        }
    }
    read_cgi(Tethered::filter(&mut command, body).await?.stdout.into())
}

fn read_cgi(output: Bytes) -> Result<http::Response<Bytes>> {
    let end = output.windows(4).position(|four| four == b"\r\n\r\n").context("git http-backend gave no headers")?;
    let mut response = http::Response::builder();
    for (name, value) in str::from_utf8(&output[..end])?.lines().filter_map(|line| line.split_once(": ")) {
        response = match name {
            "Status" => response.status(value.split(' ').next().unwrap_or(value)),
            _ => response.header(name, value),
        };
    }
    Ok(response.body(output.slice(end + 4..))?)
}
