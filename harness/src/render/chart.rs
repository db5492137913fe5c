//! The recipe of a HelmRelease: its chart, its values, and what is done to the result.
//!
//! As for a Kustomization, a field of its spec is either read here or listed as having no effect.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::recipe::{CommonMetadata, Files, understood, values_in};
use crate::flux::Ownership;
use crate::flux::helm::{HelmReleases, Target, chart_tag};
use crate::judge::declared::{Fetched, Render};
use crate::model::history::{Event, History};
use crate::model::object::{Kind, Object};
use crate::model::version::Versions;

/// `releaseName` and the two namespaces are read as the release's target. `postRenderStrategy` is about hooks alone.
const NO_EFFECT_IN_RELEASES: &str = "chartRef dependsOn driftDetection healthCheckExprs install interval kubeConfig \
    maxHistory persistentClient postRenderStrategy releaseName rollback serviceAccountName storageNamespace suspend \
    targetNamespace test timeout uninstall upgrade waitStrategy chart";
const NO_EFFECT_IN_CHARTS: &str = "interval reconcileStrategy sourceRef suspend verify version";

#[derive(Debug, Serialize)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub chart: Chart,
    /// The texts of values files. A later one wins.
    pub values: Vec<String>,
    /// Flags of Helm's, for the values that go to a `targetPath`. They win over all files.
    pub settings: Vec<String>,
    pub post_renderers: Vec<PostRenderer>,
    pub common_metadata: CommonMetadata,
    pub kubernetes: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Chart {
    pub files: Files,
    /// `None` for a packaged chart, which is the only folder.
    pub folder: Option<String>,
    /// What follows the `+` in its version, if Flux puts that there.
    pub build: Option<String>,
    pub values_files: Vec<String>,
    pub ignore_missing_values_files: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    values: Value,
    values_from: Vec<ValuesFrom>,
    post_renderers: Vec<PostRenderer>,
    common_metadata: CommonMetadata,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ValuesFrom {
    kind: String,
    name: String,
    values_key: Option<String>,
    target_path: Option<String>,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    literal: bool,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct PostRenderer {
    /// Its `patches` and `images`, which go to kustomize as they are.
    #[serde(default)]
    pub kustomize: serde_json::Map<String, Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ChartSpec {
    chart: String,
    values_files: Vec<String>,
    ignore_missing_values_files: bool,
}

/// The digest of all that a history has published, by its tag.
pub fn published(history: &History) -> HashMap<String, String> {
    let entry = |(_, event): (usize, &Event)| match event {
        Event::Published { tag, digest } => Some((tag.clone(), digest.trim_start_matches("sha256:").into())),
        _ => None,
    };
    history.events().filter_map(entry).collect()
}

impl Release {
    /// An error says why there can be no render.
    pub fn of(
        Render { owner, inputs, .. }: &Render,
        published: &HashMap<String, String>,
        versions: &Versions,
    ) -> Result<Self, String> {
        if owner["spec"]["upgrade"]["preserveValues"] == true {
            return Err("with `preserveValues`, its values depend on its earlier revisions".into());
        }
        let spec: Spec = understood(&owner.id(), &owner["spec"], NO_EFFECT_IN_RELEASES)?;
        let source = inputs.source.as_ref();
        let source = source.ok_or_else(|| format!("{} has never had an artifact", HelmReleases.source(owner)))?;
        let (mut values, mut settings) = (Vec::new(), Vec::new());
        for reference in &spec.values_from {
            match (reference.text(&inputs.variables)?, reference.target_path.as_deref()) {
                (Some(text), None | Some("")) => values.push(text),
                (Some(text), Some(path)) if reference.literal => settings.push(literal_setting(path, &text)),
                (Some(text), Some(path)) => settings.push(setting(path, &text)),
                (None, _) => {}
            }
        }
        values.extend(spec.values.is_object().then(|| spec.values.to_string()));
        let Target { name, namespace, .. } = Target::of(owner);
        Ok(Self {
            chart: Chart::of(owner, source, published)?,
            kubernetes: versions.kubernetes.version().map(|version| format!("v{version}")),
            post_renderers: spec.post_renderers,
            common_metadata: spec.common_metadata,
            name,
            namespace,
            values,
            settings,
        })
    }
}

impl Chart {
    fn of(release: &Object, source: &Fetched, published: &HashMap<String, String>) -> Result<Self, String> {
        if source.source.is(Kind::OCI_REPOSITORY) {
            let files = Files::of(source, &source.revision)?;
            let build = Some(format!("{:.12}", files.id));
            return Ok(Self {
                files,
                folder: None,
                build,
                values_files: Vec::new(),
                ignore_missing_values_files: false,
            });
        }
        // The HelmChart is helm-controller's own word, so it counts only if the user has written it.
        let template = release["spec"]["chart"].get("spec").unwrap_or(&source.spec);
        let spec: ChartSpec = understood(&source.source, template, NO_EFFECT_IN_CHARTS)?;
        let (version, build) = source.revision.split_once('+').map_or((&*source.revision, None), |(a, b)| (a, Some(b)));
        let (files, folder) = if template["sourceRef"]["kind"] == Kind::HELM_REPOSITORY.kind {
            let digest =
                [&source.revision, version].into_iter().find_map(|it| published.get(&chart_tag(&spec.chart, it)));
            let id = digest.ok_or_else(|| format!("{} {version} is not in the lab's registry", spec.chart))?.clone();
            (Files { id, ignore: None, has_submodules: false, includes: Vec::new() }, None)
        } else {
            let origin = source.origin.as_ref().filter(|it| it.source.is(Kind::GIT_REPOSITORY));
            let origin = origin.ok_or_else(|| format!("{} is from none of the lab's repositories", source.source))?;
            (Files::of(origin, &origin.revision)?, Some(spec.chart))
        };
        let ChartSpec { values_files, ignore_missing_values_files, .. } = spec;
        Ok(Self { files, folder, build: build.map(String::from), values_files, ignore_missing_values_files })
    }
}

impl ValuesFrom {
    /// `None` if it is missing and optional.
    fn text(&self, holders: &[Object]) -> Result<Option<String>, String> {
        let Self { kind, name, optional, .. } = self;
        let key = self.values_key.as_deref().filter(|it| !it.is_empty()).unwrap_or("values.yaml");
        let holder = holders.iter().find(|holder| holder["kind"] == *kind && holder.name() == name);
        match holder.and_then(|holder| values_in(holder).find(|(it, _)| it == key)) {
            None if !optional => Err(format!("there is no {kind} {name} with the key {key} to take values from")),
            entry => Ok(entry.map(|(_, text)| text)),
        }
    }
}

/// Quotes make it text, whatever it looks like.
fn setting(path: &str, value: &str) -> String {
    let is_quoted = ['"', '\''].into_iter().any(|quote| value.starts_with(quote) && value.ends_with(quote));
    match is_quoted {
        true => format!("--set-string={path}={}", value.trim_matches(['"', '\''])),
        false => format!("--set={path}={value}"),
    }
}

/// Helm's own `--set-literal` would not let the path escape a dot.
fn literal_setting(path: &str, value: &str) -> String {
    let escaped = ["\\", ",", "[", "]", "{", "}"]
        .iter()
        .fold(value.to_owned(), |text, sign| text.replace(sign, &format!("\\{sign}")));
    format!("--set-string={path}={escaped}")
}
