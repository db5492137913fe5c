//! What lies outside the repository and can be fetched, and what a fetch gives.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;
use url::Url;

use super::charts::chart_of;
use crate::flux::Ownership;
use crate::flux::kustomize::Kustomizations;
use crate::model::object::{Kind, Object, World};
use crate::model::text::sha256;
use crate::rehearse::boundary::files::Files;

const OCI: &str = "oci://";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Remote {
    /// That of its repository, as it is written.
    pub url: String,
    /// Whether its registry speaks plain HTTP.
    pub is_insecure: bool,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Part {
    /// `version` may be a range.
    Chart {
        name: String,
        version: String,
    },
    /// The first layer of this media type, or the first of all.
    Layer {
        pick: Pick,
        media_type: Option<String>,
    },
    Commit(Pick),
    /// What kustomize reads to build one folder of a commit.
    Base {
        pick: Pick,
        folder: String,
    },
    File,
}

/// Which version of an artifact or of a git repository is meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Pick {
    /// A digest, or the id of a commit.
    Id(String),
    /// A commit that has to be in the history of this ref.
    Ancestor { id: String, of: String },
    /// A tag or a ref.
    Name(String),
    /// The newest tag in the range, among those that match the regular expression.
    Newest { range: String, filter: String },
}

pub struct Download {
    pub version: String,
    pub digest: String,
    /// As it was sent.
    pub bytes: Bytes,
    pub files: Files,
}

pub type Downloads = BTreeMap<Remote, Arc<Download>>;

impl Remote {
    pub fn new(url: &str, part: Part) -> Self {
        Self { url: url.trim_end_matches('/').into(), is_insecure: false, part }
    }

    /// The fields of `ref` outrank each other as they do for source-controller.
    pub fn of_source(source: &Object) -> Option<Self> {
        let given = |field: &str| given(&source["spec"]["ref"][field]);
        let newest =
            given("semver").map(|range| Pick::Newest { range, filter: given("semverFilter").unwrap_or_default() });
        let part = if source.is(Kind::GIT_REPOSITORY) {
            let tag = given("tag").map(|tag| format!("refs/tags/{tag}"));
            let branch = format!("refs/heads/{}", given("branch").as_deref().unwrap_or("master"));
            let commit = given("commit").map(|id| match given("branch") {
                Some(_) => Pick::Ancestor { id, of: branch.clone() },
                None => Pick::Id(id),
            });
            // Flux takes a name only in full, and finds no ref for a short one.
            let name = given("name")
                .map(|name| if name.starts_with("refs/") || name == "HEAD" { name } else { format!("refs/{name}") });
            let pick = commit.or(name.map(Pick::Name)).or(newest);
            Part::Commit(pick.unwrap_or(Pick::Name(tag.unwrap_or(branch))))
        } else if source.is(Kind::OCI_REPOSITORY) {
            let tag = Pick::Name(given("tag").unwrap_or("latest".into()));
            let media_type = self::given(&source["spec"]["layerSelector"]["mediaType"]);
            Part::Layer { pick: given("digest").map(Pick::Id).or(newest).unwrap_or(tag), media_type }
        } else {
            return None;
        };
        Some(Self::within(source, part))
    }

    /// What a Kustomization or a release gets its files from.
    pub fn of_owner(owner: &Object, written: &World) -> Option<Self> {
        if !owner.is(Kind::HELM_RELEASE) {
            return Self::of_source(written.get(&Kustomizations.source(owner))?);
        }
        let (source, spec) = chart_of(owner, written);
        let source = written.get(&source)?;
        if !source.is(Kind::HELM_REPOSITORY) {
            return Self::of_source(source);
        }
        let chart =
            Part::Chart { name: given(&spec["chart"])?, version: given(&spec["version"]).unwrap_or("*".into()) };
        let remote = Self::within(source, chart);
        // Flux goes by the type, and fails on a URL of the other sort.
        (remote.is_in_a_registry() == (source["spec"]["type"] == "oci")).then_some(remote)
    }

    pub fn within(source: &Object, part: Part) -> Self {
        Self { is_insecure: source["spec"]["insecure"] == true, ..Self::new(source.text("/spec/url"), part) }
    }

    pub fn is_in_a_registry(&self) -> bool {
        self.url.starts_with(OCI)
    }

    /// Whether it has the same content for ever.
    pub fn is_fixed(&self) -> bool {
        matches!(
            self.part,
            Part::Layer { pick: Pick::Id(_), .. } | Part::Commit(Pick::Id(_)) | Part::Base { pick: Pick::Id(_), .. }
        )
    }

    /// A name for files, which differs from that of any other remote.
    pub fn key(&self) -> String {
        sha256(serde_json::json!(self).to_string())
    }

    /// Its repository on the web, without a login. There is no key for SSH, so that becomes HTTPS.
    pub fn location(&self) -> Result<Url> {
        let mut url = Url::parse(&self.url).ok().filter(Url::has_host).context("that is no URL")?;
        if url.scheme() == "oci" || url.scheme() == "ssh" {
            let port = url.port().filter(|_| self.is_in_a_registry()).map(|port| format!(":{port}"));
            let host = url.host_str().unwrap_or_default();
            let is_plain =
                self.is_insecure || (self.is_in_a_registry() && ["localhost", "127.0.0.1", "[::1]"].contains(&host));
            let scheme = if is_plain { "http" } else { "https" };
            url = Url::parse(&format!("{scheme}://{host}{}{}", port.unwrap_or_default(), url.path()))?;
        }
        ensure!(["http", "https"].contains(&url.scheme()), "only HTTP, HTTPS, OCI and SSH addresses are fetched");
        // Only a URL without a host refuses these.
        let _ = (url.set_username(""), url.set_password(None));
        Ok(url)
    }
}

/// Without a login or a query, since those may be secret.
impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, rest) = self.url.split_once("://").unwrap_or(("https", &self.url));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or(authority);
        write!(f, "{scheme}://{host}{}", path.split('?').next().unwrap_or(path))?;
        match &self.part {
            Part::Chart { name, .. } => write!(f, "/{name}"),
            Part::Base { folder, .. } if !folder.is_empty() => write!(f, "//{folder}"),
            _ => Ok(()),
        }
    }
}

fn given(field: &Value) -> Option<String> {
    field.as_str().filter(|text| !text.is_empty()).map(String::from)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux;

    #[rstest]
    #[case(Kind::GIT_REPOSITORY, json!(null), "refs/heads/master")]
    #[case(Kind::GIT_REPOSITORY, json!({"branch": "b", "tag": "t"}), "refs/tags/t")]
    #[case(Kind::GIT_REPOSITORY, json!({"tag": "t", "semver": "1.x"}), "1.x")]
    #[case(Kind::GIT_REPOSITORY, json!({"semver": "1.x", "name": "refs/pull/1/head"}), "refs/pull/1/head")]
    #[case(Kind::GIT_REPOSITORY, json!({"name": "n", "commit": "c0ffee"}), "c0ffee")]
    #[case(Kind::OCI_REPOSITORY, json!(null), "latest")]
    #[case(Kind::OCI_REPOSITORY, json!({"tag": "t", "semver": "1.x"}), "1.x")]
    #[case(Kind::OCI_REPOSITORY, json!({"semver": "1.x", "digest": "sha256:0"}), "sha256:0")]
    fn the_fields_of_a_ref_outrank_each_other(#[case] kind: Kind, #[case] reference: Value, #[case] picked: &str) {
        let source = flux::manifest(&kind.id("a", "b"), json!({"url": "x", "ref": reference}));
        let part = json!(Remote::of_source(&source.into()).unwrap().part).to_string();
        assert!(part.contains(&format!("\"{picked}\"")), "{part}");
    }

    #[rstest]
    #[case("ssh://git@Example.com:2222/team/a.git", Some("https://example.com/team/a.git"))]
    #[case("https://me:secret@example.com:8443/a", Some("https://example.com:8443/a"))]
    #[case("oci://example.com:5000/a/", Some("https://example.com:5000/a"))]
    #[case("oci://127.0.0.1:5000/a", Some("http://127.0.0.1:5000/a"))]
    #[case("file:///etc", None)]
    #[case("ftp://example.com/a", None)]
    #[case("ext::sh -c id", None)]
    fn only_the_web_is_fetched_from(#[case] url: &str, #[case] expected: Option<&str>) {
        let remote = Remote::new(url, Part::File);
        assert_eq!(remote.location().ok().as_ref().map(Url::as_str), expected);
        assert!(!remote.to_string().contains("secret"));
    }
}
