//! `fluxquake rehearse`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Session;
use super::batch::default_store;
use super::output::{Output, remark};
use super::pages::{Pages, require_folder_of, write};
use super::progress::Progress;
use super::visit::visit;
use crate::model::object::{Kind, ObjectId, ObjectName, ObjectPattern};
use crate::model::rehearsal::Rehearsal;
use crate::model::text::Span;
use crate::model::verdict::Exit;
use crate::model::version::{Component, Spec};
use crate::rehearse::{Location, Mirror, Request, Sources, host, rehearse, write_example};
use crate::report::rehearsal;
use crate::results::{Shard, Store};

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the Flux repository. Default: the current one.
    repo: Option<PathBuf>,
    /// Rehearse a small example, whose change loses data. It is written to REPO, or else to a temporary folder.
    #[arg(long)]
    example: bool,
    /// What the cluster runs now. Default: the branch's upstream, or the default branch.
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// What is to be merged. Default: the work tree, with all that `git add --all` would stage.
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// The folder that the root Kustomization reconciles, as in `flux bootstrap`. Default: every cluster of the repository that the change reaches.
    #[arg(long, value_name = "DIR", conflicts_with = "root")]
    path: Option<PathBuf>,
    /// The file or the folder that holds the root Kustomizations and their source.
    #[arg(long, value_name = "FILE")]
    root: Option<PathBuf>,
    /// Play only the cluster of this name.
    #[arg(long, value_name = "NAME", conflicts_with_all = ["path", "root"])]
    cluster: Option<String>,
    /// Play every Kustomization of every cluster, and not only those that the change reaches.
    #[arg(long)]
    full: bool,
    /// Take what the real cluster has from this file, which `fluxquake snapshot` has written.
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Accept the harm to this object, or that it was not rehearsed, such as PersistentVolumeClaim/app/cache. `*` stands for any characters.
    #[arg(long, value_name = "OBJECT")]
    allow: Vec<ObjectPattern>,
    /// Disregard `Fluxquake-Allow: OBJECT` in the messages of the change's commits, which otherwise counts as `--allow`.
    #[arg(long)]
    ignore_trailers: bool,
    /// Serve a local folder for another source, such as GitRepository/team/apps=../apps.
    #[arg(long, value_name = "SOURCE=DIR", value_parser = mapping)]
    map: Vec<(ObjectId, PathBuf)>,
    /// Fetch no chart and no other source. What is in the cache still counts.
    #[arg(long)]
    offline: bool,
    /// Also fetch from this host, beside those that the base names.
    #[arg(long, value_name = "HOST", value_parser = host)]
    fetch_host: Vec<String>,
    /// Fetch a host's files from another place, such as ghcr.io=https://mirror.example.com/ghcr.
    #[arg(long, value_name = "HOST=URL")]
    mirror: Vec<Mirror>,
    /// Credentials in Docker's format. They are sent only for repositories that the base names.
    #[arg(long, value_name = "FILE")]
    registry_config: Option<PathBuf>,
    /// kustomize-controller, as for `run`. Default: what the base pins if that can be installed, or else v1.10.3.
    #[arg(long, value_name = "SPEC")]
    kustomize: Option<Spec>,
    /// source-controller, likewise.
    #[arg(long, value_name = "SPEC")]
    source: Option<Spec>,
    /// helm-controller, v1.4 or later. Default: none until the change reaches a release, and then what the base pins if
    /// that can be installed, or else v1.5.5.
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
    /// Where to save the findings, the history and the logs. Default: a new folder in the cache.
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// Leave the labs running afterwards, and print how to look into them.
    #[arg(long)]
    keep: bool,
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
    let versions = [
        (Component::Kustomize, args.kustomize),
        (Component::Source, args.source),
        (Component::Helm, args.helm),
        (Component::Kubernetes, args.kubernetes),
    ];
    let Args { repo, base, head, path, root, cluster, map, .. } = args;
    let scratch = (args.example && repo.is_none()).then(tempfile::tempdir).transpose()?;
    let folder = repo.or_else(|| Some(scratch.as_ref()?.path().into())).unwrap_or(".".into());
    if args.example {
        write_example(&folder).await?;
        remark("The example renames the Kustomization wiki to docs. Its folder, which has a PVC, stays as it is.");
    }
    let request = Request {
        location: Location { folder, base, head, path, root, cluster, mapped: map },
        sources: Sources {
            is_offline: args.offline,
            hosts: args.fetch_host,
            mirrors: args.mirror,
            registry_config: args.registry_config,
        },
        snapshot: args.snapshot,
        allowed: args.allow,
        ignores_trailers: args.ignore_trailers,
        plays_all: args.full,
        versions: versions.into_iter().filter_map(|(component, spec)| Some((component, spec?))).collect(),
        timeout: args.timeout.0,
        keep: args.keep,
    };
    [&args.markdown, &args.html].into_iter().flatten().try_for_each(|path| require_folder_of(path))?;
    let given_store = args.results.map(|folder| Store::at(&folder, Shard::WHOLE)).transpose()?;

    let progress = Progress::new(session.bars.clone(), session.output, false).logging_steps();
    let finished = rehearse(request, &session.tools, &progress, &session.interrupt).await?;
    let shown = show(
        &finished.rehearsal,
        &Pages { markdown: args.markdown, html: args.html, ..Pages::default() },
        session.output,
    );
    let store = given_store.map_or_else(|| default_store(session, Shard::WHOLE), Ok)?;
    finished.save(&store)?;
    remark(format_args!("results: {}", store.root().display()));
    visit(finished.kept, session).await?;
    shown
}

/// Prints the verdict, and only then writes the files.
pub fn show(result: &Rehearsal, pages: &Pages, output: Output) -> Result<Exit> {
    if let Some(why) = rehearsal::breakdown(result) {
        bail!(why);
    }
    let mut json = rehearsal::json(result);
    json["format"] = 1.into();
    output.either(rehearsal::text(result), json.clone());
    write(pages.markdown.as_deref(), || Ok(rehearsal::markdown(result)))?;
    write(pages.html.as_deref(), || rehearsal::html(result))?;
    write(pages.junit.as_deref(), || rehearsal::junit(result))?;
    write(pages.json.as_deref(), || Ok(format!("{json:#}\n")))?;
    Ok(result.exit())
}
