//! `publish`: the latest commit goes to the OCI registry.

use std::io::Read;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::lab::sources::registry::LATEST;
use crate::lab::workspace::{Workspace, command};
use crate::model::repo_path::RepoPath;
use crate::model::tree::Tree;
use crate::model::version::Controller;
use crate::scenario::{Outline, Problem};

/// Pushes files of the latest commit to the lab's registry, as `flux push artifact` does. Flux does not see them yet.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// The folder that becomes the artifact's root. The whole repository if left out.
    path: Option<RepoPath>,
    /// `latest` if left out.
    tag: Option<String>,
    /// What the artifact was built from, as `--revision` of `flux push artifact` takes it.
    revision: Option<String>,
    /// The folder of a Helm chart, in place of the other fields. The chart goes under its name and version to the Helm
    /// repository `http://((registry.address))/charts` and to `oci://((registry.address))/charts`.
    chart: Option<RepoPath>,
}

impl Publish {
    fn tag(&self) -> &str {
        self.tag.as_deref().unwrap_or(LATEST)
    }
}

impl Action for Publish {
    fn summary(&self) -> String {
        format!("publish {}", self.chart.as_ref().map_or(self.tag(), RepoPath::as_str))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.extras.registry = true;
        if self.chart.is_some() && (self.path.is_some() || self.tag.is_some() || self.revision.is_some()) {
            return Err(Problem::new("a chart takes no `path`, `tag` or `revision`")
                .at("chart")
                .help("its version is its tag"));
        }
        self.chart.iter().try_for_each(|_| outline.require_controller(Controller::Helm))?;
        let tag = self.tag();
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if tag.len() <= 128 && tag.starts_with(is_word) && tag.chars().all(|c| is_word(c) || ".-".contains(c)) {
            return Ok(());
        }
        Err(Problem::new(format!("`{tag}` is not a tag")).at(tag).help("write one such as latest or v1.0.0"))
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let files = lab.sources.git.latest_files(self.chart.as_ref().or(self.path.as_ref())).await?;
        let registry = lab.sources.registry().await?;
        if self.chart.is_some() {
            registry.publish_chart(&packaged(&files, &lab.workspace).await?).await
        } else {
            registry.publish(self.tag(), files, self.revision.as_deref()).await
        }
    }
}

/// The files that `helm package` takes. Its own archive has the time of day, and so another digest in each run.
async fn packaged(chart: &Tree, workspace: &Workspace) -> Result<Tree> {
    let (folder, out) = (workspace.unpack(chart)?, workspace.unpack(&Tree::default())?);
    let mut helm = workspace.command(workspace.programs.helm.as_ref().context("the helm program is not installed")?);
    command::stdout(helm.current_dir(folder.path()).args(["package", ".", "--destination"]).arg(out.path())).await?;
    let archive = std::fs::read_dir(out.path())?.next().context("helm has made no package")??.path();
    let mut files = Tree::default();
    for entry in tar::Archive::new(GzDecoder::new(std::fs::File::open(archive)?)).entries()? {
        let (mut entry, mut content) = (entry?, Vec::new());
        entry.read_to_end(&mut content)?;
        files.insert(entry.path()?.to_string_lossy().split_once('/').unwrap_or_default().1, content);
    }
    Ok(files)
}
