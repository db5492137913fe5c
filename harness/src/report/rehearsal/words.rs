//! The sentences for the causes, fixes, notes and stand-ins of a rehearsal.

use itertools::Itertools;

use crate::flux::readable;
use crate::model::object::ObjectId;
use crate::model::rehearsal::{Allowance, Cause, Fix, Note, Rehearsal, Signature, StandInKind, TRAILER};
use crate::model::text::some_of;

fn names(ids: &[ObjectId]) -> String {
    some_of(&ids.iter().map(ObjectId::to_string).collect_vec())
}

/// Adds the names of the clusters to the line, unless the repository has only one cluster.
pub fn with_clusters(line: &str, clusters: &[&str], rehearsal: &Rehearsal) -> String {
    if rehearsal.clusters.len() > 1 { format!("{line} [{}]", clusters.join(", ")) } else { line.into() }
}

pub fn allowance(Allowance { objects, trailer }: &Allowance) -> String {
    match trailer {
        Some(Signature { commit, author }) => format!("{author} in commit {commit:.12} ({TRAILER}: {objects})"),
        None => format!("--allow {objects}"),
    }
}

pub fn cause(cause: &Cause) -> String {
    let actor = |by: &Option<ObjectId>| by.as_ref().map_or("Flux".into(), ObjectId::to_string);
    let name = |target: &Option<ObjectId>| target.as_ref().map_or("it".into(), ObjectId::to_string);
    match cause {
        Cause::Pruned { by, target, moved_to: None } => format!("{} pruned {}", actor(by), name(target)),
        Cause::Pruned { by, target, moved_to: Some(namespace) } => {
            format!("{} pruned {}, which moved to the namespace {namespace}", actor(by), name(target))
        }
        Cause::PrunedItself { owner } => format!("{owner} pruned itself"),
        Cause::Finalized { by, target } => format!("the finalizer of {} deleted {}", actor(by), name(target)),
        Cause::Forced { by, target, refusal } => {
            format!("{} deleted {} under `force`, since the change was refused: {refusal}", actor(by), name(target))
        }
        Cause::NewChartVersion { release, chart, from, to, target } => {
            format!("{release} goes from {chart} {from} to {to}, which no longer has {}", name(target))
        }
        Cause::DeletedByHelm { by: None, target } => format!("Helm deleted {}", name(target)),
        Cause::DeletedByHelm { by, target } => format!("Helm deleted {} for {}", name(target), actor(by)),
        Cause::Deleted { target } => format!("{} was deleted", name(target)),
        Cause::Cascade => "Kubernetes deleted it along with that object".into(),
        Cause::OwnedBy { owner } => format!("Kubernetes deleted it, since {owner} owns it in the real cluster"),
        Cause::OwnsPvc { claim } => format!(
            "it owns {claim} in the real cluster, and the volume of that PVC was \
                                             erased with it"
        ),
        Cause::AppliedBy { owner } => format!("{owner} has applied it in the real cluster, and deletes it"),
        Cause::LosesInCluster { needed } => format!("in the real cluster it needs {needed}, which the change deletes"),
        Cause::OnceResumed { owner } => format!("this happens as soon as someone resumes {owner}"),
        Cause::KindNotServed { object } => format!("the real cluster has no CRD for {object}, so Flux applies nothing"),
        Cause::ScaledDown => "its StatefulSet scales down, and has `whenScaled: Delete`".into(),
        Cause::MayBePruned { by, other, target } => {
            format!("{by} and {other} both apply {}, and {by} prunes that if it applied it last", name(target))
        }
        Cause::VolumeErased { .. } => "the volume was erased".into(),
        Cause::OperatorErases { data } => format!("its operator erases {data}"),
        Cause::DestructiveUpdate { field, data } => {
            format!("`{}` changes, so its operator erases {data}", dotted(field))
        }
        Cause::RefusedAndForced { field, data } => format!(
            "its operator refuses the new `{}`, so `force` deletes it, and the operator erases {data}",
            dotted(field)
        ),
        Cause::PvcsGoWithNamespace => "the PVCs that its operator made are deleted with the Namespace".into(),
        Cause::VolumeReleased => "its `claimRef` changes, so Kubernetes releases the volume, which erases it".into(),
        Cause::Deadlock { with } => format!("it waits for the health of {with}, which waits for it to be Ready"),
        Cause::ExceedsQuota { object, quota } => format!("the API server refuses {object}, which exceeds {quota}"),
        Cause::NeverBound { claim } => {
            format!("it checks the health of {claim}, whose volume is taken or waits for a pod that git does not have")
        }
        Cause::TokenOf { account } => format!("{account} is deleted, and Kubernetes deletes its tokens"),
        Cause::NeverDecrypted => {
            "it is generated from an encrypted file, and Flux decrypts such files only for Secrets".into()
        }
        Cause::StartsSuspended { checked } => format!("it checks the health of {checked}, which is new and suspended"),
        Cause::Unwatched => "no controller's flags select it, so nothing reconciles it".into(),
        Cause::Vital => "Flux cannot go on without it".into(),
        Cause::ScaledToZero => "it is scaled to zero, and Flux cannot go on without it".into(),
        Cause::Uninstalled => "helm-controller uninstalls its release".into(),
        Cause::NewIdentity { part, from, to } => {
            format!("its {part} changes from {from} to {to}, so helm-controller uninstalls the release first")
        }
        Cause::Protected { policy } => format!("it has `{policy}`"),
        Cause::StillDeclared { owner } => format!("the head still declares it in {owner}"),
        Cause::PruneTurnedOff { owner } => format!("the head turns `prune` off in {owner}"),
        Cause::OwnerDeleted { owner } => format!("{owner} was deleted"),
        Cause::Left { owner } => format!("it left {owner}"),
        Cause::KeptByPolicy { policy } => format!("it stays, since it has `{policy}`"),
        Cause::KeptByOwner { owner } => format!("it stays, since {owner} does not prune"),
        Cause::FluxSaid { message } => format!("Flux said: {}", readable(message)),
        Cause::Untracked => "Flux did not delete it, and nothing tracks it".into(),
        Cause::NotReady { reason, message } => format!("{reason}: {}", readable(message)),
        Cause::HeldBack { by } => format!("{by} holds it back"),
        Cause::NeverFinalized { message } => format!("its deletion never finishes: {}", readable(message)),
        Cause::NoDecryption { owner } => {
            format!("{owner} has no `decryption`, so Flux applies the ciphertext, or fails on it")
        }
        Cause::Lacks { needed } => format!("it needs {needed}, which the head does not have"),
        Cause::ChecksHealthOf { gone } => format!("it checks the health of {gone}, which is gone"),
    }
}

pub fn fix(fix: &Fix) -> String {
    match fix {
        Fix::DisablePruning { object } => {
            format!("merge the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on {object} first")
        }
        Fix::PruneFalse { owner } => format!("merge `prune: false` for {owner} first"),
        Fix::OrphanOnDeletion { owner } => format!("merge `deletionPolicy: Orphan` for {owner} first"),
        Fix::KeepInChart { object } => {
            format!("release the chart with the annotation `helm.sh/resource-policy: keep` on {object} first")
        }
        Fix::RetainWhenScaled { set } => format!("merge `whenScaled: Retain` for {set} first"),
        Fix::DoNotForce { object } => format!(
            "take `force` off {object} and its owner, so that Flux fails and deletes nothing. To make the change, merge \
             the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on it first, and then give it a new name"
        ),
        Fix::KeepAccount { account, owner } => format!(
            "keep {account} and its role bindings in this change, since {owner} acts as that account. Remove them in \
             a later change"
        ),
        Fix::MoveInSteps { root, from } => format!(
            "keep {from} in this change, with the new `spec.path` of {root} in it. Remove it once Flux has applied \
             the new path"
        ),
    }
}

pub fn note(note: &Note) -> String {
    match note {
        Note::NoFileDiffers => {
            "No file differs between the base and the head. Pass --base to compare with an earlier commit.".into()
        }
        Note::UnreadManifests { files } => format!(
            "No cluster reads {}. If a cluster is missing from the report, list it under `clusters` in \
             .fluxquake.yaml.",
            some_of(files)
        ),
        Note::NewCluster { entry } => {
            format!("The change adds the cluster at {entry}. It has no base, and was not played.")
        }
        Note::Merged { target } => {
            format!("{target} has moved since the change left it, so fluxquake rehearsed a merge of the two.")
        }
        Note::SettingsWaitForMerge => "The change edits .fluxquake.yaml. Only new variables, crds and dataKinds count \
                                       now. The rest takes effect once it is merged."
            .into(),
        Note::BaseSettingsUnreadable => "The .fluxquake.yaml of the base cannot be read, so it does not count.".into(),
        Note::UnusedKind { kind } => {
            format!("No manifest has the kind {kind}, which .fluxquake.yaml lists under dataKinds.")
        }
        Note::UnusedAllowance { allowance: unused } => {
            format!("The allowance by {} matches no harm, and nothing that was not rehearsed.", allowance(unused))
        }
        Note::BadTrailer { commit, why } => format!("A {TRAILER} in commit {commit:.12} does not count: {why}."),
        Note::PinDidNotRun { pin, why } => format!("The repository pins {pin}, which did not run: {why}."),
        Note::Upgraded { controller, to } => format!("The head was played with its upgrade of {controller} to {to}."),
        Note::FlagsNotFollowed { controller, flags } => format!("{controller} ran without {}.", flags.join(" ")),
        Note::Replayed { from } => {
            format!(
                "The cluster may differ from the base, so the change was also played after a replay from {from:.12}."
            )
        }
        Note::FailsAtBase { owner, still_fails, message } => {
            let outcome = if *still_fails { "It still fails at the head" } else { "The change ends this failure" };
            format!("{owner} fails at the base already. {outcome}: {}", readable(message))
        }
        Note::Suspended { owner, suspended } => {
            format!(
                "{owner} applies this change only once {suspended} is resumed. Rehearse the commit that resumes it."
            )
        }
        Note::TwoOwners { object, owners } => format!("{object} has more than one owner: {}.", names(owners)),
        Note::ChartNotReleased { release } => format!(
            "The chart of {release} changes and its version does not, so Flux applies the edit only with the chart's \
             next version."
        ),
        Note::SnapshotWouldHelp => {
            "This rests on a guess about the real cluster. `fluxquake snapshot` saves the facts, \
                                    and --snapshot uses them."
                .into()
        }
        Note::SnapshotComesWithTheChange { path } => {
            format!("The change brings the snapshot {path}, which counts only once it is merged.")
        }
        Note::ClusterRuns { program, version, played } => {
            format!("The cluster runs {program} {version}, which could not be installed, so {played} ran.")
        }
        Note::EndsWithFluxDown => {
            "The rehearsal ends where Flux goes down, so the rest of the change is not played.".into()
        }
    }
}

pub fn stand_in(kind: StandInKind) -> &'static str {
    match kind {
        StandInKind::HealthChecks => "Health checks were skipped",
        StandInKind::Hooks => "Hooks, tests and health checks were skipped",
        StandInKind::SkippedHook => "The hook did not run",
        StandInKind::LoosenedSchema => {
            "The chart's schema refers to other files, and values were not checked against those files"
        }
        StandInKind::RandomValues => "Only values that its chart makes up at random differ",
        StandInKind::Signature => "Signatures were not verified",
        StandInKind::UnplayedChart => "The chart was not played",
        StandInKind::ServedSource => "The lab served the source itself",
        StandInKind::UnfetchedSource => "The source was not fetched",
        StandInKind::BootstrapFile => "The empty file was filled in as `flux bootstrap` would",
        StandInKind::EncryptedFile => "Encrypted values were made up",
        StandInKind::Variables => "Variables were made up, or taken from .fluxquake.yaml",
        StandInKind::AppliedByHand => "It was applied before Flux needed it",
        StandInKind::Namespace => "The namespace was created before Flux needed it",
        StandInKind::AnyObjectCrd => "The CRD accepts any object",
        StandInKind::FluxCrd => "The CRD is Flux's own, and its controller did not run",
        StandInKind::SnapshotCrd => "The CRD is from the snapshot, and its operator did not run",
        StandInKind::ControllerCrd => "The CRD comes from the controller version that ran",
        StandInKind::RetiredVersion => "The retired API version was served",
        StandInKind::LenientVariables => "A variable that is not set was empty, as before Flux 2.9",
        StandInKind::StorageClass => "The lab provisioned the volumes of the StorageClass",
        StandInKind::StaticVolume => "The volume has no real storage",
        StandInKind::ErasedVolume => "The volume is assumed to be erased with its PVC",
        StandInKind::KeptVolume => "The volume is assumed to outlive its PVC",
        StandInKind::StatefulSetPvc => "The lab made the PVC for its StatefulSet",
        StandInKind::Webhook => "Webhooks were left out",
        StandInKind::MutatingPolicy => "The policy changed nothing",
        StandInKind::ExtensionServer => "The extension API server was left out",
    }
}

pub fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".")
}
