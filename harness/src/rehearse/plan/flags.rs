//! The flags that a repository gives its controllers, and which of them the lab's controllers get.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use super::instance;
use crate::flux;
use crate::model::json::texts;
use crate::model::object::{Object, World};
use crate::model::text::fits;
use crate::model::version::Controller;
use crate::model::yaml;

pub const STRICT: &str = "--feature-gates=StrictPostBuildSubstitutions";
const ALL: &[Controller] = &Controller::ALL;
const APPLIERS: &[Controller] = &[Controller::Kustomize, Controller::Helm];

/// Each flag with the controllers that take it. Another controller would refuse to start with it.
type Table = [(&'static [Controller], &'static str)];

/// These change what Flux does, and reach nothing outside the lab.
const FOLLOWED: &Table = &[
    (ALL, "--watch-all-namespaces"),
    (APPLIERS, "--default-service-account --no-cross-namespace-refs"),
    (&[Controller::Kustomize], STRICT),
    (&[Controller::Helm], "--feature-gates=UseHelm3Defaults --feature-gates=DefaultToRetryOnFailure"),
];
/// These change how fast Flux works, what it logs or where it listens, and not what it applies or deletes.
const IRRELEVANT: &Table = &[
    (ALL, "--log-* --*-addr --*leader-election* --concurrent --requeue-dependency --*-retry-delay --kube-api-*"),
    (ALL, "--interval-jitter-percentage --graceful-shutdown-timeout --token-cache-* --feature-gates=Cache*"),
    (APPLIERS, "--http-retry --watch-configs-label-selector --override-manager* --feature-gates=DirectSourceFetch"),
    (APPLIERS, "--feature-gates=CancelHealthCheckOnNewRevision --feature-gates=DisableConfigWatchers"),
    (&[Controller::Source], "--storage-path --helm-cache-* --artifact-retention-*"),
    (&[Controller::Helm], "--oom-watch-* --feature-gates=OOMWatch --http-timeout"),
    (
        &[Controller::Kustomize],
        "--concurrent-ssa --feature-gates=DisableStatusPollerCache --feature-gates=GroupChangeLog",
    ),
    (&[Controller::Kustomize], "--feature-gates=DisableFailFastBehavior --feature-gates=DisableCommitStatusEvent"),
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sorted {
    pub followed: Vec<String>,
    pub unfollowed: BTreeSet<String>,
}

/// Those of its Deployment, and of the Flux Operator's settings. `written` are those settings as their file has them.
pub fn of(controller: Controller, live: &World, written: Option<&Value>) -> Sorted {
    let mut words = live.get(&flux::deployment_id(controller)).map(arguments_of).unwrap_or_default();
    let applied = live.of(instance::FLUX_INSTANCE).find_map(instance::settings_in);
    if let Some(settings) = applied.or(written) {
        words.extend(of_instance(controller, settings));
    }

    let mut sorted = Sorted::default();
    for flag in one_word_each(&words) {
        let is_in = |table: &Table| {
            table.iter().any(|(controllers, patterns)| controllers.contains(&controller) && is_among(&flag, patterns))
        };
        if is_in(FOLLOWED) {
            sorted.followed.push(flag);
        } else if !is_in(IRRELEVANT) {
            sorted.unfollowed.insert(flag);
        }
    }
    // This is the default, and to pass it would restart the controller.
    sorted.followed.retain(|flag| flag != "--watch-all-namespaces" && flag != "--watch-all-namespaces=true");
    sorted
}

pub fn arguments_of(deployment: &Object) -> Vec<String> {
    let arguments = deployment.items("/spec/template/spec/containers/0/args");
    arguments.iter().filter_map(Value::as_str).map(String::from).collect()
}

/// Whether every controller takes the flag, and it does not change what they do.
pub fn is_irrelevant(flag: &str) -> bool {
    IRRELEVANT.iter().any(|(controllers, patterns)| *controllers == ALL && is_among(flag, patterns))
}

fn is_among(flag: &str, patterns: &str) -> bool {
    patterns.split(' ').any(|pattern| fits(pattern, name_of(flag)))
}

fn of_instance(controller: Controller, settings: &Value) -> Vec<String> {
    let mut words = Vec::new();
    if instance::is_multitenant(settings) && APPLIERS.contains(&controller) {
        let account = settings["cluster"]["tenantDefaultServiceAccount"].as_str().unwrap_or("default");
        words.extend(["--no-cross-namespace-refs=true".into(), format!("--default-service-account={account}")]);
    }
    for patch in settings["kustomize"]["patches"].as_array().into_iter().flatten() {
        let content = yaml::first_leniently(patch["patch"].as_str().unwrap_or_default()).unwrap_or_default();
        if selects(&patch["target"], &content, controller) {
            let arguments = texts(&content).into_iter().filter(|text| text.starts_with("--"));
            words.extend(arguments.map(String::from));
        }
    }
    words
}

/// A patch without a target is for the object that it names. A target's name is a regular expression.
fn selects(target: &Value, patch: &Value, controller: Controller) -> bool {
    let name = if target.is_null() { &patch["metadata"]["name"] } else { &target["name"] };
    let is_named =
        |pattern: &str| Regex::new(&format!("^({pattern})$")).is_ok_and(|name| name.is_match(controller.name()));
    target["kind"].as_str().is_none_or(|kind| kind == "Deployment") && name.as_str().is_none_or(is_named)
}

/// Writes `--name value` as `--name=value`, and gives each feature gate a flag of its own.
fn one_word_each(words: &[String]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for word in words {
        match joined.last_mut() {
            Some(flag) if !word.starts_with("--") && !flag.contains('=') => *flag += &format!("={word}"),
            _ => joined.push(word.clone()),
        }
    }
    let split = |flag: String| match flag.strip_prefix("--feature-gates=") {
        Some(gates) => gates.split(',').map(|gate| format!("--feature-gates={}", gate.trim())).collect(),
        None => vec![flag],
    };
    joined.into_iter().flat_map(split).collect()
}

/// The flag without its value.
fn name_of(flag: &str) -> &str {
    let is_gate = flag.starts_with("--feature-gates=");
    let cut = if is_gate { flag.rsplit_once('=') } else { flag.split_once('=') };
    cut.map_or(flag, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flag_is_followed_passed_over_or_named() {
        let arguments = ["--log-level=info", "--default-service-account", "tenant", "--insecure-kubeconfig-exec"];
        let gates = "--feature-gates=OOMWatch=true,StrictPostBuildSubstitutions=false,Later=true";
        let patch = json!([{"op": "add", "path": "/args/-", "value": gates}]).to_string();
        let target = json!({"kind": "Deployment", "name": "(kustomize-controller|helm-controller)"});
        let settings = json!({"kustomize": {"patches": [{"target": target, "patch": patch}]}});
        let metadata = json!({"name": "kustomize-controller", "namespace": flux::NAMESPACE});
        let spec = json!({"template": {"spec": {"containers": [{"args": arguments}]}}});
        let mut live = World::default();
        live.insert(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}).into());

        let sorted = of(Controller::Kustomize, &live, Some(&settings));
        assert_eq!(sorted.followed, ["--default-service-account=tenant", &format!("{STRICT}=false")]);
        let unfollowed = ["--feature-gates=Later=true", "--feature-gates=OOMWatch=true", "--insecure-kubeconfig-exec"];
        assert_eq!(Vec::from_iter(sorted.unfollowed), unfollowed);
        assert_eq!(of(Controller::Source, &live, Some(&settings)), Sorted::default());
    }
}
