//! Copies the named fields of each object into the snapshot. All others are dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::kinds::Listed;
use super::needs;
use super::setters::{set_by_hand, setter_of, setters_of};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject};
use crate::model::object::{Kind, Object, ObjectId, group_of};
use crate::model::snapshot::{
    ConfigMap, Crd, CrdVersion, Deployed, Live, OWNER_FIELDS, Owner, PROTECTIONS, Setter, Snapshot, Source,
    StorageClass, Volume,
};
use crate::model::version::Spec;

/// The other fields of a Kustomization that do not change what it applies or deletes.
const INERT_FIELDS: [&str; 9] = [
    "interval",
    "retryInterval",
    "timeout",
    "sourceRef",
    "suspend",
    "wait",
    "healthChecks",
    "healthCheckExprs",
    "dependsOn",
];
/// Of any other flag only the name is kept, since its value may be an address with a token.
const FLAGS_WITH_VALUES: [&str; 4] =
    ["--default-service-account", "--no-cross-namespace-refs", "--watch-all-namespaces", "--feature-gates"];
/// These keys of a CRD's schema say nothing about what the API server accepts.
const PROSE: [&str; 4] = ["description", "title", "example", "externalDocs"];

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static URL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?<scheme>[A-Za-z][A-Za-z0-9+.-]*://)([^\s"'/]*@)?(?<place>[^\s"'?#]*)([?#][^\s"']*)?"#).unwrap()
});

pub fn add(object: &Object, kinds: &[Listed], snapshot: &mut Snapshot) {
    let id = object.id();
    if id.is(Kind::VOLUME) {
        let reclaim_policy = object.text("/spec/persistentVolumeReclaimPolicy").into();
        snapshot.volumes.push(Volume { name: id.name.clone(), reclaim_policy });
    } else if id.is(Kind::STORAGE_CLASS) {
        snapshot.storage_classes.push(storage_class(object));
    } else if Kind::SOURCES.iter().any(|kind| id.is(*kind)) {
        snapshot.sources.push(source(object));
    }
    snapshot.owners.extend(flux::Owner::of(object).map(owner));
    let owned_by = object.items("/metadata/ownerReferences").iter().map(|reference| referent(reference, &id, kinds));
    let volume = Some(object.text("/spec/volumeName")).filter(|name| id.is(Kind::CLAIM) && !name.is_empty());
    let is_for_flux = flux::is_owner(&id) || flux::owner_of(object).is_some();
    snapshot.objects.push(Live {
        owned_by: owned_by.collect(),
        applied_by: flux::owner_of(object),
        protections: protections(object),
        forced: Kustomizations::is_forced(object),
        set_by_hand: if is_for_flux { set_by_hand(object) } else { BTreeSet::new() },
        needs: needs::of(object),
        replicas: replicas_by_hand(object),
        volume: volume.map(String::from),
        id,
    });
}

pub fn crd(crd: &Object) -> Crd {
    let version = |version: &Value| CrdVersion {
        name: version["name"].as_str().unwrap_or_default().into(),
        storage: version["storage"] == true,
        schema: schema(&version["schema"]["openAPIV3Schema"]),
    };
    Crd {
        group: crd.text("/spec/group").into(),
        kind: crd.text("/spec/names/kind").into(),
        plural: crd.text("/spec/names/plural").into(),
        namespaced: crd["spec"]["scope"] != "Cluster",
        versions: crd.items("/spec/versions").iter().filter(|version| version["served"] == true).map(version).collect(),
    }
}

pub fn controller(deployment: &Object) -> Deployed {
    let mut words =
        deployment.items("/spec/template/spec/containers/0/args").iter().filter_map(Value::as_str).peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let (name, value) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (word, words.next_if(|next| !next.starts_with('-'))),
        };
        match value.filter(|_| FLAGS_WITH_VALUES.contains(&name)) {
            Some(value) => flags.push(format!("{name}={value}")),
            None => flags.extend(name.starts_with("--").then(|| name.to_owned())),
        }
    }
    let image = Spec::Image(deployment.text("/spec/template/spec/containers/0/image").into());
    Deployed { name: deployment.name().into(), version: image.version(), flags }
}

/// A Kustomization reads all keys of a ConfigMap, and a HelmRelease reads only the key that it names.
pub fn config_map(holder: &Object, owners: &[Object]) -> ConfigMap {
    let id = holder.id();
    let users = owners.iter().filter_map(flux::Owner::of).filter(|owner| owner.value_holders().contains(&id));
    let users: Vec<_> = users.collect();
    let is_read = |key: &str| {
        let names_it = |reference: &Value| {
            reference["name"] == id.name && reference["valuesKey"].as_str().unwrap_or("values.yaml") == key
        };
        users.iter().any(|user| user.is(Kind::KUSTOMIZATION) || user.items("/spec/valuesFrom").iter().any(names_it))
    };
    let entries = holder["data"].as_object().into_iter().flatten().filter(|(key, _)| is_read(key));
    let data: BTreeMap<_, _> =
        entries.filter_map(|(key, value)| Some((key.clone(), without_tokens(value.as_str()?)))).collect();
    let is_edited = data.keys().any(|key| !setters_of(holder, &["data", key]).contains(&Setter::Flux));
    ConfigMap { id, data, is_edited }
}

fn storage_class(class: &Object) -> StorageClass {
    let keys = ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    StorageClass {
        name: class.name().into(),
        reclaim_policy: class.text("/reclaimPolicy").into(),
        allows_expansion: class["allowVolumeExpansion"] == true,
        is_default: keys.iter().any(|key| class.annotation(key) == Some("true")),
    }
}

fn source(source: &Object) -> Source {
    let url = without_tokens(source.text("/spec/url"));
    Source {
        id: source.id(),
        // Drop everything before the last `@`, since a password with a slash in it is not recognised as a login.
        url: url.rsplit('@').next().unwrap_or_default().into(),
        revision: source.artifact_revision().into(),
        ready: source.holds("Ready"),
        suspended: source.is_suspended(),
    }
}

fn owner(owner: flux::Owner) -> Owner {
    let fields = || owner["spec"].as_object().into_iter().flatten();
    let kept = fields().filter(|(key, _)| owner.is(Kind::KUSTOMIZATION) && OWNER_FIELDS.contains(&key.as_str()));
    let chart = &owner["spec"]["chart"]["spec"];
    let chart_in_git =
        (chart["sourceRef"]["kind"] == Kind::GIT_REPOSITORY.kind).then(|| ("path".into(), chart["chart"].clone()));
    Owner {
        id: owner.id(),
        source: needs::source_of(owner),
        revision: owner.applied_revision().into(),
        ready: owner.holds("Ready"),
        suspended: owner.is_suspended().then(|| setter_of(&owner, &["spec", "suspend"]).unwrap_or(Setter::Kubectl)),
        spec: kept.map(|(key, value)| (key.clone(), value.clone())).chain(chart_in_git).collect(),
        is_plain: fields().all(|(key, _)| OWNER_FIELDS.iter().chain(&INERT_FIELDS).any(|known| known == key)),
        inventory: owner.inventory(),
    }
}

fn replicas_by_hand(object: &Object) -> Option<u8> {
    // Scaling records no field manager for a field that had only its default.
    let is_by_hand = !setters_of(object, &["spec", "replicas"]).contains(&Setter::Flux);
    let replicas = object["spec"]["replicas"].as_u64().filter(|_| is_by_hand && object.is(Kind::STATEFUL_SET))?;
    Some(replicas.try_into().unwrap_or(u8::MAX))
}

fn protections(object: &Object) -> BTreeMap<String, Setter> {
    let mut found = BTreeMap::new();
    for (key, wanted) in PROTECTIONS {
        for place in ["labels", "annotations"] {
            // Helm reads only the annotation.
            let counts = place == "annotations" || !key.starts_with("helm.sh/");
            if counts && object["metadata"][place][key].as_str().is_some_and(|set| set.eq_ignore_ascii_case(wanted)) {
                found.insert(key.into(), setter_of(object, &["metadata", place, key]).unwrap_or(Setter::Kubectl));
            }
        }
    }
    found
}

fn referent(reference: &Value, dependent: &ObjectId, kinds: &[Listed]) -> ObjectId {
    let [api_version, kind, name] =
        ["apiVersion", "kind", "name"].map(|key| reference[key].as_str().unwrap_or_default());
    let group = group_of(api_version);
    let is_cluster_wide = kinds.iter().any(|known| (known.group, known.kind) == (group, kind) && !known.is_namespaced);
    let namespace = if is_cluster_wide { String::new() } else { dependent.namespace.clone() };
    ObjectId { kind: kind.into(), group: group.into(), namespace, name: name.into() }
}

fn schema(written: &Value) -> Value {
    let Value::Object(keywords) = written else { return written.clone() };
    let kept = keywords.iter().filter(|(keyword, _)| !PROSE.contains(&keyword.as_str()));
    let keep = |(keyword, value): (&String, &Value)| {
        let value = match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => fields.iter().map(|(name, field)| (name, schema(field))).collect(),
            ("allOf" | "anyOf" | "oneOf", Value::Array(choices)) => choices.iter().map(schema).collect(),
            ("items" | "additionalProperties" | "not", _) => schema(value),
            ("default", Value::String(text)) => without_tokens(text).into(),
            _ => value.clone(),
        };
        (keyword.clone(), value)
    };
    kept.map(keep).collect()
}

/// Each URL in the text loses its login, its query and its fragment.
fn without_tokens(text: &str) -> String {
    URL.replace_all(text, "$scheme$place").into()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("https://me:token@a.example/x?sig=token#token", "https://a.example/x")]
    #[case(
        "url: 'postgres://me:to@ken@db:5432/x'\nmail: me@a.example",
        "url: 'postgres://db:5432/x'\nmail: me@a.example"
    )]
    fn a_url_keeps_only_its_place(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(without_tokens(text), expected);
    }

    #[test]
    fn only_a_flag_that_is_followed_keeps_its_value() {
        let args = ["--events-addr", "https://a.example/token", "--default-service-account", "team", "--other=token"];
        let containers = json!([{"image": "me:token@a.example/controller:v1.9.6", "args": args}]);
        let kept = controller(&json!({"spec": {"template": {"spec": {"containers": containers}}}}).into());
        assert_eq!(kept.flags, ["--events-addr", "--default-service-account=team", "--other"]);
    }

    #[test]
    fn a_schema_loses_its_prose_and_keeps_a_field_of_that_name() {
        let written = json!({"description": "x", "properties": {"description": {"type": "string", "example": "x"}}});
        assert_eq!(schema(&written), json!({"properties": {"description": {"type": "string"}}}));
    }
}
