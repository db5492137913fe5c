//! Serves the lab's repositories over smart HTTP, read-only, through `git http-backend`.

use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http::request::Parts;
use http::{Method, StatusCode};
use http_body_util::BodyExt;

use super::{FIRST, folder};
use crate::lab::Activity;
use crate::lab::net::http::{Network, Request, Response, Server, cut, full, reply};
use crate::lab::recording::journal::Journal;
use crate::lab::sources::switch::Switch;
use crate::lab::workspace::command::{self, stdout};
use crate::model::text::tail;
use crate::tools::process::Tethered;

/// What the server does in place of serving the scenario's repositories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    CutPacks,
    Answer500,
    /// It serves another repository, which is empty or has one commit on another branch.
    Decoy {
        has_commit: bool,
    },
}

impl Breakdown {
    /// The repository that is served in place of the scenario's.
    fn decoy(self) -> Option<&'static str> {
        match self {
            Self::CutPacks | Self::Answer500 => None,
            Self::Decoy { has_commit: false } => Some("empty-repo"),
            Self::Decoy { has_commit: true } => Some("other-repo"),
        }
    }

    pub(super) async fn prepare(self, lab: &Path) -> Result<()> {
        let Some(decoy) = self.decoy() else { return Ok(()) };
        stdout(command::git(lab).args(["init", "--quiet", "--template=", "--initial-branch=elsewhere", decoy])).await?;
        if self == (Self::Decoy { has_commit: true }) {
            let mut git = command::git(lab);
            git.args(["-C", decoy, "-c", "user.name=fluxquake", "-c", "user.email=fluxquake@example.invalid"]);
            stdout(git.args(["commit", "--allow-empty", "--message=Elsewhere"])).await?;
        }
        Ok(())
    }
}

pub async fn start(
    lab: &Path,
    network: &Network,
    breakdowns: Switch<Breakdown>,
    journal: Journal,
    activity: Activity,
) -> Result<Server> {
    let lab = lab.to_owned();
    let serve = move |request| handle(lab.clone(), breakdowns.current(), journal.clone(), activity.clone(), request);
    Server::start(network, None, serve).await
}

async fn handle(
    lab: PathBuf,
    breakdown: Option<(String, Breakdown)>,
    journal: Journal,
    activity: Activity,
    request: Request,
) -> Result<Response> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let breakdown = breakdown.filter(|(_, breakdown)| *breakdown != Breakdown::CutPacks || head.method == Method::POST);
    let breakdown = breakdown.inspect(|(fault, _)| journal.fire(fault)).map(|(_, breakdown)| breakdown);
    let (repository, rest) = head.uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
    let path = format!("/{}/{rest}", breakdown.and_then(Breakdown::decoy).unwrap_or(repository));
    if breakdown == Some(Breakdown::Answer500) {
        return Ok(reply(StatusCode::INTERNAL_SERVER_ERROR, "the git server is out of order"));
    }
    // Flux would take our own failure for an outage and prune nothing, and the run would pass untested.
    let raise = |error: &anyhow::Error| activity.raise(format!("the git server broke: {error:#}"));
    let response = backend(&lab, &path, &head, &body).await.inspect_err(raise)?;
    Ok(response.map(if breakdown == Some(Breakdown::CutPacks) { cut } else { full }))
}

async fn backend(lab: &Path, path: &str, head: &Parts, body: &[u8]) -> Result<http::Response<Bytes>> {
    let mut command = command::git(lab);
    // A pinned commit need not be the tip of a branch.
    command.args(["-c", "uploadpack.allowAnySHA1InWant=true", "http-backend"]);
    command.env("GIT_PROJECT_ROOT", lab).env("GIT_HTTP_EXPORT_ALL", "1");
    command.env("REQUEST_METHOD", head.method.as_str()).env("CONTENT_LENGTH", body.len().to_string());
    command.env("PATH_INFO", path).env("QUERY_STRING", head.uri.query().unwrap_or_default());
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
    let Output { status, stdout, stderr } = Tethered::filter(&mut command, body).await?;
    let complaint = String::from_utf8_lossy(&stderr);
    // It also fails, and rightly, when it is asked for a commit that does not exist.
    ensure!(status.success() || complaint.contains("not our ref"), "git ended with {status}: {}", tail(&complaint, 3));
    let response = read_cgi(stdout.into())?;
    let is_ours = path == format!("/{}/info/refs", folder(FIRST));
    ensure!(response.status().is_success() || !is_ours, "its repository is gone");
    Ok(response)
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
