//! What a Kustomization would apply and refer to, told from its spec and its files without building them. Names are
//! patterns, with `*` for what only the build would show.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::cluster::ClusterPlan;
use super::reach::Reach;
use super::readers::{self, RESOURCE_SET};
use super::revision::Revision;
use super::{artifacts, charts, flags, kinds, parts, standing, variables};
use crate::flux::{self, Flags, Owner};
use crate::model::json::{keyed_texts, texts};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::text::fits;
use crate::model::tree::join;

pub const RBAC: &str = "rbac.authorization.k8s.io";
/// Objects of these groups and kinds decide what becomes of objects that they do not name.
const RULING_GROUPS: [&str; 5] = [
    Kind::KUSTOMIZATION.group,
    RESOURCE_SET.group,
    artifacts::GENERATOR.group,
    "admissionregistration.k8s.io",
    "apiregistration.k8s.io",
];
const RULING_KINDS: [&str; 4] = ["ResourceQuota", "LimitRange", "StorageClass", "HelmChart"];
/// With these keys a kustomization.yaml can give any object any name.
const RENAMING: [&str; 6] = ["replacements", "vars", "transformers", "generators", "helmCharts", "configurations"];
/// Two objects of such a kind and one name are the same only if they are in one namespace.
const NAMESPACED: [&str; 12] = [
    "ConfigMap",
    "Secret",
    "Service",
    "ServiceAccount",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Ingress",
    "HelmRelease",
    "OCIRepository",
];

#[derive(Default)]
pub struct Outline {
    /// The kind and the name of each object that it applies, gives rights to, or has an operator make.
    provided: BTreeSet<(String, String)>,
    /// The names that its objects refer to.
    mentioned: BTreeSet<String>,
    namespaces: BTreeSet<String>,
    /// What the Kustomization itself needs.
    pub inputs: Vec<ObjectId>,
    pub kinds_used: BTreeSet<ObjectId>,
    pub kinds_defined: BTreeSet<ObjectId>,
    /// Whether it may claim a node port or a cluster IP.
    pub has_fixed_address: bool,
    /// Whether it may bear on anything in the cluster, as a parent or an admission policy does.
    pub rules_others: bool,
    /// Whether its files show all that it applies.
    pub is_whole: bool,
}

impl Outline {
    /// It covers the files of both sides. `None` if the lab does not serve its source.
    pub fn of(kustomization: &Object, written: &World, plan: &ClusterPlan) -> Option<Self> {
        let source = readers::source_of(kustomization, written);
        let served = readers::served_for(&source, written, plan)?;
        let includes_others = written.get(&source).is_some_and(|source| !standing::included_by(source).is_empty());
        let inputs = needs_of(kustomization, written);
        let mut outline = Self { inputs, is_whole: !includes_others, ..Self::default() };
        let reach = Reach::of(kustomization, &served.revisions.base);
        outline.add(kustomization, &reach, &served.revisions.base, written, plan);
        let at_head = Reach::of(kustomization, &served.revisions.head);
        if reach.files != at_head.files || !served.changed.is_disjoint(&reach.files) {
            outline.add(kustomization, &at_head, &served.revisions.head, written, plan);
        }
        outline.rules_others |= !outline.is_whole;
        Some(outline)
    }

    pub fn has_kind(&self, kind: Kind) -> bool {
        self.provided.iter().any(|(own, _)| own == kind.kind)
    }

    pub fn is_in(&self, namespace: &str) -> bool {
        namespace.is_empty() || self.namespaces.iter().any(|own| fits(own, namespace))
    }

    pub fn provides(&self, id: &ObjectId) -> bool {
        self.is_in(&id.namespace) && self.provided.iter().any(|(kind, name)| *kind == id.kind && fits(name, &id.name))
    }

    pub fn mentions(&self, id: &ObjectId) -> bool {
        self.inputs.contains(id)
            || (self.is_in(&id.namespace) && self.mentioned.iter().any(|name| fits(name, &id.name)))
    }

    /// Whether it could make a difference which of the two gets a commit first.
    pub fn may_affect(&self, other: &Self, plays_releases: bool) -> bool {
        let is_broad = self.rules_others || self.has_kind(Kind::CRD) || self.has_kind(Kind::VOLUME);
        let shares_a_namespace =
            self.namespaces.iter().any(|own| other.namespaces.iter().any(|its| may_agree(own, its)));
        let has_the_same = |(kind, name): &(String, String)| {
            let may_meet = shares_a_namespace || !NAMESPACED.contains(&kind.as_str());
            let holds_the_other =
                kind == Kind::NAMESPACE.kind && other.namespaces.iter().any(|its| may_agree(name, its));
            let mut same_kind = other.provided.iter().filter(|(its, _)| its == kind);
            holds_the_other || (may_meet && same_kind.any(|(_, its)| may_agree(name, its)))
        };
        let has_roles = self.provided.iter().any(|(kind, _)| kind.contains("Role"));
        let acts_as_an_account = other.inputs.iter().any(|input| input.is(Kind::SERVICE_ACCOUNT));
        is_broad
            || self.provided.iter().any(has_the_same)
            || other.inputs.iter().any(|input| self.provides(input))
            || (has_roles && acts_as_an_account)
            || (self.has_fixed_address && other.has_fixed_address)
            // A chart may have any object.
            || (plays_releases && self.has_kind(Kind::HELM_RELEASE) && shares_a_namespace)
    }

    fn add(&mut self, kustomization: &Object, reach: &Reach, side: &Revision, written: &World, plan: &ClusterPlan) {
        let spec = &kustomization["spec"];
        let settings = ["patches", "targetNamespace", "namePrefix", "nameSuffix"].map(|key| (key, spec[key].clone()));
        let mut parts = parts::of_files(&reach.files, side);
        parts.extend(parts::of_value(settings.into_iter().collect()));
        self.is_whole &= !reach.has_unknown_manifests && reach.files.iter().all(|path| side.gap_at(path).is_none());

        let has_affixes = parts.iter().any(|part| part["namePrefix"].is_string() || part["nameSuffix"].is_string());
        let pattern = |text: &str| variables::as_pattern(text, |name| value_of(name, kustomization, written));
        let name = |text: &str| if has_affixes { format!("*{}*", pattern(text)) } else { pattern(text) };
        for manifest in &reach.manifests {
            self.provided.extend(provided_by(manifest).into_iter().map(|(kind, text)| (kind.into(), name(text))));
            self.kinds_used.insert(kinds::kind_of(&manifest.id()));
            self.kinds_defined.extend(kinds::defined_by(manifest));
            self.rules_others |= rules_others(manifest, plan);
        }
        for part in parts.iter().filter(|part| !part.is(Kind::CRD)) {
            for (field, kind) in [("/configMapGenerator", Kind::CONFIG_MAP), ("/secretGenerator", Kind::SECRET)] {
                let generated = part.items(field).iter().filter_map(|generator| generator["name"].as_str());
                self.provided.extend(generated.map(|text| (kind.kind.into(), name(text))));
            }
            for (key, text) in keyed_texts(part) {
                if key.ends_with("amespace") {
                    self.namespaces.insert(pattern(text));
                } else if key == "name" || key.ends_with("Name") {
                    self.mentioned.insert(name(text));
                }
            }
            // A chart may use any of its values as a name.
            self.mentioned.extend(texts(&part["spec"]["values"]).into_iter().filter(|text| is_name(text)).map(name));
            self.has_fixed_address |= has_fixed_address(part);
            self.rules_others |= may_rename(part) || reads_the_repository(part, side, plan);
        }
    }
}

/// What an owner cannot be played without, and whose health it waits for.
pub fn needs_of(object: &Object, written: &World) -> Vec<ObjectId> {
    let Some(owner) = Owner::of(object) else { return Vec::new() };
    let flags = flags::of(owner.rules.controller(), written, None).followed;
    let sources = [owner.source(), readers::source_of(object, written)];
    let mut needs: Vec<_> = sources.into_iter().chain(owner.value_holders()).chain(owner.dependencies()).collect();
    needs.extend(owner.rules.account(object, Flags(&flags)));
    if object.is(Kind::HELM_RELEASE) {
        needs.push(flux::helm::origin(object));
        needs.push(Kind::NAMESPACE.id("", object.text("/spec/targetNamespace")));
    }
    needs
}

fn provided_by(manifest: &Object) -> Vec<(&str, &str)> {
    let mut provided = vec![(manifest.text("/kind"), manifest.name())];
    for made in standing::names_made_by(manifest) {
        provided.extend([(Kind::SECRET.kind, made), (Kind::CONFIG_MAP.kind, made)]);
    }
    for subject in manifest.items("/subjects") {
        let name = subject["name"].as_str().unwrap_or_default();
        // A user or a group of this form stands for ServiceAccounts too.
        provided.push((Kind::SERVICE_ACCOUNT.kind, if name.starts_with("system:") { "*" } else { name }));
    }
    provided
}

fn rules_others(manifest: &Object, plan: &ClusterPlan) -> bool {
    let id = manifest.id();
    let is_part_of_flux = id.is(Kind::DEPLOYMENT)
        && (id.namespace == flux::NAMESPACE
            || ["-controller", "flux", "source-watcher"].iter().any(|word| id.name.contains(word)));
    RULING_GROUPS.contains(&id.group.as_str())
        || RULING_KINDS.contains(&id.kind.as_str())
        || is_part_of_flux
        || format!("{}{}", id.kind, id.group).contains('$')
        || manifest["spec"]["conversion"]["webhook"].is_object()
        || readers::is_foreign_reader(manifest, &plan.facts)
}

fn may_rename(part: &Object) -> bool {
    let is_json_patch = part["apiVersion"].is_null();
    let options = part.items("/patches").iter().map(|patch| &patch["options"]);
    RENAMING.iter().any(|key| !part[key].is_null() && part[key] != json!([]))
        || (is_json_patch && part["kind"].is_null() && !part.name().is_empty())
        || options.into_iter().any(|options| options["allowNameChange"] == true || options["allowKindChange"] == true)
}

/// Whether this is a release whose chart the lab may have without fetching it, or whose values name a folder.
fn reads_the_repository(part: &Object, side: &Revision, plan: &ClusterPlan) -> bool {
    let spec = &part["spec"];
    let sources = [&spec["chart"]["spec"]["sourceRef"], &spec["chartRef"]];
    let is_local = |source: &&Value| {
        let is_mapped = plan.mapped.keys().any(|id| source["name"] == id.name && !plan.is_fetched(id));
        let is_packaged = [Kind::HELM_REPOSITORY, Kind::OCI_REPOSITORY].iter().any(|kind| source["kind"] == kind.kind);
        is_mapped || (source["kind"].is_string() && !is_packaged)
    };
    let is_a_folder =
        |path: &str| !path.starts_with('/') && !join("", path).is_empty() && side.tree().has_folder(&join("", path));
    let may_be_published = || plan.own().changed.iter().any(|path| charts::is_part_of_one(path, side.tree()));
    sources.iter().any(is_local)
        || keyed_texts(&spec["values"]).iter().any(|(key, path)| *key == "path" && is_a_folder(path))
        || (part.is(Kind::HELM_RELEASE) && may_be_published())
}

fn has_fixed_address(value: &Value) -> bool {
    let is_address = |key: &str, value: &Value| {
        key.to_lowercase().contains("nodeport") || (key.starts_with("clusterIP") && texts(value) != ["None"])
    };
    match value {
        Value::Array(items) => items.iter().any(has_fixed_address),
        Value::Object(fields) => fields.iter().any(|(key, field)| is_address(key, field) || has_fixed_address(field)),
        _ => false,
    }
}

/// `None` if a Secret or something unknown may set it. The spec's own value outranks every ConfigMap and Secret.
fn value_of(name: &str, kustomization: &Object, written: &World) -> Option<String> {
    if let Some(inline) = kustomization["spec"]["postBuild"]["substitute"][name].as_str() {
        return Some(inline.into());
    }
    for id in Owner::of(kustomization)?.value_holders().iter().rev() {
        if let Some(value) = written.get(id)?["data"][name].as_str() {
            return id.is(Kind::CONFIG_MAP).then(|| value.into());
        }
    }
    None
}

fn is_name(text: &str) -> bool {
    text.len() < 254 && text.chars().all(|sign| sign.is_ascii_alphanumeric() || "-.".contains(sign))
}

fn may_agree(one: &str, other: &str) -> bool {
    let fixed_start = |pattern: &'_ str| pattern.split('*').next().unwrap_or_default().to_owned();
    if one.contains('*') && other.contains('*') {
        return one.starts_with(&fixed_start(other)) || other.starts_with(&fixed_start(one));
    }
    fits(one, other) || fits(other, one)
}
