//! The kustomization.yaml that kustomize-controller builds: the one at the path, or a list of the manifests below
//! it, with the Kustomization's own settings on top.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::recipe::Build;
use crate::model::tree::{Tree, folders_above, join};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The controller reads these in any letter case and drops other keys, which the kustomize program would refuse.
const KEYS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels \
    commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements replicas vars \
    sortOptions resources components crds bases configMapGenerator secretGenerator helmGlobals helmCharts \
    helmChartInflationGenerator generatorOptions configurations generators transformers validators buildMetadata";

type Kustomization = Map<String, Value>;

/// Puts it into the tree.
pub fn write(tree: &mut Tree, folder: &str, build: &Build) -> Result<(), String> {
    if !tree.has_folder(folder) {
        return Err(format!("the path {folder} is not a folder of the source"));
    }
    let mut kustomization = read(tree, folder)?.unwrap_or_else(|| generate(tree, folder));
    let Build { target_namespace, name_prefix, name_suffix, .. } = build;
    let settings = [("namespace", target_namespace), ("namePrefix", name_prefix), ("nameSuffix", name_suffix)];
    for (key, value) in settings.into_iter().filter(|(_, value)| !value.is_empty()) {
        kustomization.insert(key.into(), json!(value));
    }
    let exists = |component: &&String| tree.has_folder(&join(folder, component));
    let components = build.components.iter().filter(|it| !build.ignore_missing_components || exists(it));
    list(&mut kustomization, "components").extend(components.map(|component| json!(component)));
    list(&mut kustomization, "patches").extend(build.patches.iter().cloned());
    for image in &build.images {
        override_image(list(&mut kustomization, "images"), image);
    }
    if !build.build_metadata.is_empty() {
        kustomization.insert("buildMetadata".into(), json!(build.build_metadata));
    } else if list(&mut kustomization, "resources").is_empty() {
        // The controller accepts a kustomization with nothing in it, and the program accepts one with this.
        kustomization.insert("buildMetadata".into(), json!(["originAnnotations"]));
    }
    let path = file_in(tree, folder).unwrap_or_else(|| join(folder, FILE_NAMES[0]));
    tree.insert(&path, Value::from(kustomization).to_string());
    Ok(())
}

/// The folder's own kustomization, if it has one.
pub fn read(tree: &Tree, folder: &str) -> Result<Option<Kustomization>, String> {
    let Some(path) = file_in(tree, folder) else { return Ok(None) };
    let text = crate::model::text::decode_lossy(tree.file(&path).map_or(&[], |bytes| bytes));
    let mut document =
        crate::model::yaml::first_leniently(&text).map_err(|error| format!("{path} is not YAML: {error}"))?;
    numbers_to_text(&mut document);
    let fields: Option<Kustomization> =
        serde_json::from_value(document).map_err(|_| format!("{path} does not hold a kustomization"))?;
    let known = |(key, value): (String, Value)| {
        Some((KEYS.split_whitespace().find(|known| known.eq_ignore_ascii_case(&key))?.into(), value))
    };
    Ok(Some(fields.into_iter().flatten().filter_map(known).collect()))
}

/// Lists every YAML file, except that a folder with a kustomization stands for all that is in it.
pub fn generate(tree: &Tree, folder: &str) -> Kustomization {
    let entry = |inside: &str| {
        let mut parents = folders_above(inside);
        let is_manifest = inside.ends_with(".yaml") || inside.ends_with(".yml");
        let entry = parents.find(|parent| file_in(tree, &join(folder, parent)).is_some());
        entry.or(is_manifest.then_some(inside)).map(|entry| format!("./{entry}"))
    };
    let resources = tree.files_in(folder).filter_map(entry).unique();
    Map::from_iter([("resources".into(), resources.collect())])
}

pub fn file_in(tree: &Tree, folder: &str) -> Option<String> {
    FILE_NAMES.iter().map(|name| join(folder, name)).find(|path| tree.file(path).is_some())
}

fn list<'a>(kustomization: &'a mut Kustomization, key: &str) -> &'a mut Vec<Value> {
    let value = kustomization.entry(key).or_insert(Value::Null);
    if !value.is_array() {
        *value = json!([]);
    }
    value.as_array_mut().expect("it has just been made a list")
}

fn override_image(images: &mut Vec<Value>, image: &Map<String, Value>) {
    let Some(Value::Object(own)) = images.iter_mut().find(|own| own.get("name") == image.get("name")) else {
        return images.push(image.clone().into());
    };
    if image.contains_key("newTag") || image.contains_key("digest") {
        own.retain(|key, _| key != "newTag" && key != "digest");
    }
    own.extend(image.clone());
}

/// The controller reads `newTag: 17` as text.
fn numbers_to_text(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(numbers_to_text),
        Value::Object(fields) => {
            let textual = fields.iter_mut().filter(|(key, _)| !["count", "index"].contains(&key.as_str()));
            textual.for_each(|(_, field)| numbers_to_text(field));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(files: &[(&str, &str)], spec: Value) -> Result<Value, String> {
        let mut tree = Tree::of(files);
        write(&mut tree, "apps", &serde_json::from_value(spec).unwrap())?;
        Ok(serde_json::from_slice(tree.file(&file_in(&tree, "apps").unwrap()).unwrap()).unwrap())
    }

    #[test]
    fn a_folder_without_one_lists_its_manifests_and_the_folders_that_have_one() {
        let files =
            ["apps/.a.yml", "apps/b.json", "apps/db/Kustomization", "apps/db/x.yaml", "apps/web/y.yaml", "z.yaml"];
        let generated = written(&files.map(|path| (path, "")), json!({})).unwrap();
        assert_eq!(generated["resources"], json!(["./.a.yml", "./db", "./web/y.yaml"]));
    }

    #[test]
    fn the_spec_goes_on_top_of_a_file_as_people_write_it() {
        let own = "\u{feff}---\nnamespace: a\nnamespace: b\nResources: [x]\nnote: mine\nimages: [{name: i, newName: n, newTag: 1}, \
                   {name: j, newTag: 17}]\n---\nsecond: document";
        let spec = json!({
            "namePrefix": "p-", "images": [{"name": "i", "digest": "d"}],
            "components": ["../parts", "../missing"], "ignoreMissingComponents": true,
        });
        let expected = json!({
            "namespace": "b", "namePrefix": "p-", "resources": ["x"], "components": ["../parts"], "patches": [],
            "images": [{"name": "i", "newName": "n", "digest": "d"}, {"name": "j", "newTag": "17"}],
        });
        assert_eq!(written(&[("apps/kustomization.yml", own), ("parts/x", "")], spec), Ok(expected));
    }

    #[test]
    fn a_missing_path_is_an_error() {
        assert_eq!(written(&[], json!({})).unwrap_err(), "the path apps is not a folder of the source");
    }
}
