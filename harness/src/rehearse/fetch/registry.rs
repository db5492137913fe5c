//! Artifacts and charts from an OCI registry. The installer's client follows any redirect, so only its types are used.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use oci_client::manifest::OciImageManifest;
use regex::Regex;
use reqwest::header::LINK;
use serde::Deserialize;
use url::Url;

use super::cache::{Cache, Packed};
use super::index;
use super::visit::Visit;
use super::web::{Expected, Reply};
use crate::model::text::sha256;
use crate::model::version::{Constraint, parse_release};
use crate::rehearse::plan::remote::Pick;

const MANIFEST: Expected = Expected {
    media_types: "application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json",
    max_bytes: 4 << 20,
};
const TAGS: Expected = Expected { media_types: "application/json", max_bytes: 4 << 20 };
const LAYER: Expected = Expected { media_types: "*/*", max_bytes: 64 << 20 };
const MAX_PAGES: usize = 200;
const CHART_TYPE: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const CHART_CONFIG_TYPE: &str = "application/vnd.cncf.helm.config.v1+json";
const EARLIER_CHART_TYPE: &str = "application/tar+gzip";

/// One repository of a registry.
pub struct Repository<'v, 'w> {
    visit: &'v mut Visit<'w>,
    cache: &'v Cache,
    /// Its part of the API, with a slash at the end.
    api: Url,
}

impl<'v, 'w> Repository<'v, 'w> {
    pub fn new(visit: &'v mut Visit<'w>, cache: &'v Cache, registry: &Url, path: &str) -> Result<Self> {
        let path = path.trim_matches('/');
        ensure!(path.split('/').all(is_a_name), "`{path}` is not the name of a repository");
        visit.scope = Some(format!("repository:{path}:pull"));
        Ok(Self { visit, cache, api: registry.join(&format!("/v2/{path}/"))? })
    }

    pub async fn layer(&mut self, pick: &Pick, media_type: Option<&str>) -> Result<Packed> {
        let reference = match pick {
            Pick::Id(reference) | Pick::Name(reference) | Pick::Ancestor { id: reference, .. } => reference.clone(),
            Pick::Newest { range, filter } => self.newest(range, filter, media_type == Some(CHART_TYPE)).await?,
        };
        let manifest = self.get("manifests", &reference, MANIFEST).await?;
        self.pull(&reference, &manifest, media_type.as_slice(), LAYER).await
    }

    /// A tag has `_` where the chart's version has `+`.
    pub async fn chart(&mut self, version: &str) -> Result<Packed> {
        let tag = match parse_release(version) {
            Some(_) => version.replace('+', "_"),
            None => self.newest(version, "", true).await?,
        };
        let manifest = self.get("manifests", &tag, MANIFEST).await?;
        ensure!(
            parse(&manifest)?.config.media_type == CHART_CONFIG_TYPE,
            "it was not pushed as a chart, so Helm refuses it"
        );
        let packed = self.pull(&tag, &manifest, &[CHART_TYPE, EARLIER_CHART_TYPE], index::CHART).await?;
        Ok(Packed { version: tag.replace('_', "+"), ..packed })
    }

    /// Without `media_types`, any layer will do.
    async fn pull(&mut self, reference: &str, body: &[u8], media_types: &[&str], expected: Expected) -> Result<Packed> {
        let manifest = parse(body)?;
        let is_wanted = |media_type: &str| media_types.is_empty() || media_types.contains(&media_type);
        let layer = manifest.layers.iter().find(|layer| is_wanted(&layer.media_type));
        let layer =
            layer.with_context(|| format!("it has no layer of the type {}", media_types.first().unwrap_or(&"tar")))?;
        let hexadecimal = layer.digest.strip_prefix("sha256:").context("its layer has no SHA-256")?;
        let bytes = match self.cache.blob(hexadecimal) {
            Some(cached) => cached,
            None => self.get("blobs", &layer.digest, expected).await?,
        };
        Ok(Packed { version: reference.into(), digest: format!("sha256:{}", sha256(body)), bytes })
    }

    /// What is asked for by its digest has to have that.
    async fn get(&mut self, collection: &str, reference: &str, expected: Expected) -> Result<Bytes> {
        let digest = reference.strip_prefix("sha256:");
        ensure!(is_a_name(digest.unwrap_or(reference)), "`{reference}` is no tag, and no SHA-256");
        let body = self.visit.get(&self.api.join(&format!("{collection}/{reference}"))?, expected).await?.body;
        ensure!(digest.is_none_or(|digest| digest == sha256(&body)), "what the registry sends is not {reference}");
        Ok(body)
    }

    async fn newest(&mut self, range: &str, filter: &str, is_a_chart: bool) -> Result<String> {
        let constraint: Constraint = range.parse()?;
        let filter = Regex::new(filter).ok().context("its semverFilter is no regular expression")?;
        let tags = self.tags().await?.into_iter().filter(|tag| filter.is_match(tag));
        let version_of = |tag: &String| if is_a_chart { tag.replace('_', "+") } else { tag.clone() };
        constraint.newest(tags, version_of).with_context(|| format!("it has no tag in the range {range}"))
    }

    async fn tags(&mut self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Page {
            tags: Option<Vec<String>>,
        }
        let mut tags = Vec::new();
        let mut reply = self.visit.get(&self.api.join("tags/list?n=1000")?, TAGS).await?;
        for _ in 0..MAX_PAGES {
            let page: Page = serde_json::from_slice(&reply.body).ok().context("the registry does not list its tags")?;
            tags.extend(page.tags.unwrap_or_default());
            let Some(next) = next_page(&reply) else { return Ok(tags) };
            reply = self.visit.follow(&self.api.join(next)?, &reply.step, TAGS).await?;
        }
        anyhow::bail!("it has more than {MAX_PAGES} pages of tags")
    }
}

fn parse(manifest: &[u8]) -> Result<OciImageManifest> {
    serde_json::from_slice(manifest).ok().context("it has no manifest with layers")
}

fn next_page(reply: &Reply) -> Option<&str> {
    let link = reply.headers.get(LINK)?.to_str().ok()?;
    Some(link.strip_prefix('<')?.split_once('>')?.0)
}

/// Nothing else may become a part of a URL, where it could lead to another repository.
fn is_a_name(text: &str) -> bool {
    let is_allowed = |sign: char| sign.is_ascii_alphanumeric() || "._-".contains(sign);
    !text.is_empty() && !text.starts_with('.') && text.chars().all(is_allowed)
}
