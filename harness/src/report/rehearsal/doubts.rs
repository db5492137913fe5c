//! The sentences that say why something was not rehearsed, and what to do about it.

use itertools::Itertools;

use super::words::dotted;
use crate::flux::readable;
use crate::model::object::Kind;
use crate::model::rehearsal::{Doubt, FixedBug, Gap, GapKind, Trigger, Unrehearsed};
use crate::model::text::some_of;

const SETTINGS: &str = ".fluxquake.yaml";
const UNFETCHABLE: &str = "is not in git, is suspended, is a Bucket, has a `type` that does not fit its URL, or may be \
                           made from the changed files";

pub fn why(unrehearsed: &Unrehearsed) -> String {
    let reason = reason(unrehearsed);
    match &unrehearsed.trigger {
        Some(Trigger::File(path)) => format!("the change reaches it through {path}, and {reason}"),
        Some(Trigger::Object(id)) => format!("the change reaches it through {id}, and {reason}"),
        Some(Trigger::Itself) | None => reason,
    }
}

fn reason(Unrehearsed { object, doubt, trigger, .. }: &Unrehearsed) -> String {
    let kind = object.qualified_kind();
    match doubt {
        Doubt::OtherCluster => "it applies to another cluster".into(),
        Doubt::OtherSource { source } if trigger.is_none() => format!("{source} was not fetched"),
        Doubt::OtherSource { source } => format!("{source} {UNFETCHABLE}. Pass --map {source}=DIR"),
        Doubt::MappedSourceChanges { source } => {
            format!(
                "it asks for other content from {source}, and the lab has one folder for both the base and the \
                     head"
            )
        }
        Doubt::ChartNotPlayed => {
            format!("its chart was not played, since its source {UNFETCHABLE}. Pass --map SOURCE=DIR")
        }
        Doubt::RemoteChartDependency => {
            "its chart has a dependency that is neither in the repository nor at a URL. Put the dependency into the \
             chart's `charts` folder"
                .into()
        }
        Doubt::HostNotAllowed { host } => {
            format!("it needs files from {host}, which the base does not name. Pass --fetch-host {host}")
        }
        Doubt::NotCached { source } => format!("{source} is not in the cache at that version. Run without --offline"),
        Doubt::FetchFailed { source, message } => format!("{source} cannot be fetched: {message}"),
        Doubt::NoHelmController { message } => {
            format!("helm-controller is needed to play it: {message}. Give a program with --helm")
        }
        Doubt::LaterHelmField { field } => format!("its `{field}` needs helm-controller v1.6 or later. Pass --helm"),
        Doubt::SkippedHook { hook } => {
            format!(
                "{hook} is a hook, which may hold data or clash with an object of that name, and no hook runs in the lab"
            )
        }
        Doubt::UnknownValues { holder } => format!(
            "it takes values from {holder}, which git does not show in plain text. Give those that are no secret under \
             `variables` in {SETTINGS}"
        ),
        Doubt::NoController => "the lab does not have its controller".into(),
        Doubt::MissingFiles { gap } => missing(gap),
        Doubt::FailsAtBase { message } => format!(
            "it fails at the base already: {}. If the real cluster runs it, describe that cluster in {SETTINGS}; if \
             not, pass another --base",
            readable(message)
        ),
        Doubt::Behind { suspended } => format!(
            "it has not followed git since {suspended} was suspended, and the history does not show when that was. \
             Fetch the whole history, or pass the last commit that it applied as --base"
        ),
        Doubt::DependsOnPast => "the verdict depends on what the cluster holds, and Flux may have refused or passed \
                                 over an earlier commit. Pass the commit that the cluster is really at as --base"
            .into(),
        Doubt::Leftover { kind, name, removed_by: Some(commit) } => {
            format!("the cluster may still have data there from the {kind} {name}, which commit {commit:.12} removed")
        }
        Doubt::Leftover { kind, name, removed_by: None } => {
            format!("the cluster may still have data there from the {kind} {name}, which is in git and is not applied")
        }
        Doubt::HistoryCutShort => {
            "an earlier commit may have left data there, and the history is shallow or too long".into()
        }
        Doubt::StuckAt { revision } => format!(
            "the snapshot shows it stuck or suspended at {revision}, which the lab cannot give it. Fetch the whole \
             history, or take a new snapshot once it has caught up"
        ),
        Doubt::OnlyInCluster => "the change reaches it, and only the real cluster has its whole spec".into(),
        Doubt::SetByHand { field } => format!("its `{}` was set by hand in the real cluster", dotted(field)),
        Doubt::NeedsInCluster { needed } => {
            format!("in the real cluster it may need {needed}, and the lab cannot show what the change does to that")
        }
        Doubt::UnreadKind => "the snapshot could not read its kind, so its real replicas are unknown".into(),
        Doubt::AlreadyLive => "the real cluster has it already, and may refuse the update or replace it".into(),
        Doubt::MayOwn { unread: None } => "it may own a PVC, and the snapshot could not read PVCs".into(),
        Doubt::MayOwn { unread: Some(unread) } => {
            format!(
                "it may own {unread}, which owns a PVC or an object of Flux, and whose owners the snapshot does not have"
            )
        }
        Doubt::AlsoApplied { object } => {
            format!("it has applied {object} in the real cluster and not in the lab, and may delete that object")
        }
        Doubt::OtherValues { holder, keys } => {
            format!("the snapshot has other values than git for {} in {holder}", some_of(keys))
        }
        Doubt::OnceStored { message } => {
            format!("it fails unless the stored objects of its CRD have been migrated: {}", readable(message))
        }
        Doubt::MadeUpValue { message } => {
            format!(
                "it fails on a made-up value: {}. Give the real one under `variables` in {SETTINGS}",
                readable(message)
            )
        }
        Doubt::MadeUpName { successor } => {
            format!(
                "it is deleted unless {successor} is the same object. Give the real value under `variables` in {SETTINGS}"
            )
        }
        Doubt::EncryptedVariables { names } => format!("the encrypted value of {} changes", some_of(names)),
        Doubt::EncryptedFields => "an encrypted value of it changes".into(),
        Doubt::MayNotDecrypt { path } => {
            format!("{path} lacks a key that the cluster is known to have, or was edited without SOPS")
        }
        Doubt::PatchedCiphertext => "a patch adds a value to it, and SOPS fails on one that is not encrypted".into(),
        Doubt::NewVariables { names } => {
            format!(
                "git does not show that the cluster has {}. Give it under `variables` in {SETTINGS}",
                some_of(names)
            )
        }
        Doubt::UnsetVariables { names } => format!(
            "git does not set {} at the base, so Flux may be stuck at an earlier commit. Pass that commit as --base, \
             or give the value under `variables` in {SETTINGS}",
            some_of(names)
        ),
        Doubt::NotInGit { needed } => format!("it needs {needed}, which git does not show"),
        Doubt::MakerChanges { maker } => format!("{maker} changes, which makes the Secret with its values"),
        Doubt::NewKind { api_version } => format!(
            "the base does not show that the cluster serves this kind in {api_version}. If it does, add {kind} to \
             `crds` in {SETTINGS}"
        ),
        Doubt::UnknownKind => {
            format!(
                "it is deleted, and nothing says if that erases data. Add {kind} to `dataKinds` or `dataFreeKinds` in {SETTINGS}"
            )
        }
        Doubt::MayBeReplaced => {
            "it may hold data, and `force` deletes it if the real cluster refuses the change".into()
        }
        Doubt::UnknownContents { filled_by: Some(maker) } => {
            format!("it is deleted with all that it holds, which may include objects of {maker}")
        }
        Doubt::UnknownContents { filled_by: None } if object.is(Kind::NAMESPACE) => {
            "it is deleted with all that it holds, and the snapshot could not read every kind".into()
        }
        Doubt::UnknownContents { filled_by: None } => {
            "it is deleted with all objects of its kind, also those that are not in git".into()
        }
        Doubt::UnboundVolume => "it is no longer retained, and is erased at once if its PVC is gone".into(),
        Doubt::ActsOnOthers { action } => format!("its operator may {action}"),
        Doubt::GoesWithItsMaker { maker } => {
            format!("the real cluster has it from {maker}, and Kubernetes may delete it along with that object")
        }
        Doubt::MayBeAdopted { release } => format!("it is deleted, and the chart of {release} may have it too"),
        Doubt::Expires { mark } => format!("`{mark}` causes it to be deleted after a while, though git declares it"),
        Doubt::Autoscaled { by } => format!("{by} may scale it down, and `whenScaled: Delete` then deletes PVCs"),
        Doubt::UnservedWebhook { service } => {
            format!("the API server fails requests unless {service} answers, and git does not show that it will")
        }
        Doubt::UntriedCredentials { used_by } => format!("{used_by} needs these credentials, which the lab cannot try"),
        Doubt::NotFetched => "it changes, and nothing that was played uses it".into(),
        Doubt::SourceNotReady { message } => format!("it did not fetch the head: {}", readable(message)),
        Doubt::UntriedFields { fields } => {
            format!(
                "the lab cannot try what changes in its {}",
                fields.iter().map(|field| format!("`{field}`")).join(", ")
            )
        }
        Doubt::InvalidHealthRule => "an expression in its `healthCheckExprs` may be invalid".into(),
        Doubt::MayNotRead { checked } => {
            format!("it checks the health of {checked}, and git gives its ServiceAccount no right to read that object")
        }
        Doubt::NotReconciled => "Flux did not apply the head to it".into(),
        Doubt::LabFailure { message } => format!("the lab failed: {}", readable(message)),
        Doubt::ForeignFinalizer { finalizer } => {
            format!("its deletion waits for the finalizer {finalizer}, whose controller the lab does not have")
        }
        Doubt::LeftToFinalize { owner } => {
            format!("{owner} has been deleted, and its finalizer deletes this object as soon as Flux runs again")
        }
        Doubt::FollowsOtherRef { reference } => {
            format!("its source follows {reference}, and the base is not on that ref. Pass --base {reference}")
        }
        Doubt::RootChanges => "the change removes a root Kustomization, or edits the Flux Operator's settings that \
                               make one"
            .into(),
        Doubt::BesideTheRoots { object } => format!(
            "{object} changes beside the root Kustomizations, and git does not show what applies it. If Flux \
             reconciles that folder, pass it as --path"
        ),
        Doubt::MergeConflict { target, files } => {
            format!("{target} has moved, and conflicts with the change in {}. Merge it into the change", some_of(files))
        }
        Doubt::LaterFields { fields } => {
            format!("the repository's Flux is too old for what it has in `spec.{}`", fields.join("`, `spec."))
        }
        Doubt::FixedBug { bug } => {
            let what = match bug {
                FixedBug::SkippedObjects => {
                    "an object under `ssa: Ignore`, `ssa: IfNotPresent` or `reconcile: disabled`"
                }
                FixedBug::UnderscoreInName => "beside an RBAC object with an underscore in its name",
            };
            format!("the pinned Flux did not run, and it has a bug in pruning {what}")
        }
        Doubt::UpgradeNotPlayed { to } => format!("the change switches it to {to}, which did not run"),
        Doubt::FlagsNotFollowed { flags } => {
            format!("the change adds or removes {}, which the lab cannot follow", flags.join(" "))
        }
        Doubt::FluxDependsOnIt => "Flux's own pods depend on what changes in it, and no pod runs in the lab".into(),
        Doubt::RestsOnSecret => "its verdict rests on a value that is hidden, since a Secret has the same value".into(),
    }
}

fn missing(Gap { path, kind }: &Gap) -> String {
    match kind {
        GapKind::Remote(entries) => {
            let entries = entries.iter().map(|entry| entry.rsplit('@').next().unwrap_or(entry)).collect_vec();
            format!("it was built without {}, which was not fetched", some_of(&entries))
        }
        GapKind::Submodule => format!("it reads the submodule {path}, whose files are not at hand"),
        GapKind::NotLoaded | GapKind::TooLarge => format!("it was built without {path}, which is too large"),
        GapKind::TooComplex => format!("it was built without {path}, whose YAML aliases or depth are past the limits"),
        GapKind::Filtered => {
            format!("a git filter decides what is committed for {path}. Commit the file, and rehearse again")
        }
        GapKind::BadArchive => format!("{path} is damaged, has a path that leads outside it, or is past the limits"),
        GapKind::Unreadable => format!("{path} is not valid YAML, and so cannot be checked for what it would fetch"),
    }
}
