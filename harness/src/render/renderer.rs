//! Follows a recipe as source-controller and kustomize-controller would, with the kustomize and sops programs.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::recipe::{CommonMetadata, Files, Recipe};
use super::substitute::expand;
use super::{encrypted, ignore, overlay};
use crate::flux::kustomize::{opts_out_of_decryption, opts_out_of_substitution};
use crate::lab::Lab;
use crate::lab::sources::sops::{AgeKey, FileFormat};
use crate::model::object::Object;
use crate::model::tree::{Tree, join};
use crate::tools::process::Tethered;

/// The commit is at fault, or is beyond the harness. Any other error is a failure of the lab.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unrenderable(pub String);

pub struct Renderer<'a> {
    pub lab: &'a Lab,
    keys: Vec<AgeKey>,
    artifacts: Mutex<HashMap<&'a Files, Arc<OnceCell<Tree>>>>,
}

impl<'a> Renderer<'a> {
    pub fn new(lab: &'a Lab, keys: Vec<AgeKey>) -> Self {
        Self { lab, keys, artifacts: Mutex::default() }
    }

    pub async fn render(&self, recipe: &'a Recipe) -> Result<Vec<Object>> {
        let Recipe { files, build, .. } = recipe;
        let mut tree = self.files(files).await?;
        let folder = join("", &build.path);
        overlay::write(&mut tree, &folder, build).map_err(Unrenderable)?;
        if build.decryption.is_some() {
            for (path, format) in encrypted::sources(&tree, &folder).map_err(Unrenderable)? {
                let plain = self.decrypt(&path, tree.file(&path).map_or(&[], |bytes| bytes), format).await?;
                tree.insert(&path, plain);
            }
        }
        let mut objects = Vec::new();
        for manifest in self.kustomize(&tree, &folder).await?.split("\n---\n") {
            objects.extend(self.after_build(manifest, recipe).await?);
        }
        Ok(objects)
    }

    /// What source-controller should have stored.
    pub async fn files(&self, files: &'a Files) -> Result<Tree> {
        let artifact = self.artifacts.lock().entry(files).or_default().clone();
        artifact.get_or_try_init(|| self.artifact(files)).await.cloned()
    }

    async fn artifact(&self, files: &Files) -> Result<Tree> {
        let unknown =
            || Unrenderable(format!("{} is in none of the lab's repositories, nor in its registry", files.id));
        let mut tree = self.lab.sources.files(&files.id).await?.ok_or_else(unknown)?;
        if files.has_submodules && tree.file(".gitmodules").is_some() {
            bail!(Unrenderable("it has submodules, which this fluxquake does not understand".into()));
        }
        for included in &files.includes {
            tree.graft(&Box::pin(self.artifact(&included.files)).await?, &included.from, &included.to);
        }
        Ok(files.ignore.as_ref().map(|patterns| ignore::apply(&tree, patterns)).unwrap_or(tree))
    }

    pub async fn kustomize(&self, tree: &Tree, folder: &str) -> Result<String> {
        let arguments = ["build", "--load-restrictor=LoadRestrictionsNone", &format!("./{folder}")].map(String::from);
        let kustomize = self.lab.workspace.programs.kustomize.as_ref().context("kustomize is not installed")?;
        self.run_in(tree, kustomize, &arguments).await
    }

    /// Runs a program in a folder that has these files, and returns what it prints.
    pub async fn run_in(&self, tree: &Tree, program: &Path, arguments: &[String]) -> Result<String> {
        let name = program.file_name().unwrap_or_default().display();
        let root = self.lab.workspace.unpack(tree).context("cannot write the files to render")?;
        let mut command = self.lab.workspace.command(program);
        // Without git, kustomize cannot fetch a remote base, which the lab's controller may not do either.
        command.env("PATH", "").current_dir(root.path()).args(arguments);
        let output = Tethered::output(&mut command).await.with_context(|| format!("cannot run {name}"))?;
        ensure!(output.status.code().is_some(), "{name} was killed while rendering ({})", output.status);
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr).replace(&*root.path().to_string_lossy(), ".");
            bail!(Unrenderable(format!("{name}: {}", crate::model::text::tail(&complaint, 5))));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Decrypts and substitutes one manifest. Variables go into its text, and so can change its very structure.
    async fn after_build(&self, manifest: &str, Recipe { build, variables, .. }: &Recipe) -> Result<Vec<Object>> {
        let parse = |text: &str| {
            let parsed = crate::model::yaml::first_leniently(text).map(Object::from);
            parsed.map_err(|error| Unrenderable(format!("a manifest is not YAML after the build: {error}")))
        };
        let (mut text, mut object) = (manifest.to_owned(), parse(manifest)?);
        let decrypts = build.decryption.is_some() && !opts_out_of_decryption(&object);
        if decrypts && object["sops"].is_object() {
            let identity = json!([object["apiVersion"], object["kind"], object["metadata"]]);
            match self.decrypt_manifest(manifest, &object).await {
                Ok(plain) => text = plain,
                Err(error) if identity.to_string().contains("ENC[") => return Err(error),
                // Encrypted data makes no difference to which objects there are.
                Err(_) => {}
            }
            object = parse(&text)?;
        }
        if let Some(variables) = variables.as_ref().filter(|_| text.contains('$') && !opts_out_of_substitution(&object))
        {
            object = parse(&expand(&text, variables).map_err(|why| Unrenderable(format!("{}: {why}", object.id())))?)?;
        }
        if object.is_null() {
            return Ok(Vec::new());
        }
        let mut object = Value::clone(&object);
        if !decrypts && let Some(fields) = object.as_object_mut() {
            // The ciphertext is then what git declares, and the API server has no place for what SOPS adds.
            fields.remove("sops");
        }
        let objects = crate::model::yaml::unlisted(object).into_iter();
        let applied = objects.filter(|object| object.id().group != "kustomize.config.k8s.io");
        Ok(applied.map(|object| finish(&object, &build.common_metadata)).collect::<Result<_, _>>()?)
    }

    async fn decrypt_manifest(&self, text: &str, manifest: &Object) -> Result<String> {
        let Some(values) = encrypted::marked_by_comments(manifest) else {
            return Ok(String::from_utf8(self.decrypt("a manifest", text.as_bytes(), FileFormat::Yaml).await?)?);
        };
        let plain = self.decrypt("a manifest", values.to_string().as_bytes(), FileFormat::Json).await?;
        Ok(encrypted::filled(manifest, &serde_json::from_slice(&plain)?).to_string())
    }

    async fn decrypt(&self, what: &str, content: &[u8], format: FileFormat) -> Result<Vec<u8>> {
        let plain = self.lab.sources.sops.decrypt(content, format, &self.keys).await;
        Ok(plain.map_err(|error| Unrenderable(format!("cannot decrypt {what}: {error:#}")))?)
    }
}

pub fn finish(object: &Object, common_metadata: &CommonMetadata) -> Result<Object, Unrenderable> {
    if object.name().is_empty() {
        return Err(Unrenderable(format!("a {} has no name, or one that is not text", object.text("/kind"))));
    }
    let mut finished = Value::clone(object);
    for (field, entries) in [("labels", &common_metadata.labels), ("annotations", &common_metadata.annotations)] {
        let mut all = object["metadata"][field].as_object().cloned().unwrap_or_default();
        all.extend(entries.iter().map(|(key, value)| (key.clone(), json!(value))));
        finished["metadata"][field] = all.into();
    }
    Ok(finished.into())
}
