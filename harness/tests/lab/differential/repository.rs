//! A seeded Flux repository. It is healthy by construction: ignore patterns only hit files that nothing refers to.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const PATHS: [&str; 4] = ["", "apps/", "clusters/prod/", ".flux/"];
const FOLDERS: [&str; 9] = ["", "", "web/", "web/old/", "db/", "db/web/", ".hidden/", "with space/", "tmp/x/"];
const FILES: [&str; 8] = ["a.yaml", "b.yaml", "ab.yml", ".dot.yaml", "c.test.yaml", "[d].yaml", "e.YAML", "f.json"];
/// source-controller leaves these out only while the user has no pattern.
const EXCLUDED_BY_DEFAULT: [&str; 5] =
    [".github/workflows/ci.yaml", ".sops.yaml", ".gitlab-ci.yml", "web/.goreleaser.yml", "cloudbuild.yaml"];
const PATTERNS: &str = r"a.yaml,/a.yaml,*.yml,?.yaml,[ab].yaml,[!a].yaml,[^a].yaml,\[d\].yaml,*.test.*,.dot*,web,web/,/web,web/*,
web/**,**/web,**/old/*.yaml,db/**/a.yaml,db/web/,with space/,.hidden,tmp/*/,**/x,b.yaml  ,b.yaml/,# b.yaml,{a,.github/";
const ATTRIBUTES: [&str; 5] = ["* export-ignore", "web export-ignore", "* export-subst", "* text eol=crlf", "* ident"];
const VARIABLES: [&str; 9] = [
    "${TIER}",
    "${UNSET:=plain}",
    "${TIER:-other}",
    "${TIER:1:2}",
    "${TIER#?}",
    "${TIER/e/x}",
    "${TIER%e*}",
    "${#TIER}",
    "${UNSET:=${TIER}}",
];

pub struct Repository {
    /// The files of each git repository, by its name.
    pub commits: Vec<(String, Map<String, Value>)>,
    /// What has to be applied: the inputs, the source, and the Kustomization.
    pub stages: [Vec<Value>; 3],
}

struct Draft {
    rng: Rng,
    name: String,
    /// Empty, or ends with `/`.
    path: &'static str,
    files: Map<String, Value>,
    source: Value,
    spec: Value,
    inputs: Vec<Value>,
    objects: usize,
}

impl Repository {
    pub fn generate(seed: u64) -> Self {
        let (mut rng, name) = (Rng::with_seed(seed), format!("seed-{seed}"));
        let path = rng.choice(PATHS).unwrap();
        let spec =
            json!({"prune": true, "path": format!("./{path}"), "sourceRef": {"kind": "GitRepository", "name": name}});
        let source = source_spec(&name);
        let mut draft = Draft { rng, name, path, files: Map::new(), source, spec, inputs: Vec::new(), objects: 0 };

        draft.maybe(Draft::add_variables);
        draft.maybe(Draft::add_encrypted_secret);
        draft.add_manifests();
        let has_patterns = draft.maybe(Draft::add_ignore_patterns);
        draft.add_files_excluded_by_default(has_patterns);
        for feature in
            [Draft::add_attributes, Draft::add_overlay, Draft::add_component, Draft::add_patches, Draft::rename]
        {
            draft.maybe(feature);
        }
        let library = draft.rng.bool().then(|| draft.include_library());

        let source = flux_object("source", "GitRepository", &draft.name, draft.source);
        let kustomization = flux_object("kustomize", "Kustomization", &draft.name, draft.spec);
        let commits = library.into_iter().chain([(draft.name, draft.files)]).collect();
        Self { commits, stages: [draft.inputs, vec![source], vec![kustomization]] }
    }
}

impl Draft {
    fn maybe(&mut self, add: fn(&mut Self)) -> bool {
        let is_added = self.rng.bool();
        if is_added {
            add(self);
        }
        is_added
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> T {
        self.rng.choice(choices.into_iter().collect::<Vec<_>>()).unwrap()
    }

    fn write(&mut self, below_path: &str, content: impl Into<Value>) {
        self.files.insert(format!("{}{below_path}", self.path), content.into());
    }

    fn new_name(&mut self) -> String {
        self.objects += 1;
        format!("{}-{}", self.name, self.objects)
    }

    /// One or two objects of their own, in one of the ways in which people write them.
    fn manifest(&mut self) -> String {
        let mut name = self.new_name();
        if self.spec["postBuild"].is_object() && self.rng.bool() {
            name = format!("{name}-{}", self.pick(VARIABLES));
        }
        let (first, second) = (config_map(&name), config_map(&self.new_name()));
        match self.rng.u8(..6) {
            0 => format!("---\n{first}---\n# Nothing.\n---\n{second}"),
            1 => first.replace('\n', "\r\n"),
            2 => format!("apiVersion: v1\nkind: List\nitems:\n- {}", first.replace('\n', "\n  ")),
            3 => format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {name}\n"),
            _ => first,
        }
    }

    fn add_manifests(&mut self) {
        self.write("anchor.yaml", config_map(&self.name));
        for _ in 0..self.rng.usize(3..9) {
            let (path, manifest) = (format!("{}{}", self.pick(FOLDERS), self.pick(FILES)), self.manifest());
            self.write(&path, manifest);
        }
        let outside = self.manifest();
        self.files.insert("outside/linked.yaml".into(), outside.into());
        let root = "../".repeat(self.path.matches('/').count());
        let (link, target) =
            self.pick([("link.yaml", "outside/linked.yaml"), ("link", "outside"), ("link.yaml", "gone")]);
        self.write(link, json!({"symlink": format!("{root}{target}")}));
    }

    fn add_variables(&mut self) {
        let (kind, field) = self.pick([("ConfigMap", "data"), ("Secret", "stringData")]);
        let values = json!({"TIER": self.pick(["green", "red\n"])});
        let metadata = json!({"name": self.name, "namespace": "flux-system"});
        self.inputs.push(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: values}));
        let from =
            json!([{"kind": kind, "name": self.name}, {"kind": "ConfigMap", "name": "absent", "optional": true}]);
        self.spec["postBuild"] =
            json!({"substituteFrom": from, "substitute": self.pick([json!({}), json!({"TIER": "level"})])});
    }

    fn add_encrypted_secret(&mut self) {
        self.spec["decryption"] = json!({"provider": "sops", "secretRef": {"name": "sops-age"}});
        let secret = config_map(&self.new_name()).replace("ConfigMap", "Secret") + "stringData: {k: in-a-manifest}\n";
        let folder = self.pick(FOLDERS);
        self.write(&format!("{folder}secret.yaml"), json!({"encrypted": secret}));
    }

    fn patterns(&mut self) -> String {
        let line =
            |draft: &mut Self| format!("{}{}", draft.pick(["", "", "!"]), draft.pick(PATTERNS.split(',')).trim_start());
        let (mut lines, end) = (vec!["*.md".to_owned()], self.pick(["\n", "\n", "\r\n"]));
        lines.extend((0..self.rng.usize(1..5)).map(|_| line(self)));
        lines.join(end)
    }

    fn add_ignore_patterns(&mut self) {
        let only_the_path = format!("/*\n!/{}\n!/parts\n", self.pick([self.path, self.path.trim_end_matches('/')]));
        let opening = if !self.path.is_empty() && self.rng.bool() { only_the_path } else { String::new() };
        let for_the_root = opening + &self.patterns();
        if self.rng.bool() {
            self.source["ignore"] = for_the_root.into();
        } else {
            self.files.insert(".sourceignore".into(), for_the_root.into());
        }
        for _ in 0..self.rng.usize(..3) {
            let (folder, patterns) = (self.pick(FOLDERS), self.patterns());
            self.write(&format!("{folder}.sourceignore"), patterns);
        }
    }

    /// Where Flux would read them they hold manifests, which shows whether it does.
    fn add_files_excluded_by_default(&mut self, has_patterns: bool) {
        for path in self.rng.choose_multiple(EXCLUDED_BY_DEFAULT, 2) {
            let content = if has_patterns || self.rng.bool() { self.manifest() } else { "on: [push]".into() };
            self.write(path, content);
        }
    }

    fn add_attributes(&mut self) {
        let line = self.pick(ATTRIBUTES);
        self.files.insert(".gitattributes".into(), line.into());
        self.files.insert(".gitignore".into(), "*.yaml".into());
    }

    /// A folder with a kustomization, whose generated names are hashes of files.
    fn add_overlay(&mut self) {
        let (listed, unlisted) = (self.manifest(), self.manifest());
        self.write("overlay/listed.yaml", listed);
        self.write("overlay/unlisted.yaml", unlisted);
        self.write("overlay/settings.conf", "commit=$Format:%H$\nblob=$Id$\ntier=$${TIER}\n");
        let (file, text, key) = self.pick([
            ("login.env", "USER=in-a-dotenv\n", "envs"),
            ("login.json", r#"{"user": "in-json-text"}"#, "files"),
        ]);
        let is_encrypted = self.spec["decryption"].is_object();
        self.write(&format!("overlay/{file}"), if is_encrypted { json!({"encrypted": text}) } else { text.into() });
        let kustomization = json!({
            "namespace": self.pick(["app", "elsewhere"]),
            "nameSuffix": self.pick(["", "-over"]),
            "resources": ["listed.yaml"],
            "configMapGenerator": [{"name": self.new_name(), "files": ["settings.conf"], "literals": ["a=1"]}],
            "secretGenerator": [{"name": self.new_name(), key: [file]}],
            "generatorOptions": {"disableNameSuffixHash": self.rng.u8(..4) == 0},
        });
        let name = self.pick(["kustomization.yaml", "Kustomization"]);
        self.write(&format!("overlay/{name}"), kustomization.to_string());
    }

    /// At the root it would also be listed as a resource, which kustomize refuses.
    fn add_component(&mut self) {
        if self.path.is_empty() {
            return;
        }
        let generator = json!({"name": self.new_name(), "namespace": "app", "literals": ["from=component"]});
        let component = json!({"kind": "Component", "resources": ["extra.yaml"], "configMapGenerator": [generator]});
        let extra = self.manifest();
        self.files.insert("parts/extra/kustomization.yaml".into(), component.to_string().into());
        self.files.insert("parts/extra/extra.yaml".into(), extra.into());
        let parts = format!("{}parts", "../".repeat(self.path.matches('/').count()));
        let with_missing = self.rng.bool();
        let names = ["extra"].into_iter().chain(with_missing.then_some("missing"));
        self.spec["components"] = names.map(|name| format!("{parts}/{name}")).collect();
        self.spec["ignoreMissingComponents"] = with_missing.into();
    }

    fn add_patches(&mut self) {
        let renamed = json!([{"op": "replace", "path": "/metadata/name", "value": self.new_name()}]);
        let removal = json!({"$patch": "delete", "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "any"}});
        self.spec["patches"] = json!([
            {"target": {"name": self.name}, "patch": renamed.to_string()},
            {"target": {"name": format!("{}-[23]", self.name)}, "patch": removal.to_string()},
        ]);
    }

    fn rename(&mut self) {
        for (field, value) in [("namePrefix", "pre-"), ("nameSuffix", "-post"), ("targetNamespace", "elsewhere")] {
            if self.rng.bool() {
                self.spec[field] = value.into();
            }
        }
        self.spec["commonMetadata"] = json!({"labels": {"team": "shop"}});
    }

    /// Returns the name and the files of the repository that is included.
    fn include_library(&mut self) -> (String, Map<String, Value>) {
        let name = format!("{}-library", self.name);
        let paths = ["base/kept.yaml", "base/a.yaml", "base/web/b.yaml", "other/a.yaml"];
        let files = paths.into_iter().map(|path| (path.into(), self.manifest().into())).collect();
        let mut spec = source_spec(&name);
        spec["ignore"] = self.pick(["", "a.yaml", "web/"]).into();
        self.inputs.push(flux_object("source", "GitRepository", &name, spec));
        let (from, to) = self.pick([
            ("", "vendor"),
            ("base", "vendor/base"),
            ("./base/", "db/web/vendor"),
            ("base/kept.yaml", "one.yaml"),
        ]);
        self.source["include"] =
            json!([{"repository": {"name": name}, "fromPath": from, "toPath": format!("{}{to}", self.path)}]);
        (name, files)
    }
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: app\n")
}

fn source_spec(repository: &str) -> Value {
    json!({"url": format!("((git.url.{repository}))"), "ref": {"branch": "main"}})
}

fn flux_object(group: &str, kind: &str, name: &str, mut spec: Value) -> Value {
    spec["interval"] = "24h".into();
    let metadata = json!({"name": name, "namespace": "flux-system", "finalizers": ["finalizers.fluxcd.io"]});
    json!({"apiVersion": format!("{group}.toolkit.fluxcd.io/v1"), "kind": kind, "metadata": metadata, "spec": spec})
}
