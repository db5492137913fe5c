//! Downloads the projects' official release files, and checks them against the published checksums.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Client, Response, StatusCode, Url};
use ring::digest::{Context, SHA256};
use tokio::io::AsyncWriteExt;

use super::cache::Staging;
use super::error::{Error, IoContext, Result};
use super::retry::with_retries;
use super::{archive, blocking, local};

/// How long a server may stay silent.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// How long the host of a release may take to show that it is there.
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);
pub const USER_AGENT: &str = concat!("fluxquake/", env!("CARGO_PKG_VERSION"));

pub struct ReleaseFile {
    /// The host and path, without a scheme.
    pub folder: String,
    pub name: String,
    /// The file in the same folder that has its SHA-256.
    pub checksums: String,
}

impl ReleaseFile {
    pub fn host(&self) -> String {
        self.folder.split('/').next().unwrap_or_default().into()
    }
}

pub struct Downloads {
    client: Client,
    prefix: String,
}

impl Downloads {
    pub fn new(mirror: Option<&Url>) -> Result<Self> {
        crate::tools::tls::provider();
        let prefix = prefix(mirror);
        let client = Client::builder().user_agent(USER_AGENT).connect_timeout(PATIENCE).read_timeout(PATIENCE);
        let client = if mirror.is_some_and(is_loopback) { client.no_proxy() } else { client.https_only(true) };
        Ok(Self { client: client.build().map_err(|error| failed("release files", error))?, prefix })
    }

    /// Any answer counts, also a refusal or a redirect to a place that cannot be reached.
    pub async fn reach(&self, host: &str) -> Result<(), String> {
        let url = format!("{}{host}/", self.prefix);
        match self.client.head(&url).timeout(TIME_TO_ANSWER).send().await {
            Err(error) if error.url().is_none_or(|failed| failed.as_str() == url) => {
                Err(format!("{url} cannot be reached ({})", anyhow::Error::from(error).root_cause()))
            }
            _ => Ok(()),
        }
    }

    /// Adds `program` to the entry, from a file that is the program or an archive with it.
    pub async fn program(&self, file: &ReleaseFile, program: &'static str, staging: &Staging) -> Result<()> {
        let downloaded = self.file(file, staging).await?;
        let destination = staging.contents().join(program);
        if file.name.ends_with(".tar.gz") {
            let destination = destination.clone();
            if !blocking(move || archive::extract(&downloaded, program, &destination).at(&downloaded)).await? {
                return Err(Error::unusable(&file.name, format!("holds no program named {program}")));
            }
        } else {
            std::fs::rename(&downloaded, &destination).at(&destination)?;
        }
        local::make_executable(&destination)
    }

    /// Saves a verified copy of `file` in the scratch folder.
    pub async fn file(&self, file: &ReleaseFile, staging: &Staging) -> Result<PathBuf> {
        with_retries(&staging.progress, || self.try_file(file, staging)).await
    }

    async fn try_file(&self, file: &ReleaseFile, staging: &Staging) -> Result<PathBuf> {
        staging.progress.step(&format!("downloading {}", file.name));
        let [checksums, url] =
            [&file.checksums, &file.name].map(|name| format!("{}{}/{name}", self.prefix, file.folder));
        let listing = self.get(&checksums, staging).await?.text().await.map_err(|error| failed(&checksums, error))?;
        let listed = checksum(&listing, &file.name);
        // A file that is missing as well as unlisted is a platform that the release lacks, so ask for it first.
        let mut response = self.get(&url, staging).await?;
        let expected =
            listed.ok_or_else(|| Error::unusable(&checksums, format!("has no checksum for {}", file.name)))?;

        let path = staging.scratch().join(&file.name);
        let mut output = tokio::fs::File::create(&path).await.at(&path)?;
        let mut digest = Context::new(&SHA256);
        while let Some(chunk) = response.chunk().await.map_err(|error| failed(&url, error))? {
            digest.update(&chunk);
            output.write_all(&chunk).await.at(&path)?;
        }
        output.flush().await.at(&path)?;
        let actual = hex::encode(digest.finish());
        if actual == expected { Ok(path) } else { Err(Error::Checksum { url, expected, actual }) }
    }

    async fn get(&self, url: &str, staging: &Staging) -> Result<Response> {
        let response = self.client.get(url).send().await.map_err(|error| failed(url, error))?;
        if matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::GONE) {
            let why = format!(
                "there is no {url}.\nChoose a version from the project's releases, or give a program by its path."
            );
            return Err(Error::Unavailable { what: staging.key.to_string(), why });
        }
        response.error_for_status().map_err(|error| failed(url, error))
    }
}

/// What goes before a release's host.
pub fn prefix(mirror: Option<&Url>) -> String {
    mirror.map_or("https://".into(), |url| format!("{}/", url.as_str().trim_end_matches('/')))
}

fn failed(url: &str, error: reqwest::Error) -> Error {
    Error::Download { url: url.into(), source: error.without_url().into() }
}

/// Reads the output of `sha256sum`, or a file that holds one bare checksum.
fn checksum(listing: &str, name: &str) -> Option<String> {
    let found = listing.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [sum] if sum == listing.trim() => Some(sum),
        [sum, file] if file.trim_start_matches(['*', '.', '/']) == name => Some(sum),
        _ => None,
    });
    found.filter(|sum| sum.len() == 64 && sum.bytes().all(|digit| digit.is_ascii_hexdigit())).map(str::to_lowercase)
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("SUM", true)]
    #[case("0000  flux.sbom\nSUM  flux\n", true)]
    #[case("SUM *flux\r\n", true)]
    #[case("SUM  ./flux\n", true)]
    #[case("SUM  not-flux\n", false)]
    #[case("SUM\nSUM  other\n", false)]
    #[case("<html>", false)]
    fn finds_the_checksum_of_the_right_file(#[case] listing: &str, #[case] found: bool) {
        let sum = crate::model::text::sha256("flux");
        assert_eq!(checksum(&listing.replace("SUM", &sum), "flux"), found.then_some(sum));
    }
}
