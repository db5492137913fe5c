//! How the lab serves the chart that a release takes from a Helm repository or a registry: as an archive, in a git
//! repository that only this release reads.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::remote::Download;
use crate::model::archive::gzip;
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::text::{decode_lossy, sha256};
use crate::model::tree::{Tree, join};
use crate::model::version::parse_release;
use crate::model::yaml;
use crate::render::ignore;

/// What a release asks for. `spec` is that of its HelmChart, and null for an OCIRepository.
pub struct Package<'a> {
    pub source: ObjectId,
    pub spec: &'a Value,
}

impl<'a> Package<'a> {
    /// `None` for a chart that is a folder of its source.
    pub fn of((source, spec): (ObjectId, &'a Value)) -> Option<Self> {
        (source.is(Kind::HELM_REPOSITORY) || source.is(Kind::OCI_REPOSITORY)).then_some(Self { source, spec })
    }

    /// Each spec has its own, so the release gets the head's chart together with the head's values.
    pub fn archive(&self) -> String {
        join(&self.folder(), "chart.tgz")
    }

    /// The GitRepository that has it. In the source's namespace, it is as far from the release as the source is.
    pub fn twin(&self, repository: &str) -> ObjectId {
        Kind::GIT_REPOSITORY.id(&self.source.namespace, &format!("chart-{repository}"))
    }

    /// The spec of the lab's HelmChart.
    pub fn local_spec(&self, repository: &str) -> Value {
        let twin = self.twin(repository);
        // helm-controller upgrades on each new digest of an OCIRepository, and adds that to the chart's version.
        let strategy = if self.source.is(Kind::OCI_REPOSITORY) { "Revision" } else { "ChartVersion" };
        json!({
            "chart": self.archive(),
            "sourceRef": {"kind": twin.kind, "namespace": twin.namespace, "name": twin.name},
            "reconcileStrategy": strategy,
            "valuesFiles": Vec::from_iter(self.values_files().map(|(_, place)| place)),
            "ignoreMissingValuesFiles": self.spec["ignoreMissingValuesFiles"] == true,
        })
    }

    /// `source` is the manifest of its source.
    pub fn add_to(&self, tree: &mut Tree, source: &Object, download: &Download) -> Result<()> {
        let packed = &download.files.tree;
        let top = packed.folders().next().unwrap_or_default();
        if source.is(Kind::OCI_REPOSITORY) {
            require_matching_version(&download.version, packed, top)?;
        }
        let archive = match source.text("/spec/ignore") {
            patterns if patterns.is_empty() || is_copied(source) => download.bytes.clone(),
            patterns => gzip(&ignore::apply(packed, patterns).to_tar()?)?.into(),
        };
        tree.insert(&self.archive(), archive);
        for (path, place) in self.values_files() {
            if let Some(content) = packed.file(&join(top, &path)) {
                tree.insert(&place, content.clone());
            }
        }
        Ok(())
    }

    /// Each with its place in the repository, where source-controller looks for those of a chart in git.
    fn values_files(&self) -> impl Iterator<Item = (String, String)> {
        let paths = texts(&self.spec["valuesFiles"]).into_iter().map(|path| join("", path));
        paths.map(|path| (path.clone(), format!("{}/files/{path}", self.folder())))
    }

    fn folder(&self) -> String {
        let asked = ["chart", "version", "valuesFiles"].map(|field| &self.spec[field]);
        format!("{:.12}", sha256(json!([self.source, asked]).to_string()))
    }
}

/// Whether an OCIRepository passes its layer on as it is, so that no file is ignored.
pub fn is_copied(source: &Object) -> bool {
    source["spec"]["layerSelector"]["operation"] == "copy"
}

fn require_matching_version(tag: &str, packed: &Tree, top: &str) -> Result<()> {
    let description = packed.file(&join(top, "Chart.yaml")).map(|content| decode_lossy(content)).unwrap_or_default();
    let description = yaml::first_leniently(&description).unwrap_or_default();
    let version = description["version"].as_str().unwrap_or_default();
    if let Some((tagged, own)) = parse_release(&tag.replace('_', "+")).zip(parse_release(version)) {
        ensure!(
            tagged.cmp_precedence(&own).is_eq(),
            "the tag {tag} has version {version} of the chart, which Flux refuses"
        );
    }
    Ok(())
}
