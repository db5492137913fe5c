//! `fluxquake rehearse`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Session;
use super::progress::Progress;
use super::report::write;
use crate::model::object::{Kind, ObjectId, ObjectName, ObjectPattern};
use crate::model::text::Span;
use crate::model::verdict::Exit;
use crate::model::version::{Component, Spec};
use crate::report::rehearsal;
use crate::run::rehearse::{Request, rehearse};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the Flux repository.
    #[arg(default_value = ".")]
    repo: PathBuf,
    /// What the cluster runs now. Default: where the branch left its upstream or the default branch.
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// What is to be merged. Default: the work tree, with all that `git add --all` would stage.
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// The folder that the root Kustomization reconciles, as in `flux bootstrap`. Default: found in the repository.
    #[arg(long, value_name = "DIR", conflicts_with = "root")]
    path: Option<PathBuf>,
    /// The file or the folder that holds the root Kustomizations and their source.
    #[arg(long, value_name = "FILE")]
    root: Option<PathBuf>,
    /// Accept the harm to this object, such as PersistentVolumeClaim/app/cache. `*` stands for any characters.
    #[arg(long, value_name = "OBJECT")]
    allow: Vec<ObjectPattern>,
    /// Serve a local folder for another source, such as GitRepository/team/apps=../apps.
    #[arg(long, value_name = "SOURCE=DIR", value_parser = mapping)]
    map: Vec<(ObjectId, PathBuf)>,
    /// kustomize-controller, as for `run`. Default: what the base pins if that can be installed, or else v1.10.3.
    #[arg(long, value_name = "SPEC")]
    kustomize: Option<Spec>,
    /// source-controller, likewise.
    #[arg(long, value_name = "SPEC")]
    source: Option<Spec>,
    /// helm-controller, v1.5 or later, as for `run`. With it, releases are played whose charts are in the repository or
    /// in a mapped folder.
    #[arg(long, value_name = "SPEC")]
    helm: Option<Spec>,
    /// Kubernetes, as for `run`. Default: v1.34.3.
    #[arg(long, value_name = "SPEC")]
    kubernetes: Option<Spec>,
    /// Also write Markdown that fits a comment on a pull request.
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write a page of HTML.
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// How long Flux may go without progress.
    #[arg(long, value_name = "TIME", default_value = "2m")]
    timeout: Span,
}

fn mapping(text: &str) -> Result<(ObjectId, PathBuf)> {
    let (source, folder) = text.split_once('=').context("write SOURCE=DIR, such as GitRepository/team/apps=../apps")?;
    let source: ObjectName = source.parse()?;
    let is_source = ["GitRepository", "OCIRepository", "HelmRepository", "Bucket", "ExternalArtifact"]
        .contains(&source.kind.as_str());
    ensure!(
        is_source && !source.namespace.is_empty(),
        "{source} is no source; write it as GitRepository/NAMESPACE/NAME"
    );
    Ok((source.in_group(Kind::GIT_REPOSITORY.group), folder.into()))
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let Args { repo, base, head, path, root, allow, map, kustomize, source, helm, kubernetes, markdown, html, timeout } =
        args;
    let versions = [
        (Component::Kustomize, kustomize),
        (Component::Source, source),
        (Component::Helm, helm),
        (Component::Kubernetes, kubernetes),
    ];
    let versions = versions.into_iter().filter_map(|(component, spec)| Some((component, spec?))).collect();
    let request =
        Request { folder: repo, base, head, path, root, allowed: allow, mapped: map, versions, timeout: timeout.0 };
    let progress = Progress::new(session.bars.clone(), session.output, false).logging_steps();
    let result = rehearse(request, &session.tools, &progress, &session.interrupt).await?;

    write(markdown.as_deref(), || Ok(rehearsal::markdown(&result)))?;
    write(html.as_deref(), || rehearsal::html(&result))?;
    session.output.either(rehearsal::text(&result), json!(result));
    Ok(result.exit())
}
