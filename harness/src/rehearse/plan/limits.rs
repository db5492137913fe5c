//! How much a rehearsal takes on. Each limit is well above what real repositories have.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::charts;
use super::cluster::ClusterPlan;
use crate::model::object::Kind;
use crate::model::rehearsal::{Gap, GapKind};
use crate::model::yaml::MAX_ALIASED_NODES;
use crate::rehearse::boundary::files::MAX_FILE_BYTES;

/// Of the files that are loaded, on one side.
pub const MAX_TOTAL_BYTES: u64 = 256 << 20;
pub const MAX_KUSTOMIZATIONS: usize = 2_000;

/// Refuses a plan that is past a limit.
pub fn check(plan: &ClusterPlan) -> Result<()> {
    for Gap { path, kind } in gaps_in_reach(plan) {
        match kind {
            GapKind::TooLarge => bail!("Flux reads {path}, which is past the limit of {} MiB", MAX_FILE_BYTES >> 20),
            GapKind::TooComplex => bail!(
                "Flux reads {path}, which is past a limit: a file may nest 64 levels deep, and its aliases may expand \
                 to {MAX_ALIASED_NODES} nodes"
            ),
            _ => {}
        }
    }
    for manifests in plan.manifests().both() {
        require_few_enough(manifests.iter().filter(|manifest| manifest.is(Kind::KUSTOMIZATION)).count())?;
    }
    Ok(())
}

pub fn require_few_enough(kustomizations: usize) -> Result<()> {
    ensure!(
        kustomizations <= MAX_KUSTOMIZATIONS,
        "the cluster has {kustomizations} Kustomizations, which is past the limit of {MAX_KUSTOMIZATIONS}"
    );
    Ok(())
}

/// The large files that this cluster turns out to read.
pub fn files_to_load(plan: &ClusterPlan) -> BTreeSet<String> {
    let unloaded = gaps_in_reach(plan).into_iter().filter(|gap| gap.kind == GapKind::NotLoaded);
    unloaded.map(|gap| gap.path.clone()).collect()
}

fn gaps_in_reach(plan: &ClusterPlan) -> Vec<&Gap> {
    let mut gaps = Vec::new();
    for (revision, reach) in plan.reaches(|sides| &sides.base).into_iter().chain(plan.reaches(|sides| &sides.head)) {
        let specs = reach.manifests.iter().map(|manifest| &manifest["spec"]["chart"]["spec"]);
        let in_git = specs.filter(|spec| spec["sourceRef"]["kind"] == Kind::GIT_REPOSITORY.kind);
        let local = in_git.filter(|spec| charts::name(spec, revision).is_some());
        let chart_files: BTreeSet<_> = local.flat_map(|spec| charts::files(spec, revision)).collect();
        gaps.extend(reach.files.union(&chart_files).filter_map(|path| revision.gap_at(path)));
    }
    gaps
}
