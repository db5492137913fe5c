//! Packaged charts, and the files of a Helm repository that has them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::model::archive::gzip;
use crate::model::text::sha256;
use crate::model::tree::Tree;
use crate::model::yaml;

pub struct Chart {
    pub name: String,
    pub version: String,
    /// Its Chart.yaml.
    pub metadata: Value,
    /// In a folder of its name.
    pub files: Tree,
    pub archive: Bytes,
}

#[derive(Default)]
pub struct Shelf {
    /// The index's entries, by the chart's name.
    entries: BTreeMap<String, Vec<Value>>,
    archives: BTreeMap<String, Bytes>,
}

impl Chart {
    pub fn package(folder: &Tree) -> Result<Self> {
        let text = folder.file("Chart.yaml").context("the chart has no Chart.yaml")?;
        let metadata = yaml::first_leniently(&String::from_utf8_lossy(text)).context("cannot read its Chart.yaml")?;
        let text = |field| metadata[field].as_str().with_context(|| format!("its Chart.yaml has no `{field}` in text"));
        let (name, version) = (text("name")?.to_owned(), text("version")?.to_owned());
        let mut files = Tree::default();
        files.graft(folder, "", &name);
        Ok(Self { archive: gzip(&files.to_tar()?)?.into(), name, version, metadata, files })
    }
}

impl Shelf {
    pub fn add(&mut self, Chart { name, version, metadata, archive, .. }: &Chart) -> Result<()> {
        let file = format!("{name}-{version}.tgz");
        ensure!(!self.archives.contains_key(&file), "{name} {version} is published already; raise its version");
        let mut entry = metadata.clone();
        (entry["urls"], entry["digest"]) = (json!([file]), sha256(archive).into());
        self.entries.entry(name.clone()).or_default().push(entry);
        self.archives.insert(file, archive.clone());
        Ok(())
    }

    pub fn file(&self, name: &str) -> Option<Bytes> {
        let index = || json!({"apiVersion": "v1", "entries": self.entries}).to_string().into();
        if name == "index.yaml" { Some(index()) } else { self.archives.get(name).cloned() }
    }
}
