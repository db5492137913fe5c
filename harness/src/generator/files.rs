//! How an app is laid out in git.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::app::{App, OWN_MIRROR};
use super::feature::Feature::*;
use super::manifests::{Entry, IMAGE, NEIGHBOUR, PATTERNS, Place, SUBJECT};
use crate::scenario::layout::line;

/// As a `commit` step takes them.
pub type Files = Map<String, Value>;

const ATTRIBUTES: [&str; 4] = ["* export-ignore", "* export-subst", "* text eol=crlf", "* ident"];
/// Some of those would rewrite this, and with it the hash in the generated name.
const SETTINGS: &str = "commit=$Format:%H$\nblob=$Id$\n";

pub fn of(app: &App) -> Files {
    let mut files = Files::new();
    let inside = |file: &str| format!("{}{file}", app.folder);
    for entry in &app.entries {
        let (file, text) = (inside(&entry.file), text(app, entry));
        match entry.place {
            Place::File | Place::Unread | Place::PatchedAway => files.extend([(file, text.into())]),
            Place::EncryptedFile => files.extend([(file, json!({"encrypted": text}))]),
            Place::InGenerator if app.has(Encrypted) => {
                files.extend([(file, json!({"encrypted": "USER=in-a-dotenv\n"}))])
            }
            Place::InGenerator => files.extend([(file, SETTINGS.into())]),
            Place::InComponent => {
                let component = line(&json!({"kind": "Component", "resources": [entry.file]}));
                files.extend([("parts/extra/kustomization.yaml".into(), component.into())]);
                files.extend([(format!("parts/extra/{}", entry.file), text.into())]);
            }
            Place::InLibrary => {}
        }
    }
    let name = app.dice.pick(KustomizationFile, &["kustomization.yaml", "Kustomization"]);
    let extras = [
        (KustomizationFile, inside(name), line(&kustomization(app)).into()),
        (SourceignoreFile, inside(".sourceignore"), patterns(app).into()),
        (GitAttributes, ".gitattributes".into(), app.dice.pick(GitAttributes, &ATTRIBUTES).into()),
        (GitAttributes, ".gitignore".into(), "*.yaml".into()),
        (Symlink, "outside/linked.txt".into(), line(&Entry::config_map("linked").manifest).into()),
        (Symlink, inside("link.yaml"), json!({"symlink": from_root(app, "outside/linked.txt")})),
    ];
    files
        .extend(extras.into_iter().filter(|(feature, ..)| app.has(*feature)).map(|(_, path, content)| (path, content)));
    // Git has no empty folders, and neither has an artifact.
    if !app.entries.iter().any(|entry| entry.place == Place::File) {
        files.insert(inside("README.md"), "No more than this.".into());
    }
    files
}

pub fn patterns(app: &App) -> &'static str {
    app.dice.pick(SourceIgnores, &PATTERNS).0
}

/// A path of the repository, as seen from the app's folder.
pub fn from_root(app: &App, path: &str) -> String {
    format!("{}{path}", "../".repeat(app.folder.matches('/').count()))
}

/// In one of the ways in which people write it, or fail to.
fn text(app: &App, Entry { role, manifest, .. }: &Entry) -> String {
    match *role {
        SUBJECT if app.has(SeveralDocuments) => format!("---\n# Nothing.\n---\n{}---\n", line(manifest)),
        SUBJECT if app.has(ListManifest) => format!("apiVersion: v1\nkind: List\nitems:\n- {}", line(manifest)),
        SUBJECT if app.has(WindowsLineEnds) => {
            let fields = manifest.as_object().into_iter().flatten();
            fields.map(|(key, value)| format!("{key}: {}\r\n", line(value).trim_end())).collect()
        }
        NEIGHBOUR if app.has(BrokenManifest) => "kind: [\n".into(),
        NEIGHBOUR if app.has(UnsetVariable) => line(manifest).replacen("edition: ", "note: \"${UNSET}\", edition: ", 1),
        _ => line(manifest),
    }
}

fn kustomization(app: &App) -> Value {
    let is_listed = |entry: &&Entry| !matches!(entry.place, Place::Unread | Place::InGenerator | Place::InComponent);
    let mut kustomization = json!({"resources": app.entries.iter().filter(is_listed).map(|it| &it.file).collect_vec()});
    if let Some(Entry { role, file, .. }) = app.entries.iter().find(|entry| entry.place == Place::InGenerator) {
        let (generator, key) =
            if app.has(Encrypted) { ("secretGenerator", "envs") } else { ("configMapGenerator", "files") };
        kustomization[generator] = json!([{"name": role, "namespace": "app", key: [file]}]);
    }
    if app.has(OwnImage) {
        kustomization["images"] = json!([{"name": IMAGE, "newName": OWN_MIRROR}]);
    }
    kustomization
}
