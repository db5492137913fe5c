//! The parts of Flux's API that a controller can ignore.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

const KINDS: [&str; 3] = ["Kustomization", "GitRepository", "OCIRepository"];

/// Each annotation, and the text that kustomize-controller makes its key or its value from.
const ANNOTATIONS: [(&str, &str); 7] = [
    ("prune: disabled", "%s/prune"),
    ("reconcile: disabled", "%s/reconcile"),
    ("force: enabled", "%s/force"),
    ("ssa:", "%s/ssa"),
    ("ssa: IfNotPresent", "IfNotPresent"),
    ("decrypt: disabled", "%s/decrypt"),
    ("substitute: disabled", "kustomize.toolkit.fluxcd.io/substitute"),
];
const SHARED_FLAGS: [&str; 3] = ["--default-service-account", "--watch-all-namespaces", "--watch-label-selector"];
const KUSTOMIZE_FLAGS: [&str; 12] = [
    "--default-decryption-service-account",
    "--default-kubeconfig-service-account",
    "--feature-gates=AdditiveCELDependencyCheck",
    "--feature-gates=ExternalArtifact",
    "--feature-gates=StrictPostBuildSubstitutions",
    "--insecure-kubeconfig-exec",
    "--insecure-kubeconfig-tls",
    "--no-cross-namespace-refs",
    "--no-remote-bases",
    "--override-manager",
    "--sops-age-secret",
    "--sops-vault-configmap",
];
/// These would do harm if they came on by themselves.
const UNSAFE_FLAGS: [&str; 3] =
    ["--insecure-kubeconfig-exec", "--insecure-kubeconfig-tls", "--feature-gates=ExternalArtifact=true"];

/// docs/coverage.md says why. Each stands for the fields inside it too.
const OUT_OF_REACH: [&str; 12] = [
    "Kustomization decryption.serviceAccountName",
    "Kustomization sourceRef.apiVersion",
    "GitRepository serviceAccountName",
    "OCIRepository insecure",
    "OCIRepository provider",
    "OCIRepository timeout",
    "OCIRepository verify.matchOIDCIdentity",
    "OCIRepository verify.trustedRootSecretRef",
    "kustomize --default-decryption-service-account",
    "kustomize --default-kubeconfig-service-account",
    "kustomize --sops-vault-configmap",
    "source --default-service-account",
];

pub struct Defect {
    /// Two parts with a space between them: whose it is, and what is ignored.
    pub name: String,
    pub flaw: Flaw,
}

pub enum Flaw {
    IgnoresField { field: String, siblings: BTreeSet<String> },
    Misspells(&'static str),
    DropsFlag(&'static str),
    AddsFlag(&'static str),
}

impl Defect {
    /// What the docs call it, if no scenario can notice it.
    pub fn out_of_reach(&self) -> Option<&'static str> {
        let is_it = |listed: &&str| self.name == *listed || self.name.starts_with(&format!("{listed}."));
        Some(OUT_OF_REACH.into_iter().find(is_it)?.split_once(' ')?.1)
    }

    /// Whether its name holds one of these, if there is any.
    pub fn is_among(&self, parts: &[String]) -> bool {
        parts.is_empty() || parts.iter().any(|part| self.name.contains(part))
    }

    pub fn is_named_in(&self, scenario: &str) -> bool {
        let (owner, what) = self.name.split_once(' ').unwrap_or_default();
        match &self.flaw {
            Flaw::IgnoresField { .. } => {
                (owner == "Kustomization" || scenario.contains(owner))
                    && what.split('.').all(|key| scenario.contains(&format!("{key}:")))
            }
            Flaw::Misspells(_) => scenario.contains(what),
            Flaw::DropsFlag(flag) | Flaw::AddsFlag(flag) => {
                scenario.contains(flag.trim_start_matches("--feature-gates=").trim_end_matches("=true"))
            }
        }
    }
}

/// The fields are read from the controller's `crds`, so that a new one cannot be overlooked.
pub fn of(component: &str, crds: &str) -> Result<Vec<Defect>> {
    let mut defects = Vec::new();
    for crd in serde_saphyr::from_multiple::<Value>(crds)? {
        let Some(kind) = KINDS.into_iter().find(|kind| crd["spec"]["names"]["kind"] == *kind) else { continue };
        let mut versions = crd["spec"]["versions"].as_array().into_iter().flatten();
        let stored = versions.find(|version| version["storage"] == true).context("a CRD stores no version")?;
        add_fields(&format!("{kind} "), &stored["schema"]["openAPIV3Schema"]["properties"]["spec"], &mut defects);
    }
    let dropped = |flag| Defect { name: format!("{component} {flag}"), flaw: Flaw::DropsFlag(flag) };
    defects.extend(SHARED_FLAGS.map(dropped));
    if component == "kustomize" {
        defects.extend(KUSTOMIZE_FLAGS.map(dropped));
        defects.extend(UNSAFE_FLAGS.map(|flag| Defect { name: format!("always {flag}"), flaw: Flaw::AddsFlag(flag) }));
        defects.extend(
            ANNOTATIONS.map(|(name, text)| Defect { name: format!("annotation {name}"), flaw: Flaw::Misspells(text) }),
        );
    }
    Ok(defects)
}

fn add_fields(prefix: &str, schema: &Value, defects: &mut Vec<Defect>) {
    let Some(fields) = schema.get("items").unwrap_or(schema)["properties"].as_object() else { return };
    for (field, schema) in fields {
        let flaw = Flaw::IgnoresField { field: field.clone(), siblings: fields.keys().cloned().collect() };
        defects.push(Defect { name: format!("{prefix}{field}"), flaw });
        add_fields(&format!("{prefix}{field}."), schema, defects);
    }
}
