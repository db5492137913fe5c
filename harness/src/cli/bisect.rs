//! `fluxquake bisect`.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use semver::Version;
use serde_json::json;

use super::Session;
use super::batch::BatchOptions;
use super::selection::Selection;
use crate::compare::Rounds;
use crate::compare::bisect::{self, Boundary, Failures};
use crate::model::text::printable;
use crate::model::verdict::Exit;
use crate::model::version::{Component, Spec, parse_release};
use crate::results::{Results, Shard};
use crate::run::PlannedRun;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The component whose releases are searched.
    #[arg(long, value_enum)]
    component: Component,
    /// The release to start from. It may be the newer of the two releases.
    #[arg(long, value_name = "VERSION", value_parser = release)]
    from: Version,
    /// The release at the other end.
    #[arg(long, value_name = "VERSION", value_parser = release)]
    to: Version,
    #[command(flatten)]
    batch: BatchOptions,
}

fn release(text: &str) -> Result<Version, &'static str> {
    parse_release(text).ok_or("write a release, such as v1.9.6")
}

pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let (component, tools) = (args.component, &session.tools);
    let (mut plans, _) = session.unless_interrupted(args.selection.plans(tools)).await?;
    if component == Component::Helm {
        plans = plans.into_iter().filter(|plan| plan.scenario.needs_helm()).map(PlannedRun::allowing_helm).collect();
        ensure!(!plans.is_empty(), "none of these scenarios needs helm-controller");
    }
    let is_one = |component| plans.iter().filter_map(|plan| plan.versions.get(component)).all_equal();
    ensure!(
        plans.iter().map(|plan| plan.backend).all_equal() && Component::ALL.into_iter().all(is_one),
        "bisect takes one backend, and one version of each other component"
    );
    let listing = async { tools.published(component).await.context("cannot list the releases") };
    let line = bisect::line(&session.unless_interrupted(listing).await?, &args.from, &args.to);

    let batch = Arc::new(args.batch.open(session, Shard::WHOLE, false)?);
    let mut rounds = Rounds::new(batch.clone());
    let at = |version: &Version| {
        plans.iter().map(|plan| plan.clone().with(component, &Spec::Release(version.clone()))).collect()
    };
    let at_hand = |version: &Version| tools.holds(component, version);
    let mut all = Vec::new();
    let run = async |version: &Version| {
        let runs = rounds.run(at(version)).await?;
        all.extend(runs.iter().cloned());
        batch.store.save_results(&Results::unplanned(all.clone())).map(|()| runs)
    };
    let found = bisect::search(&line, at_hand, run).await?;

    let listed = |failures: &Failures, without| {
        let entry = |(scenario, check): &(String, String)| json!({"scenario": scenario, "check": check});
        failures.difference(without).map(entry).collect::<Vec<_>>()
    };
    let json = json!({
        "before": format!("v{}", found.before.0),
        "after": format!("v{}", found.after.0),
        "untested": found.untested.keys().map(|version| format!("v{version}")).collect::<Vec<_>>(),
        "fixed": listed(&found.before.1, &found.after.1),
        "broken": listed(&found.after.1, &found.before.1),
        "moreChanges": found.is_one_of_several,
        "runs": all,
    });
    let text = printable(&describe(&found, &args));
    session.output.either(format_args!("\n{text}\nresults: {}", batch.store.root().display()), json);
    Ok(Exit::Success)
}

fn describe(found: &Boundary, args: &Args) -> String {
    let Boundary { before: (before, was), after: (after, is), untested, .. } = found;
    let mut lines = vec![format!("{} changes between v{before} and v{after}", args.component)];
    lines.extend(was.difference(is).map(|(scenario, check)| format!("  fixed     {scenario}: {check}")));
    lines.extend(is.difference(was).map(|(scenario, check)| format!("  broken    {scenario}: {check}")));
    lines.extend(untested.iter().map(|(version, why)| format!("  untested  v{version}: {why}")));
    if found.is_one_of_several {
        let next = if args.from < args.to { after } else { before };
        lines.push(format!("v{} differs again. For the next change, bisect --from v{next}.", args.to));
    }
    lines.join("\n")
}
