//! Admission policies, which the API server puts into force up to a second after it has stored them.

use anyhow::Result;
use serde_json::{Value, json};

use super::Lab;
use crate::model::object::Object;

pub const API_VERSION: &str = "admissionregistration.k8s.io/v1";

/// A policy that refuses the requests for which `condition` holds, and its binding.
pub fn policy(name: &str, rules: &Value, condition: &str, message: &str) -> Vec<Object> {
    let validation = json!({"expression": format!("!({condition})"), "message": message});
    let specs = [
        (
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": {"resourceRules": rules}, "validations": [validation]}),
        ),
        ("ValidatingAdmissionPolicyBinding", json!({"policyName": name, "validationActions": ["Deny"]})),
    ];
    let manifest =
        |(kind, spec)| json!({"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec});
    specs.map(manifest).map(Object::from).into()
}

/// Waits until all policies so far are in force. They are loaded together, so it is enough that a newer one is.
pub async fn await_policies(lab: &Lab) -> Result<()> {
    let (api, name) = (&lab.access.backstage, format!("fluxquake-{}", lab.journal().read().history.entries.len()));
    let rules = json!([{"apiGroups": ["coordination.k8s.io"], "apiVersions": ["v1"], "resources": ["leases"], "operations": ["CREATE"]}]);
    let newest = policy(&name, &rules, &format!("object.metadata.name == '{name}'"), "in force");
    for manifest in &newest {
        api.apply(manifest).await?;
    }
    let metadata = json!({"name": name, "namespace": "kube-system"});
    let probe = json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}).into();
    let pending = || async {
        Ok(api.objection_to(&probe).await?.is_none().then(|| "admission policies to come into force".into()))
    };
    lab.activity.until(pending).await?;
    for manifest in &newest {
        api.delete(&manifest.id()).await?;
    }
    Ok(())
}
