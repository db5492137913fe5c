//! Makes a HelmRelease playable: its chart comes from the lab's git, and nothing waits for a pod or leaves the lab.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::adapter::{SERVED, remove};
use super::checkout::Sides;
use super::limits::{differs, reads_a_changed_file};
use super::subject::{Served, Subject};
use crate::flux::{Owner, helm};
use crate::judge::rehearsal::original;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::tree::join;
use crate::model::version::Spec;
use crate::scenario::driver::NEVER;

/// Where the chart of a HelmRelease is in the lab.
pub struct LocalChart<'a> {
    pub source: ObjectId,
    /// The name of the lab's repository.
    pub repository: &'a str,
    pub served: &'a Served,
}

/// The lab can only adapt an object that is applied whole, and Helm 3 sends patches.
pub fn require(helm: &Spec) -> Result<()> {
    let applies_whole = helm.version().is_none_or(|it| (it.major, it.minor) >= (1, 5));
    ensure!(applies_whole, "a rehearsal needs helm-controller v1.5 or later, and this is {helm}");
    Ok(())
}

pub fn adapt(manifest: &Object, chart: &LocalChart, spec: &mut Value) {
    spec["chart"] = json!({"metadata": {"labels": {SERVED: chart.repository}}, "spec": chart.template(manifest)});
    // Drift correction would undo what the lab has adapted, and the others wait for what only a real cluster has.
    remove(spec, &["chartRef", "driftDetection", "dependsOn", "test", "healthCheckExprs", "waitStrategy"]);
    (spec["interval"], spec["timeout"]) = (NEVER.into(), "30s".into());
    // A schema can refer to any URL or file.
    let settings = json!({
        "install": {"serverSideApply": true, "disableSchemaValidation": true},
        "upgrade": {"serverSideApply": "enabled", "disableSchemaValidation": true, "force": false},
        "rollback": {"serverSideApply": "enabled", "force": false},
        "uninstall": {},
    });
    json_patch::merge(spec, &settings);
    for action in ["install", "upgrade", "rollback", "uninstall"] {
        let action = &mut spec[action];
        json_patch::merge(action, &json!({"disableWait": true, "disableHooks": true, "timeout": null}));
        // Each further try would end as the last did, and some ask for no end at all.
        if let Some(retries) = action.pointer_mut("/remediation/retries").filter(|retries| **retries != 0) {
            *retries = 1.into();
        }
        if action["strategy"]["name"] == "RetryOnFailure" {
            action["strategy"]["retryInterval"] = NEVER.into();
        }
    }
}

/// What the change does to a played release, and the rehearsal cannot show.
pub fn notes(worlds: &Sides<&World>, subject: &Subject) -> Vec<String> {
    let note = |head: Owner| {
        let base = Owner::find(&head.id(), worlds.base).filter(|_| head.label(SERVED).is_some())?;
        let [before, after] = [base, head].map(|it| original(&it));
        let origin = helm::origin(&after);
        if !origin.is(Kind::GIT_REPOSITORY) {
            let [old, new] = [&before, &after].map(|it| it.text("/spec/chart/spec/version"));
            return (old != new || differs(&origin, worlds)).then(|| {
                format!("{} may get another version of its chart. That is not rehearsed: the mapped folder stands for both.", head.id())
            });
        }
        let is_unreleased =
            reads_a_changed_file(head, worlds.head, subject) && base.applied_revision() == head.applied_revision();
        (is_unreleased && head.holds("Ready")).then(|| {
            format!(
                "The chart of {} changes and its version does not, so that takes effect only with its next version.",
                head.id()
            )
        })
    };
    worlds.head.of(Kind::HELM_RELEASE).filter_map(Owner::of).filter_map(note).collect()
}

impl LocalChart<'_> {
    fn template(&self, manifest: &Object) -> Value {
        let mut template =
            manifest["spec"]["chart"].get("spec").filter(|it| it.is_object()).cloned().unwrap_or(json!({}));
        remove(&mut template, &["verify", "version", "interval"]);
        template["sourceRef"] =
            json!({"kind": self.source.kind, "namespace": self.source.namespace, "name": self.source.name});
        let origin = helm::origin(manifest);
        if origin.is(Kind::HELM_REPOSITORY) || origin.is(Kind::OCI_REPOSITORY) {
            // The mapped folder is the chart itself, or has each chart under its name.
            let is_chart = self.served.files.head.tree.file("Chart.yaml").is_some();
            let folder = template["chart"].as_str().filter(|_| !is_chart).unwrap_or_default().to_owned();
            let files = template["valuesFiles"].as_array().into_iter().flatten().filter_map(Value::as_str);
            template["valuesFiles"] = files.map(|file| join(&folder, file)).collect();
            template["chart"] = format!("./{folder}").into();
        }
        template
    }
}
