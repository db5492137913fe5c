//! The credentials of `--registry-config`. No other file is read for any, and no helper is run.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use url::Url;

use crate::model::text::decode_lossy;

pub const DOCKER_HUB: &str = "registry-1.docker.io";
pub const OTHER_NAMES_OF_DOCKER_HUB: [&str; 2] = ["docker.io", "index.docker.io"];

/// By host, the value of the header that logs in there.
#[derive(Default)]
pub struct Logins(BTreeMap<String, String>);

#[derive(Deserialize)]
struct Config {
    auths: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    auth: String,
    username: String,
    password: String,
}

impl Logins {
    pub fn read(path: &Path) -> Result<Self> {
        let content = std::fs::read(path).map_err(anyhow::Error::from);
        content
            .and_then(|bytes| Self::parse(&decode_lossy(&bytes)))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn parse(text: &str) -> Result<Self> {
        // The parser's own message may quote a password.
        let config: Config = serde_json::from_str(text)
            .map_err(|error| anyhow!("it is not JSON with `auths`, as Docker writes it (line {})", error.line()))?;
        let mut logins = Self::default();
        for (address, Entry { auth, username, password }) in config.auths {
            let host = address.rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or_default();
            let host = if OTHER_NAMES_OF_DOCKER_HUB.contains(&host) { DOCKER_HUB } else { host };
            if !auth.is_empty() {
                ensure!(BASE64.decode(&auth).is_ok(), "the `auth` for {host} is not base64");
                logins.0.insert(host.to_lowercase(), format!("Basic {auth}"));
            } else if !password.is_empty() {
                logins.0.insert(host.to_lowercase(), format!("Basic {}", BASE64.encode(username + ":" + &password)));
            }
        }
        ensure!(!logins.0.is_empty(), "it has no password; one that a credential helper keeps is not used");
        Ok(logins)
    }

    pub fn at(&self, url: &Url) -> Option<&str> {
        self.0.get(url.authority()).map(String::as_str)
    }
}
