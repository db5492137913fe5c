//! Follows the recipe of a HelmRelease, with the helm and kustomize programs.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::bytes::Regex;
use serde_json::{Value, json};

use super::chart::{Chart, Release};
use super::manifest::as_applied;
use super::renderer::{Renderer, Unrenderable, finish};
use crate::model::history::Declared;
use crate::model::object::{Object, ObjectId};
use crate::model::tree::{Tree, join};
use crate::model::yaml;

/// Where the chart is put.
const FOLDER: &str = "chart";
const METADATA: &str = "Chart.yaml";
/// Helm overwrites these.
const OWN_LABELS: [&str; 3] =
    ["app.kubernetes.io/managed-by", "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"];

/// An action in a template whose result depends on the cluster, the release's past, the clock or chance.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static UNCERTAIN: LazyLock<Regex> = LazyLock::new(|| {
    let functions =
        r"[\s({|](lookup|now|rand[A-Z]\w*|uuidv4|shuffle|gen[A-Z]\w*|htpasswd|bcrypt|encryptAES|getHostByName)\b";
    let fields = r"Release\.(Revision|IsInstall|IsUpgrade)|Capabilities\.(APIVersions|HelmVersion)";
    Regex::new(&format!(r"\{{[^}}]*({functions}|{fields})")).unwrap()
});
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static INCLUDES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{[^}]*\b(include|template|tpl)\b").unwrap());

pub struct Templated {
    /// Without hooks and `crds/`, which are no part of a release.
    pub objects: Vec<Object>,
    /// Those whose templates need not give the same twice.
    pub varying: HashSet<ObjectId>,
}

pub async fn render<'a>(release: &'a Release, renderer: &Renderer<'a>) -> Result<Templated> {
    let chart = package(&release.chart, &renderer.files(&release.chart.files).await?)?;
    let mut tree = Tree::default();
    tree.graft(&chart, "", FOLDER);
    let fixed = ["template", &release.name, "./chart", "--no-hooks", "--skip-schema-validation", "--namespace"];
    let mut arguments = fixed.into_iter().chain([release.namespace.as_str()]).map(String::from).collect_vec();
    arguments.extend(release.kubernetes.iter().map(|version| format!("--kube-version={version}")));
    for (number, text) in release.values.iter().enumerate() {
        tree.insert(&format!("{number}.yaml"), text.clone());
        arguments.push(format!("--values={number}.yaml"));
    }
    arguments.extend(release.settings.iter().cloned());
    let helm = renderer.lab.workspace.programs.helm.as_ref().context("the helm program is not installed")?;
    let mut text = renderer.run_in(&tree, helm, &arguments).await?;

    let varying = varying(&text, &chart)?;
    for post_renderer in &release.post_renderers {
        let (mut kustomization, mut tree) = (post_renderer.kustomize.clone(), Tree::default());
        kustomization.insert("resources".into(), json!(["rendered.yaml"]));
        tree.insert("kustomization.yaml", Value::from(kustomization).to_string());
        tree.insert("rendered.yaml", text);
        text = renderer.kustomize(&tree, "").await?;
    }
    let objects = objects(&text)?.iter().map(|object| finish(object, &release.common_metadata)).try_collect()?;
    Ok(Templated { objects, varying })
}

pub fn declared(object: &Object, release: &Release, varying: &HashSet<ObjectId>) -> Declared {
    let (mut id, mut manifest) = (object.id(), Value::clone(object));
    let varies = varying.contains(&id);
    if id.namespace.is_empty() {
        id.namespace.clone_from(&release.namespace);
    }
    if let Some(labels) = manifest["metadata"]["labels"].as_object_mut() {
        labels.retain(|key, _| !OWN_LABELS.contains(&key.as_str()));
    }
    Declared { id, excluded: false, varies, manifest: as_applied(&manifest.into()).filter(|_| !varies) }
}

/// The chart's own folder, as source-controller should have packaged it.
fn package(recipe: &Chart, source: &Tree) -> Result<Tree, Unrenderable> {
    let folder = match &recipe.folder {
        Some(folder) => join("", folder),
        None => source.folders().next().unwrap_or_default().into(),
    };
    let mut chart = with_local_dependencies(source, &folder, 0)?;
    if let Some(build) = &recipe.build {
        let mut metadata = read(&chart, METADATA)?;
        let version = metadata["version"].as_str().and_then(|it| it.split('+').next()).unwrap_or_default();
        metadata["version"] = format!("{version}+{build}").into();
        chart.insert(METADATA, metadata.to_string());
    }
    if !recipe.values_files.is_empty() {
        let (mut values, files) = (json!({}), if recipe.folder.is_some() { source } else { &chart });
        let paths = recipe.values_files.iter().map(|path| join("", path));
        for path in paths.filter(|path| !recipe.ignore_missing_values_files || files.file(path).is_some()) {
            Some(read(files, &path)?).filter(Value::is_object).inspect(|more| json_patch::merge(&mut values, more));
        }
        chart.insert("values.yaml", values.to_string());
    }
    Ok(chart)
}

fn with_local_dependencies(source: &Tree, folder: &str, depth: usize) -> Result<Tree, Unrenderable> {
    const MAX_DEPTH: usize = 8;
    let (mut chart, metadata) = (Tree::default(), read(source, &join(folder, METADATA))?);
    chart.graft(source, folder, "");
    for dependency in metadata["dependencies"].as_array().into_iter().flatten().filter(|_| depth < MAX_DEPTH) {
        let place = join("charts", dependency["name"].as_str().unwrap_or_default());
        let path = dependency["repository"].as_str().and_then(|it| it.strip_prefix("file://"));
        if let Some(path) = path.filter(|_| !chart.has_folder(&place)) {
            chart.graft(&with_local_dependencies(source, &join(folder, path), depth + 1)?, "", &place);
        }
    }
    Ok(chart)
}

fn read(tree: &Tree, path: &str) -> Result<Value, Unrenderable> {
    let text = tree.file(path).ok_or_else(|| Unrenderable(format!("its source has no {path}")))?;
    yaml::first_leniently(&String::from_utf8_lossy(text)).map_err(|error| Unrenderable(format!("{path}: {error}")))
}

fn objects(text: &str) -> Result<Vec<Object>, Unrenderable> {
    yaml::objects_leniently(text).map_err(|error| Unrenderable(format!("the chart does not give YAML: {error}")))
}

/// Helm puts the name of its template before each manifest.
fn varying(text: &str, chart: &Tree) -> Result<HashSet<ObjectId>, Unrenderable> {
    let is_shared = |path: &str| path.rsplit('/').next().is_some_and(|name| name.starts_with('_'));
    let has_uncertain_helper = chart.files().any(|(path, text)| is_shared(path) && UNCERTAIN.is_match(text));
    let mut varying = HashSet::new();
    for (source, manifest) in text.split("---\n# Source: ").filter_map(|part| part.split_once('\n')) {
        // The template of a dependency that is packaged, or goes by another name, cannot be looked at.
        let template = source.split_once('/').and_then(|(_, path)| chart.file(path));
        if template.is_none_or(|it| UNCERTAIN.is_match(it) || (has_uncertain_helper && INCLUDES.is_match(it))) {
            varying.extend(objects(manifest)?.iter().map(Object::id));
        }
    }
    Ok(varying)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::recipe::Files;
    use super::*;

    #[rstest]
    #[case("a: {{ .Values.now }} and now", "", false)]
    #[case("a: {{ randAlphaNum 8 }}", "", true)]
    #[case("a: {{now}}", "", true)]
    #[case("{{- $old := (lookup \"v1\" \"Secret\" \"a\" \"b\") }}", "", true)]
    #[case("{{ if .Release.IsInstall }}", "", true)]
    #[case("a: {{ include \"name\" . }}", "{{ .Chart.Name }}", false)]
    #[case("a: {{ include \"password\" . }}", "{{ uuidv4 }}", true)]
    #[case("a: b", "{{ uuidv4 }}", false)]
    fn an_object_varies_with_its_template(#[case] template: &str, #[case] helper: &str, #[case] expected: bool) {
        let chart = Tree::of(&[("templates/a.yaml", template), ("templates/_helpers.tpl", helper)]);
        let text = "---\n# Source: web/templates/a.yaml\n{kind: ConfigMap, metadata: {name: a}}\n";
        assert_eq!(varying(text, &chart).unwrap().len(), usize::from(expected));
    }

    #[test]
    fn a_chart_in_git_gets_its_build_its_values_files_and_its_neighbours() {
        let source = Tree::of(&[
            ("web/Chart.yaml", "{version: 1.0.0+own, dependencies: [{name: db, repository: 'file://../db'}]}"),
            ("web/values.yaml", "{dropped: true}"),
            ("db/Chart.yaml", "{name: db}"),
            ("a.yaml", "{size: {a: 1, b: 1}}"),
            ("b.yaml", "{size: {b: 2}}"),
        ]);
        let recipe = Chart {
            files: Files { id: String::new(), ignore: None, has_submodules: false, includes: Vec::new() },
            folder: Some("./web".into()),
            build: Some("abc.1".into()),
            values_files: ["a.yaml", "missing.yaml", "./b.yaml"].map(String::from).into(),
            ignore_missing_values_files: true,
        };
        let chart = package(&recipe, &source).unwrap();
        let [metadata, values, db] =
            [METADATA, "values.yaml", "charts/db/Chart.yaml"].map(|it| read(&chart, it).unwrap());
        assert_eq!((&metadata["version"], &db["name"]), (&json!("1.0.0+abc.1"), &json!("db")));
        assert_eq!(values, json!({"size": {"a": 1, "b": 2}}));
    }
}
