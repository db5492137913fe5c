//! Gets one remote, from the cache or from its server, and unpacks it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use url::Url;

use super::cache::{self, Cache, Packed};
use super::git;
use super::index::Index;
use super::logins::{DOCKER_HUB, Logins, OTHER_NAMES_OF_DOCKER_HUB};
use super::registry::Repository;
use super::visit::Visit;
use super::web::{Expected, Mirror, Web};
use crate::model::archive;
use crate::model::text::sha256;
use crate::rehearse::boundary::files::{Files, MAX_FILE_BYTES};
use crate::rehearse::plan::bases;
use crate::rehearse::plan::remote::{Download, Part, Remote};

const FILE: Expected = Expected { media_types: "*/*", max_bytes: MAX_FILE_BYTES as usize };

/// What the command line says about fetching.
#[derive(Default)]
pub struct Sources {
    pub is_offline: bool,
    pub hosts: Vec<String>,
    pub mirrors: Vec<Mirror>,
    pub registry_config: Option<PathBuf>,
}

pub struct Fetcher {
    web: Web,
    pub(super) cache: Cache,
    logins: Logins,
    is_offline: bool,
    /// An index can be large, and both sides need it.
    indexes: HashMap<Url, Index>,
}

#[derive(Debug, thiserror::Error)]
#[error("it is not in the cache")]
pub struct NotCached;

impl Fetcher {
    pub fn new(sources: &Sources, cache: &Path) -> Result<Self> {
        Ok(Self {
            web: Web::new(sources.mirrors.clone()),
            cache: Cache { folder: cache.join("derived/sources"), max_bytes: cache::MAX_BYTES },
            logins: sources.registry_config.as_deref().map(Logins::read).transpose()?.unwrap_or_default(),
            is_offline: sources.is_offline,
            indexes: HashMap::new(),
        })
    }

    /// The caller has checked that its host is allowed.
    pub async fn fetch(&mut self, remote: &Remote, may_log_in: bool) -> Result<Download> {
        // A tag, a version or a range may stand for something else by now.
        let cached = if self.is_offline || remote.is_fixed() { self.cache.last_of(remote) } else { None };
        if let Some(packed) = cached {
            return unpack(remote, packed).await;
        }
        ensure!(!self.is_offline, NotCached);
        let packed = self.download(remote, may_log_in).await?;
        self.cache.keep(remote, &packed);
        unpack(remote, packed).await
    }

    async fn download(&mut self, remote: &Remote, may_log_in: bool) -> Result<Packed> {
        let mut location = remote.location()?;
        if remote.is_in_a_registry() {
            location = self.registry_at(location)?;
        }
        let mut visit = Visit::new(&mut self.web, &location, may_log_in.then_some(&self.logins)).await?;
        match &remote.part {
            Part::Layer { pick, media_type } => {
                ensure!(remote.is_in_a_registry(), "the URL of an OCIRepository has to begin with oci://");
                let mut repository = Repository::new(&mut visit, &self.cache, &location, location.path())?;
                repository.layer(pick, media_type.as_deref()).await
            }
            Part::Chart { name, version } if remote.is_in_a_registry() => {
                let path = format!("{}/{name}", location.path());
                Repository::new(&mut visit, &self.cache, &location, &path)?.chart(version).await
            }
            Part::Chart { name, version } => {
                if !self.indexes.contains_key(&location) {
                    self.indexes.insert(location.clone(), Index::fetch(&mut visit, &location).await?);
                }
                let listed = self.indexes[&location].find(name, version)?;
                if listed.url.scheme() != "oci" {
                    return listed.fetch(&mut visit, &self.cache).await;
                }
                let registry = Remote::new(listed.url.as_str(), Part::File).location()?;
                let registry = self.registry_at(registry)?;
                let (path, tag) = registry.path().split_once(':').unwrap_or((registry.path(), &listed.version));
                let mut visit = Visit::referred(&mut self.web, &registry, &listed.named_by).await?;
                Repository::new(&mut visit, &self.cache, &registry, path)?.chart(tag).await
            }
            Part::Commit(pick) | Part::Base { pick, .. } => {
                let found = git::find(&mut visit, &location, pick).await?;
                let commit = Remote::new(&remote.url, Part::Commit(found.pinned()));
                let packed = found.packed(match self.cache.last_of(&commit) {
                    Some(cached) => cached.bytes,
                    None => found.fetch(&visit).await?,
                });
                self.cache.keep(&commit, &Packed { version: found.id.clone(), ..found.packed(packed.bytes.clone()) });
                Ok(packed)
            }
            Part::File => {
                let bytes = visit.get(&location, FILE).await?.body;
                Ok(Packed { version: String::new(), digest: format!("sha256:{}", sha256(&bytes)), bytes })
            }
        }
    }

    /// Docker Hub has its API on another host than the one that people write.
    fn registry_at(&self, mut location: Url) -> Result<Url> {
        if OTHER_NAMES_OF_DOCKER_HUB.contains(&location.authority()) && !self.web.has_mirror_for(&location) {
            location.set_host(Some(DOCKER_HUB))?;
        }
        Ok(location)
    }
}

async fn unpack(remote: &Remote, packed: Packed) -> Result<Download> {
    let mut files = Files::default();
    match &remote.part {
        Part::Chart { .. } | Part::Layer { .. } => {
            files.tree = archive::unpack(&packed.bytes).context("its archive cannot be used")?;
        }
        Part::Commit(_) => files = git::files(&packed).await?,
        Part::Base { folder, .. } => files = bases::read_for(folder, git::files(&packed).await?)?,
        Part::File => files.tree.insert(bases::FILE, packed.bytes.clone()),
    }
    let Packed { version, digest, bytes } = packed;
    Ok(Download { version, digest, bytes, files })
}
