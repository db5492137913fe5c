//! All that decides what a render gives, and nothing else, so that equal recipes are rendered once.
//!
//! Every field of a spec is either read here or listed as having no effect. One that is neither is refused, since
//! the render might be wrong without anyone knowing.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::substitute::Variables;
use crate::flux::Ownership;
use crate::flux::kustomize::Kustomizations;
use crate::judge::declared::{Fetched, Render};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::tree::join;

const NO_EFFECT_IN_KUSTOMIZATIONS: &str = "deletionPolicy dependsOn force healthCheckExprs healthChecks ignore interval \
    kubeConfig prune retryInterval serviceAccountName sourceRef suspend timeout wait";

/// `sparseCheckout` is among them on purpose: git still declares what a checkout leaves out.
const NO_EFFECT_IN_SOURCES: &str = "certSecretRef insecure interval provider proxySecretRef ref secretRef \
    serviceAccountName sparseCheckout suspend timeout url verify";

#[derive(Debug, Serialize)]
pub struct Recipe {
    pub files: Files,
    pub build: Build,
    /// `None` if nothing is substituted, which leaves even `${A:=default}` as it is.
    pub variables: Option<Variables>,
}

/// What source-controller should put into an artifact.
#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Files {
    /// The id of a commit, or the digest of what was published.
    pub id: String,
    /// `None` if the files are taken as they are.
    pub ignore: Option<String>,
    pub has_submodules: bool,
    pub includes: Vec<Included>,
}

#[derive(Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Included {
    pub files: Files,
    pub from: String,
    pub to: String,
}

/// The fields of a Kustomization's spec that shape its build.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Build {
    pub path: String,
    pub target_namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    /// These two go to kustomize as they are, and it refuses a field that it does not know.
    pub patches: Vec<Value>,
    pub images: Vec<serde_json::Map<String, Value>>,
    pub components: Vec<String>,
    pub ignore_missing_components: bool,
    pub build_metadata: Vec<String>,
    pub common_metadata: CommonMetadata,
    pub decryption: Option<Decryption>,
    #[serde(skip_serializing)]
    post_build: Option<PostBuild>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommonMetadata {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

/// Which key Flux is given makes no difference to what git declares.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Decryption {
    provider: Provider,
    #[serde(rename = "secretRef", skip_serializing)]
    _key: Option<IgnoredAny>,
    #[serde(rename = "serviceAccountName", skip_serializing)]
    _account: Option<IgnoredAny>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Provider {
    Sops,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct PostBuild {
    substitute: Variables,
    substitute_from: Vec<VariablesFrom>,
    substitute_strategy: Strategy,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct VariablesFrom {
    kind: String,
    name: String,
    #[serde(default)]
    optional: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
enum Strategy {
    #[default]
    WithVariables,
    Always,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct SourceSpec {
    ignore: String,
    include: Vec<Include>,
    recurse_submodules: bool,
    layer_selector: LayerSelector,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Include {
    repository: BTreeMap<String, String>,
    from_path: String,
    to_path: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LayerSelector {
    operation: String,
    /// What the lab publishes has only one layer.
    #[serde(rename = "mediaType")]
    _media_type: IgnoredAny,
}

impl Recipe {
    /// An error says why there can be no render.
    pub fn of(Render { owner: kustomization, revision, inputs }: &Render) -> Result<Self, String> {
        let source = Kustomizations.source(kustomization);
        if !Kind::SOURCES.iter().any(|kind| source.is(*kind)) {
            return Err(format!("its source is {source}, and only a GitRepository or an OCIRepository is understood"));
        }
        let source = inputs.source.as_ref().ok_or_else(|| format!("{source} has never had an artifact"))?;
        let build: Build = understood(&kustomization.id(), &kustomization["spec"], NO_EFFECT_IN_KUSTOMIZATIONS)?;
        let variables = build.post_build.as_ref().map(|post_build| post_build.variables(&inputs.variables));
        Ok(Self { files: Files::of(source, revision)?, variables: variables.transpose()?.flatten(), build })
    }
}

impl Files {
    pub fn of(fetched: &Fetched, revision: &str) -> Result<Self, String> {
        let spec: SourceSpec = understood(&fetched.source, &fetched.spec, NO_EFFECT_IN_SOURCES)?;
        let include = |(include, included): (&Include, &Option<_>)| {
            let name = include.repository.get("name").map_or("", String::as_str);
            let included: &Fetched = Option::as_deref(included).ok_or_else(|| format!("{name} has no artifact"))?;
            let to = if include.to_path.is_empty() { name } else { &include.to_path };
            let files = Self::of(included, &included.revision)?;
            Ok::<_, String>(Included { files, from: join("", &include.from_path), to: join("", to) })
        };
        Ok(Self {
            id: revision.rsplit(':').next().unwrap_or_default().into(),
            includes: spec.include.iter().zip(&fetched.included).map(include).collect::<Result<_, _>>()?,
            ignore: (spec.layer_selector.operation != "copy").then_some(spec.ignore),
            has_submodules: spec.recurse_submodules,
        })
    }
}

impl PostBuild {
    /// Later references win over earlier ones, and inline values over all.
    fn variables(&self, holders: &[Object]) -> Result<Option<Variables>, String> {
        let mut variables = Variables::new();
        for VariablesFrom { kind, name, optional } in &self.substitute_from {
            match holders.iter().find(|holder| holder["kind"] == *kind && holder.name() == name) {
                Some(holder) => variables.extend(values_in(holder)),
                None if *optional => {}
                None => return Err(format!("the {kind} {name} that it takes variables from does not exist")),
            }
        }
        variables.extend(self.substitute.clone());
        variables.values_mut().for_each(|value| value.retain(|c| c != '\n'));
        Ok((!variables.is_empty() || self.substitute_strategy == Strategy::Always).then_some(variables))
    }
}

/// The entries of a ConfigMap or a Secret, as text.
pub fn values_in(holder: &Object) -> impl Iterator<Item = (String, String)> {
    let plain = |value: &str| {
        if holder.is(Kind::SECRET) {
            String::from_utf8_lossy(&BASE64.decode(value).unwrap_or_default()).into()
        } else {
            value.into()
        }
    };
    let entries = holder["data"].as_object().into_iter().flatten();
    entries.map(move |(name, value)| (name.clone(), plain(value.as_str().unwrap_or_default())))
}

pub fn understood<T: DeserializeOwned>(id: &ObjectId, spec: &Value, no_effect: &str) -> Result<T, String> {
    let mut fields = spec.as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !no_effect.split(' ').any(|listed| listed == name));
    serde_json::from_value(fields.into()).map_err(|error| {
        let error = error.to_string();
        let what = error.split(", expected").next().unwrap_or(&error);
        format!("the spec of {id} has something that this fluxquake does not understand: {what}")
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::NAMESPACE;
    use crate::flux::story::Story;
    use crate::judge::declared::renders_needed;

    fn recipe(source: Value, spec: Value) -> Result<Recipe, String> {
        let mut story = Story::default();
        story.set(&Kind::CONFIG_MAP.id(NAMESPACE, "vars"), json!({"data": {"A": "map", "B": "map", "C": "map"}}));
        story.set(&Kind::SECRET.id(NAMESPACE, "vars"), json!({"data": {"B": BASE64.encode("secret\n"), "C": ""}}));
        let fetched = json!({"spec": source, "status": {"artifact": {"revision": "main@sha1:abc"}}});
        story.set(&Kind::GIT_REPOSITORY.id(NAMESPACE, "apps"), fetched);
        story.kustomization("apps", json!({"sourceRef": {"kind": "GitRepository", "name": "apps"}}));
        Recipe::of(&renders_needed(&story.kustomization("apps", spec).sync("apps", "main@sha1:abc", &[]).history)[0])
    }

    #[test]
    fn fields_without_effect_do_not_tell_recipes_apart() {
        let [plain, timed] = [json!({}), json!({"interval": "1m"})].map(|spec| recipe(spec.clone(), spec).unwrap());
        assert_eq!((json!(plain), plain.files.id.as_str()), (json!(timed), "abc"));
    }

    #[rstest]
    #[case(json!({}), json!({"novel": 1}), "Kustomization/flux-system/apps has something")]
    #[case(json!({}), json!({"postBuild": {"novel": 1}}), "unknown field `novel`")]
    #[case(json!({}), json!({"postBuild": {"substituteStrategy": "Novel"}}), "unknown variant `Novel`")]
    #[case(json!({"novel": 1}), json!({}), "GitRepository/flux-system/apps has something")]
    #[case(json!({}), json!({"sourceRef": {"kind": "Bucket"}}), "its source is Bucket/flux-system/apps")]
    #[case(json!({}), json!({"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "x"}]}}), "does not exist")]
    fn refuses(#[case] source: Value, #[case] spec: Value, #[case] why: &str) {
        let error = recipe(source, spec).unwrap_err();
        assert!(error.contains(why), "{error}");
    }

    #[test]
    fn variables_have_fluxs_precedence() {
        let from = ["ConfigMap", "Secret"].map(|kind| json!({"kind": kind, "name": "vars"}));
        let variables = |post_build| json!(recipe(json!({}), json!({"postBuild": post_build})).unwrap().variables);
        let all = variables(json!({"substituteFrom": from, "substitute": {"C": "inline"}}));
        assert_eq!(all, json!({"A": "map", "B": "secret", "C": "inline"}));
        assert_eq!(
            [variables(json!({})), variables(json!({"substituteStrategy": "Always"}))],
            [json!(null), json!({})]
        );
    }
}
