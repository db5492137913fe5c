//! Charts from a Helm repository over HTTP.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;
use url::Url;

use super::cache::{Cache, Packed};
use super::visit::Visit;
use super::web::{Expected, Step};
use crate::model::text::{decode_lossy, sha256};
use crate::model::version::Constraint;
use crate::model::yaml;

/// These are source-controller's own limits.
const INDEX: Expected = Expected { media_types: "*/*", max_bytes: 50 << 20 };
pub const CHART: Expected = Expected { media_types: "*/*", max_bytes: 10 << 20 };

pub struct Index {
    entries: HashMap<String, Option<Vec<Option<Entry>>>>,
    /// With a slash at its end.
    repository: Url,
    /// The server that sent it, which decides where its addresses may lead.
    from: Step,
}

#[derive(Deserialize)]
struct Listing {
    /// Flux refuses an index without it.
    #[serde(rename = "apiVersion")]
    _api_version: String,
    entries: HashMap<String, Option<Vec<Option<Entry>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    /// Flux passes over an entry without it.
    name: Option<String>,
    version: Option<String>,
    created: Option<String>,
    digest: Option<String>,
    urls: Option<Vec<String>>,
}

/// Where an index says that a chart is.
pub struct Listed {
    pub version: String,
    pub url: Url,
    digest: Option<String>,
    pub named_by: Step,
}

impl Index {
    pub async fn fetch(visit: &mut Visit<'_>, location: &Url) -> Result<Self> {
        let mut repository = location.clone();
        repository.set_path(&format!("{}/", location.path().trim_end_matches('/')));
        let reply = visit.get(&resolve("index.yaml", &repository)?, INDEX).await?;
        let listing: Listing = yaml::parse_large(&decode_lossy(&reply.body))
            .with_context(|| format!("{} is no index of charts", reply.step.place()))?;
        Ok(Self { entries: listing.entries, repository, from: reply.step })
    }

    /// A version that is listed as it is written wins over all that it would allow as a range.
    pub fn find(&self, name: &str, wanted: &str) -> Result<Listed> {
        let entries = self.entries.get(name).context("the repository has no such chart")?;
        let entries = entries.iter().flatten().flatten().filter(|entry| entry.name.is_some());
        let entries = entries.sorted_by_key(|entry| &entry.created).collect_vec();
        let version_of = |entry: &&Entry| entry.version.clone().unwrap_or_default();
        let entry = match entries.iter().copied().rfind(|entry| version_of(entry) == wanted) {
            Some(exact) => Some(exact),
            None => wanted.parse::<Constraint>()?.newest(entries, version_of),
        };
        let entry = entry.with_context(|| format!("the repository has no version {wanted} of it"))?;
        let url = entry.urls.iter().flatten().next().context("the index gives no address for it")?;
        Ok(Listed {
            version: version_of(&entry),
            url: resolve(url, &self.repository)?,
            digest: entry.digest.as_deref().map(|digest| digest.trim_start_matches("sha256:").to_lowercase()),
            named_by: self.from.clone(),
        })
    }
}

impl Listed {
    pub async fn fetch(self, visit: &mut Visit<'_>, cache: &Cache) -> Result<Packed> {
        let listed = self.digest.filter(|digest| !digest.is_empty());
        let bytes = match listed.as_deref().and_then(|digest| cache.blob(digest)) {
            Some(cached) => cached,
            None => visit.follow(&self.url, &self.named_by, CHART).await?.body,
        };
        let digest = sha256(&bytes);
        ensure!(
            listed.is_none_or(|listed| listed == digest),
            "its archive does not have the digest that the index gives"
        );
        Ok(Packed { version: self.version, digest: format!("sha256:{digest}"), bytes })
    }
}

/// A relative address keeps the query of its repository, which may be a signature.
fn resolve(address: &str, repository: &Url) -> Result<Url> {
    if let Ok(absolute) = Url::parse(address) {
        return Ok(absolute);
    }
    let mut url = repository.join(address).context("the index gives an address that is no URL")?;
    if url.origin() == repository.origin() && repository.query().is_some() {
        url.set_query(repository.query());
    }
    Ok(url)
}
