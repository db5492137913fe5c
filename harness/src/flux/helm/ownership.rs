//! A HelmRelease as the owner of the objects in its release.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Target, origin, progress, storage};
use crate::flux::health::HealthRules;
use crate::flux::{
    FINALIZER, Flags, FluxObject, HealthChecks, Ownership, Phase, Undoing, conventions, dependencies, duration_at,
};
use crate::model::history::Verb;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

const KEEP: &str = "helm.sh/resource-policy";
/// It is the name of no artifact, so the newest counts.
const NEWEST_CHART: &str = "the newest chart";
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(5);

pub struct HelmReleases;

impl Ownership for HelmReleases {
    fn controller(&self) -> Controller {
        Controller::Helm
    }

    fn kind(&self) -> Kind {
        Kind::HELM_RELEASE
    }

    fn looks_after(&self, release: &Object) -> bool {
        release.finalizers().any(|it| it == FINALIZER) || release["status"]["lastAttemptedGeneration"].is_number()
    }

    fn is_bookkeeping(&self, id: &ObjectId) -> bool {
        storage::is_revision(id) || id.is(Kind::HELM_CHART)
    }

    fn dry_runs_first(&self) -> bool {
        false
    }

    fn applies_with(&self, verb: Verb) -> bool {
        matches!(verb, Verb::Apply | Verb::Create | Verb::Patch | Verb::Update)
    }

    /// Hooks and what is in `crds/` have its labels too, but are no part of the release.
    fn owner_of(&self, object: &Object) -> Option<ObjectId> {
        labelled(object).filter(|_| release_of(object).is_some() && object.annotation("helm.sh/hook").is_none())
    }

    fn protection(&self, object: &Object) -> Option<String> {
        object.annotation(KEEP).filter(|it| it.trim().eq_ignore_ascii_case("keep")).map(|_| format!("{KEEP}: keep"))
    }

    fn exclusion(&self, _: &Object) -> Option<String> {
        None
    }

    fn hands_off(&self, _: &Object) -> Option<String> {
        None
    }

    /// It has one since v1.5, and deletes nothing by it.
    fn inventory(&self, release: &Object) -> BTreeSet<ObjectId> {
        conventions::status_inventory(release)
    }

    fn tracked(&self, release: &Object, world: &World) -> BTreeSet<ObjectId> {
        let targets = Target::in_status(release).into_iter().chain([Target::of(release)]);
        targets.flat_map(|target| storage::tracked(&target, world)).collect()
    }

    fn records(&self, release: &Object) -> Vec<ObjectId> {
        let newest = &release["status"]["history"][0]["version"];
        Target::in_status(release).iter().map(|target| storage::revision_id(target, newest)).collect()
    }

    fn recorded_in(&self, object: &Object) -> Vec<ObjectId> {
        storage::listed(object)
    }

    fn has_only_borrowed(&self, first_version: &Object, last_version: &Object) -> bool {
        release_of(last_version).is_some() && release_of(first_version) != release_of(last_version)
    }

    fn forbids_change(&self, before: &Object, after: &Object, world: &World) -> Option<String> {
        let release = world.get(&labelled(after)?)?;
        let action = action(release);
        if after.is(Kind::CRD) && release_of(after).is_none() && before.generation() != after.generation() {
            let default = if release["status"]["history"][0].is_null() { "Create" } else { "Skip" };
            let policy = action["crds"].as_str().unwrap_or(default);
            return (policy != "CreateReplace").then(|| format!("crds: {policy}"));
        }
        let is_refused = action["disableTakeOwnership"] == true && self.has_only_borrowed(before, after);
        is_refused.then(|| "disableTakeOwnership: true".into())
    }

    fn undoing(&self, release: &Object) -> Undoing {
        let remediates =
            release.condition("Reconciling").is_some_and(|it| it.message.starts_with("Running 'uninstall'"));
        let is_asked_for = release["status"]["lastAttemptedReleaseAction"] == "upgrade"
            && release["spec"]["upgrade"]["remediation"]["strategy"] == "uninstall";
        if remediates && is_asked_for { Undoing::Everything } else { Undoing::FailedAttempt }
    }

    fn corrects_drift(&self, release: &Object, manifest: &Object) -> bool {
        const KEY: &str = "helm.toolkit.fluxcd.io/driftDetection";
        release["spec"]["driftDetection"]["mode"] == "enabled"
            && ![manifest.label(KEY), manifest.annotation(KEY)].contains(&Some("disabled"))
    }

    fn phase(&self, release: &Object) -> Option<(Phase, Option<i64>)> {
        progress::phase(release)
    }

    /// The longest of its actions' timeouts.
    fn timeout(&self, release: &Object) -> Option<Duration> {
        let actions = ["install", "upgrade", "test", "rollback", "uninstall"].into_iter();
        let of_actions = actions.filter_map(|action| duration_at(release, &format!("/spec/{action}/timeout")));
        of_actions.chain([duration_at(release, "/spec/timeout").unwrap_or(DEFAULT_TIMEOUT)]).max()
    }

    fn prunes(&self, _: &Object) -> bool {
        true
    }

    fn prunes_when_deleted(&self, release: &Object) -> bool {
        !release.is_suspended()
    }

    fn source(&self, release: &Object) -> ObjectId {
        let (origin, name) = (origin(release), format!("{}-{}", release.namespace(), release.name()));
        if release["spec"]["chartRef"].is_null() { Kind::HELM_CHART.id(&origin.namespace, &name) } else { origin }
    }

    fn value_holders(&self, release: &Object) -> Vec<ObjectId> {
        conventions::holders(release, "/spec/valuesFrom")
    }

    fn attempted_revision<'o>(&self, release: &'o Object) -> &'o str {
        if progress::is_preparing(release) { NEWEST_CHART } else { progress::attempted_chart(release) }
    }

    fn applied_revision<'o>(&self, release: &'o Object) -> &'o str {
        let deployed = release.items("/status/history").iter().find(|it| it["status"] == "deployed");
        deployed.and_then(|it| it["chartVersion"].as_str()).unwrap_or_default()
    }

    fn claims_success(&self, release: &Object) -> bool {
        let ready = release.condition("Ready").filter(|ready| ready.status == "True");
        ready.is_some_and(|ready| ready.observed_generation == Some(release.generation()))
            && !release.is_terminating()
            && release.condition("Reconciling").is_none()
    }

    fn has_built(&self, release: &Object) -> bool {
        self.claims_success(release)
    }

    fn is_checking_health(&self, release: &Object) -> bool {
        progress::is_releasing(release)
    }

    fn health_checks(&self, _: &Object) -> HealthChecks {
        HealthChecks::Written(waits_for)
    }

    fn health_rules(&self, release: &Object) -> Result<HealthRules, String> {
        HealthRules::of(release)
    }

    fn is_remote(&self, release: &Object) -> bool {
        !release["spec"]["kubeConfig"].is_null()
    }

    fn account(&self, release: &Object, flags: Flags) -> Option<ObjectId> {
        conventions::account(release, flags)
    }

    fn forbidden_reference(&self, release: &Object, flags: Flags) -> Option<ObjectId> {
        conventions::if_forbidden(origin(release), release, flags)
    }

    fn dependencies(&self, release: &Object) -> Vec<ObjectId> {
        dependencies::of(release).map(|(id, _)| id).collect()
    }

    fn is_ready_for(&self, release: &Object, dependency: &Object, flags: Flags) -> Result<bool, String> {
        dependencies::is_ready(release, dependency, dependencies::is_up_to_date(dependency), flags)
    }

    fn ignored_fields<'o>(&self, release: &'o Object, manifest: &Object) -> Vec<&'o str> {
        conventions::ignored_fields(release.items("/spec/driftDetection/ignore"), manifest)
    }
}

fn labelled(object: &Object) -> Option<ObjectId> {
    let namespace = object.label("helm.toolkit.fluxcd.io/namespace")?;
    Some(Kind::HELM_RELEASE.id(namespace, object.label("helm.toolkit.fluxcd.io/name")?))
}

/// The namespace and name of the release that has written the object last.
fn release_of(object: &Object) -> Option<(&str, &str)> {
    object.annotation("meta.helm.sh/release-namespace").zip(object.annotation("meta.helm.sh/release-name"))
}

/// The settings of the install or the upgrade that is under way, or was last.
fn action(release: &Object) -> &serde_json::Value {
    let running = release.condition("Reconciling").and_then(|it| it.message.split('\'').nth(1));
    &release["spec"][running.unwrap_or(release.text("/status/lastAttemptedReleaseAction"))]
}

/// Whether a release that has turned Ready has had to wait for this object.
fn waits_for(release: &Object, object: &Object) -> bool {
    // Helm 3 knows only a few kinds, and is content with most of a workload's pods. It came with no inventory.
    let is_helm_3 = release["status"]["inventory"].is_null() || release["spec"]["waitStrategy"]["name"] == "legacy";
    let has_one_pod = object.id().group == "apps" && object["spec"]["replicas"] == 1;
    let is_known = !is_helm_3 || has_one_pod || object.is(Kind::CLAIM) || object.is(Kind::JOB);
    let action = action(release);
    is_known && action["disableWait"] != true && !(object.is(Kind::JOB) && action["disableWaitForJobs"] == true)
}
