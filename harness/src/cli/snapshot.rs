//! `fluxquake snapshot`.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::Session;
use super::output::{print, remark};
use super::pages::require_folder_of;
use crate::model::text::{count, printable, some_of};
use crate::model::verdict::Exit;
use crate::results::file;
use crate::snapshot::{self, Reader, Target};

#[derive(clap::Args)]
pub struct Args {
    /// Where to write the snapshot, as gzipped JSON.
    #[arg(long, value_name = "FILE", required_unless_present = "print_role", conflicts_with = "print_role")]
    out: Option<PathBuf>,
    /// The kubeconfig to use. Default: as for kubectl, the files in KUBECONFIG, or else ~/.kube/config, or else a pod's
    /// own ServiceAccount.
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use. Default: the current context.
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Print the ClusterRole that a snapshot needs. With --context or --kubeconfig, the role also covers the custom
    /// resources of that cluster.
    #[arg(long)]
    print_role: bool,
}

pub async fn run(Args { out, kubeconfig, context, .. }: Args, session: &Session) -> Result<Exit> {
    let target = Target { kubeconfig, context };
    let Some(out) = out else { return session.unless_interrupted(print_role(&target)).await };
    require_folder_of(&out)?;
    let taken = session.unless_interrupted(async { snapshot::take(&connect(&target).await?).await }).await?;
    file::write(&std::path::absolute(&out)?, &taken.pack()?)?;

    let (objects, crds) = (count(taken.objects.len(), "object"), count(taken.crds.len(), "CRD"));
    let mut summary = format!("Wrote {}: {objects} and {crds}.", out.display());
    if !taken.unknown.is_empty() {
        let kinds = some_of(&taken.unknown.iter().collect_vec());
        summary +=
            &format!("\nIt could not read {kinds}. With --context, --print-role prints the rights for those too.");
    }
    let json = json!({"out": out, "context": taken.context, "objects": taken.objects.len(), "unknown": taken.unknown});
    session.output.either(printable(&summary), json);
    Ok(Exit::Success)
}

async fn print_role(target: &Target) -> Result<Exit> {
    let mut crds = Vec::new();
    if target.kubeconfig.is_some() || target.context.is_some() {
        let listed = snapshot::crds(&connect(target).await?).await?;
        crds = listed.ok_or_else(|| anyhow::anyhow!("this user may not list CRDs"))?;
    }
    print(snapshot::role(&crds)?.trim_end());
    Ok(Exit::Success)
}

async fn connect(target: &Target) -> Result<Reader> {
    let reader = Reader::connect(target).await?;
    remark(printable(&format!("Reading the context {} at {}", reader.context, reader.server)));
    Ok(reader)
}
