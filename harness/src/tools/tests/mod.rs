//! Tests of whole installs, against a server on loopback and stand-ins for the package clients.

mod by_path;
mod clients;
mod images;
mod published;
mod releases;
mod server;

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::{MultiProgress, ProgressDrawTarget};
use tempfile::TempDir;

use self::server::Server;
use super::options::InstallFrom;
use super::{Error, Options, Tools, local, package};
use crate::model::text::sha256;
use crate::model::version::{Controller, Spec};

/// An empty cache, and an empty mirror of the release hosts.
struct World {
    folder: TempDir,
    server: Server,
}

impl World {
    async fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), server: Server::start().await }
    }

    /// Like a new process: it shares only the disk with earlier ones.
    fn tools(&self) -> Tools {
        let options = Options {
            cache: Some(self.folder.path().join("cache")),
            install_from: InstallFrom::Releases,
            release_mirror: Some(format!("http://{}/", self.server.address).parse().unwrap()),
            ..Options::default()
        };
        Tools::open(options, hidden()).unwrap()
    }

    fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn program(&self, path: &str) -> PathBuf {
        let program = self.write(path, path);
        local::make_executable(&program).unwrap();
        program
    }

    /// Publishes a file and its checksum, and returns the file's path on the server.
    fn publish(&self, folder: &str, name: &str, checksums: &str, bytes: &[u8]) -> String {
        self.server.put(&format!("/{folder}/{checksums}"), format!("{}  {name}\n", sha256(bytes)));
        let path = format!("/{folder}/{name}");
        self.server.put(&path, bytes);
        path
    }

    fn publish_crds(&self, version: &str) {
        self.publish(
            &format!("github.com/fluxcd/kustomize-controller/releases/download/v{version}"),
            "kustomize-controller.crds.yaml",
            &format!("kustomize-controller_{version}_checksums.txt"),
            crd("kustomize", "released").as_bytes(),
        );
    }

    fn publish_kubernetes(&self, version: &str) {
        for program in ["kube-apiserver", "kube-controller-manager", "kubectl"] {
            let path = format!("/dl.k8s.io/release/v{version}/bin/{}/{program}", package::platform('/'));
            let bytes = format!("{program} {version}");
            self.server.put(&format!("{path}.sha256"), sha256(&bytes));
            self.server.put(&path, bytes);
        }
    }

    #[track_caller]
    fn assert_nothing_kept(&self) {
        assert!(self.tools().installed().unwrap().is_empty());
        assert_eq!(self.tools().clean(false).unwrap().removed, [] as [PathBuf; 0]);
    }
}

pub fn hidden() -> MultiProgress {
    MultiProgress::with_draw_target(ProgressDrawTarget::hidden())
}

fn spec(text: &str) -> Spec {
    text.parse().unwrap()
}

fn crd(group: &str, name: &str) -> String {
    format!(
        "---\nkind: CustomResourceDefinition\nmetadata: {{name: {name}}}\nspec: {{group: {group}.toolkit.fluxcd.io}}\n"
    )
}

/// The text of a file that must be executable.
#[track_caller]
fn program_text(path: &Path) -> String {
    fs::read_to_string(local::program(path).unwrap()).unwrap()
}

/// A gzipped tar. A text like `-> target` makes a link.
fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        if let Some(target) = text.strip_prefix("-> ") {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_size(0);
            archive.append_link(&mut header, path, target).unwrap();
        } else {
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, path, text.as_bytes()).unwrap();
        }
    }
    archive.into_inner().unwrap().finish().unwrap()
}
