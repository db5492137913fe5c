//! Takes a program out of a container image, without a container runtime.

mod entrypoint;

use std::fmt;

use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use reqwest::Url;
use semver::Version;

use self::entrypoint::{Config, Search};
use super::cache::Staging;
use super::download::{PATIENCE, USER_AGENT, is_loopback};
use super::error::{Error, IoContext, Result};
use super::retry::with_retries;
use super::{blocking, local, package};
use crate::model::complaint::about_json;
use crate::model::version::Controller;

/// The user's registry logins are never read. Anonymous pulls still get a token where one is needed.
const ANONYMOUS: &RegistryAuth = &RegistryAuth::Anonymous;

/// It has the images of Flux's releases.
pub const REGISTRY: &str = "ghcr.io";

pub struct Image(Reference);

impl Image {
    pub fn parse(reference: &str) -> Result<Self> {
        let invalid = |error| Error::unusable(format!("`{reference}`"), format!("does not name an image: {error}"));
        reference.parse().map(Self).map_err(invalid)
    }

    /// The image that Flux publishes, which is the only official build of a controller.
    pub fn released(controller: Controller, version: &Version, mirror: Option<&Url>) -> Result<Self> {
        let mirror = mirror.map(|url| format!("{}{}/", url.authority(), url.path().trim_end_matches('/')));
        Self::parse(&format!("{}{REGISTRY}/fluxcd/{controller}:v{version}", mirror.unwrap_or_default()))
    }

    /// The same image, named by the digest that its tag has now.
    pub async fn pinned(self) -> Result<Self> {
        if self.0.digest().is_some() {
            return Ok(self);
        }
        let digest = self.client()?.fetch_manifest_digest(&self.0, ANONYMOUS).await;
        Ok(Self(self.0.clone_with_digest(digest.map_err(|error| self.failed(error))?)))
    }

    /// Adds the image's entrypoint to the entry as `program`. The client checks every digest on the way.
    pub async fn extract(&self, program: &str, staging: &Staging) -> Result<()> {
        staging.progress.step("pulling the image");
        let client = self.client()?;
        let pull = || async { client.pull_manifest_and_config(&self.0, ANONYMOUS).await.map_err(|it| self.failed(it)) };
        let (manifest, _, config) = with_retries(&staging.progress, pull).await?;
        let config: Config = serde_json::from_str(&config).map_err(|error| {
            Error::unusable(self, format!("has an unreadable configuration: {}", about_json(&error)))
        })?;
        let (built_for, needed) = (config.platform(), package::platform('/'));
        if built_for != needed {
            return Err(Error::unusable(self, format!("is built for {built_for}, and this machine is {needed}")));
        }

        let mut search = Search::new(config.entrypoint_paths(program), staging.scratch());
        for layer in &manifest.layers {
            if layer.media_type.ends_with("zstd") {
                return Err(Error::unusable(self, "has zstd layers; only gzip and plain ones can be read"));
            }
            let path = staging.scratch().join("layer");
            let pull = || async {
                let file = tokio::fs::File::create(&path).await.at(&path)?;
                client.pull_blob(&self.0, layer, file).await.map_err(|error| self.failed(error))
            };
            with_retries(&staging.progress, pull).await?;
            search = blocking(move || search.apply(&path).at(&path).map(|()| search)).await?;
        }
        let found = search.finish().map_err(|problem| Error::unusable(self, problem))?;
        let destination = staging.contents().join(program);
        std::fs::rename(found, &destination).at(&destination)?;
        local::make_executable(&destination)
    }

    fn client(&self) -> Result<Client> {
        crate::tools::tls::provider();
        let config = ClientConfig {
            connect_timeout: Some(PATIENCE),
            read_timeout: Some(PATIENCE),
            user_agent: USER_AGENT,
            ..if self.is_on_loopback() { loopback_registry() } else { ClientConfig::default() }
        };
        Client::try_from(config).map_err(|error| self.failed(error))
    }

    fn is_on_loopback(&self) -> bool {
        Url::parse(&format!("http://{}", self.0.resolve_registry())).is_ok_and(|url| is_loopback(&url))
    }

    fn failed(&self, error: OciDistributionError) -> Error {
        use OciErrorCode::{Denied, ManifestUnknown, NameUnknown, NotFound, Unauthorized};
        const MISSING: &str = "the registry has no such image";
        const PRIVATE: &str = "the registry does not give it out without a login, or has no such image";
        let why = match &error {
            OciDistributionError::RegistryError { envelope, .. } => match envelope.errors.first().map(|e| &e.code) {
                Some(ManifestUnknown | NameUnknown | NotFound) => Some(MISSING),
                Some(Denied | Unauthorized) => Some(PRIVATE),
                _ => None,
            },
            OciDistributionError::ServerError { code: 404, .. } => Some(MISSING),
            OciDistributionError::UnauthorizedError { .. } => Some(PRIVATE),
            OciDistributionError::ImageManifestNotFoundError(_) => Some("it has no build for this machine"),
            _ => None,
        };
        match why {
            Some(why) => Error::Unavailable { what: self.to_string(), why: why.into() },
            None => Error::Download { url: self.to_string(), source: error.into() },
        }
    }
}

/// Plain HTTP, and never through the user's proxy.
pub fn loopback_registry() -> ClientConfig {
    // The client has no switch for that. A proxy of its own that serves no host replaces the user's.
    let (http_proxy, no_proxy) = (Some("http://proxy.invalid".into()), Some("*,127.0.0.0/8,::1".into()));
    ClientConfig { protocol: ClientProtocol::Http, http_proxy, no_proxy, ..ClientConfig::default() }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("localhost:5000/kc:dev", true)]
    #[case("127.0.0.1:5000/kc:dev", true)]
    #[case("localhost.example/kc:dev", false)]
    #[case("192.0.2.1:5000/kc:dev", false)]
    #[case("fluxcd/kc:dev", false)]
    fn plain_http_is_for_loopback(#[case] reference: &str, #[case] expected: bool) {
        assert_eq!(Image::parse(reference).unwrap().is_on_loopback(), expected);
    }
}
