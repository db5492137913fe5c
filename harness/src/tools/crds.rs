//! Finds the CustomResourceDefinitions that go with a controller.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;

use super::error::{Error, IoContext, Result};
use crate::model::complaint::YamlError;
use crate::model::version::Controller;

/// Where a checkout keeps them. A cache entry does the same, so its program also works when given by path.
pub const FOLDER: &str = "config/crd/bases";
const INSTALLED: &str = "crds.yaml";

/// The controller's CRDs in a file, or in a folder's YAML files.
pub fn read(controller: Controller, path: &Path) -> Result<String> {
    let missing = || Error::unusable(path.display(), format!("holds no CRD of the group {}", group(controller)));
    collect(controller, path)?.ok_or_else(missing)
}

/// The CRDs of the checkout that `program` was built in.
pub fn above(controller: Controller, program: &Path) -> Result<Option<String>> {
    let program = program.canonicalize().at(program)?;
    let folders = program.ancestors().map(|folder| folder.join(FOLDER)).filter(|folder| folder.is_dir());
    folders.map(|folder| collect(controller, &folder)).find_map(Result::transpose).transpose()
}

pub fn install(controller: Controller, source: &Path, entry: &Path) -> Result<()> {
    let (crds, folder) = (read(controller, source)?, entry.join(FOLDER));
    fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(INSTALLED), crds)).at(&folder)
}

pub fn installed(entry: &Path) -> Result<String> {
    let file = entry.join(FOLDER).join(INSTALLED);
    fs::read_to_string(&file).at(&file)
}

fn group(controller: Controller) -> String {
    format!("{}.toolkit.fluxcd.io", controller.component())
}

/// Keeps only the controller's own group: kustomize-controller's tests put source CRDs in the same folder.
fn collect(controller: Controller, path: &Path) -> Result<Option<String>> {
    let mut crds = String::new();
    for file in yaml_files(path).at(path)? {
        for document in documents(&fs::read_to_string(&file).at(&file)?) {
            let object: Value = serde_saphyr::from_str(&document)
                .map_err(YamlError::from)
                .map_err(|error| Error::unusable(file.display(), format!("is not valid YAML: {error}")))?;
            if object["kind"] == "CustomResourceDefinition" && object["spec"]["group"] == group(controller) {
                crds.extend(["---\n", &document]);
            }
        }
    }
    Ok(Some(crds).filter(|crds| !crds.is_empty()))
}

fn yaml_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = fs::read_dir(path)?.map(|child| Ok(child?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml"));
    files.sort();
    Ok(files)
}

/// Splits as kubectl does, and drops documents that hold only comments.
fn documents(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    let has_content = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let documents = lines.split(|line| line.starts_with("---")).filter(|lines| lines.iter().any(has_content));
    documents.map(|lines| lines.join("\n") + "\n").collect()
}
