//! The objects that a workload's features put into git.

use serde_json::{Value, json};

use super::Dice;
use super::feature::Feature::*;
use super::feature::{Features, HEALTH, VALUES};

pub const SUBJECT: &str = "subject";
const TWINS: [&str; 2] = ["earlier-twin", "later-twin"];
pub const NEIGHBOUR: &str = "neighbour";
pub const SIBLING: &str = "sibling";
pub const PROBE: &str = "probe";
pub const IMAGE: &str = "example.invalid/tool";
pub const EDITION: &str = "/metadata/annotations/edition";
pub const IMAGE_FIELD: &str = "/spec/jobTemplate/spec/template/spec/containers/0/image";
pub const POLICY_PREFIX: &str = "kustomize.toolkit.fluxcd.io/";

/// What each becomes where `TIER` is `green`. One that holds another comes before it.
pub const EXPANSIONS: [(&str, &str); 11] = [
    ("${UNSET:=${TIER}}", "green"),
    ("${TIER:-other}", "green"),
    ("${TIER#?}", "reen"),
    ("${TIER%e*}", "gre"),
    ("${TIER/e/x}", "grxen"),
    ("${TIER^^}", "GREEN"),
    ("${#TIER}", "5"),
    ("${TIER:1:2}", "re"),
    ("${TIER:1:-1}", "ree"),
    ("${UNSET:=plain}", "plain"),
    ("${TIER}", "green"),
];
/// The first so many of those.
const FUNCTIONS: usize = 7;

/// Ignore patterns, a file that they hide, and one that they spare. None of them hits any other file of a workload.
pub const PATTERNS: [(&str, &str, &str); 23] = [
    ("a.yaml", "db/a.yaml", "ab.yaml"),
    ("/a.yaml", "a.yaml", "db/a.yaml"),
    ("*.yml", "ab.yml", "ab.yaml"),
    ("?.yaml", "a.yaml", "ab.yaml"),
    ("[ab].yaml", "b.yaml", "c.yaml"),
    ("[^a].yaml", "b.yaml", "a.yaml"),
    ("[!a].yaml", "a.yaml", "b.yaml"),
    (r"\[d\].yaml", "[d].yaml", "d.yaml"),
    ("*.test.*", "c.test.yaml", "test.yaml"),
    (".dot*", ".dot.yaml", "dot.yaml"),
    ("web", "db/web/a.yaml", "web.yaml"),
    ("web/", "web/old/a.yaml", "webs/a.yaml"),
    ("/web", "web/a.yaml", "db/web/a.yaml"),
    ("/web/*", "web/a.yaml", "db/web/a.yaml"),
    ("/web/**", "web/old/a.yaml", "db/web/a.yaml"),
    ("**/old/*.yaml", "web/old/a.yaml", "web/a.yaml"),
    ("/db/**/a.yaml", "db/web/a.yaml", "db/web/b.yaml"),
    ("b.yaml  ", "b.yaml", "a.yaml"),
    ("a.yaml\nb.yaml/", "a.yaml", "b.yaml"),
    ("a.yaml\n# b.yaml", "a.yaml", "b.yaml"),
    ("?.yaml\n!b.yaml", "a.yaml", "b.yaml"),
    ("/web\n!/web/old", "web/a.yaml", "web/old/a.yaml"),
    ("a.yaml\r\n{a,b}.yaml", "a.yaml", "b.yaml"),
];

#[derive(Clone, Debug)]
pub struct Entry {
    /// Its name before anything has changed that.
    pub role: &'static str,
    pub manifest: Value,
    /// Below the Kustomization's path.
    pub file: String,
    pub place: Place,
    /// The fields that expectations look at.
    pub watched: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    File,
    EncryptedFile,
    /// Flux must not read its file.
    Unread,
    /// A patch deletes it.
    PatchedAway,
    InGenerator,
    InComponent,
    InLibrary,
}

impl Entry {
    pub fn config_map(role: &'static str) -> Self {
        Self::new(role, "v1", "ConfigMap", json!({}))
    }

    fn new(role: &'static str, api_version: &str, kind: &str, mut manifest: Value) -> Self {
        let head = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": role, "namespace": "app"}});
        json_patch::merge(&mut manifest, &head);
        Self { role, manifest, file: format!("{role}.yaml"), place: Place::File, watched: Vec::new() }
    }

    fn at(self, place: Place, file: &str) -> Self {
        Self { place, file: file.into(), ..self }
    }

    fn watching(mut self, field: &'static str) -> Self {
        self.watched.push(field);
        self
    }

    pub fn is_subject_or_twin(&self) -> bool {
        self.role == SUBJECT || TWINS.contains(&self.role)
    }

    pub fn merge(&mut self, patch: &Value) {
        json_patch::merge(&mut self.manifest, patch);
    }

    /// Gives it the next edition, if it has editions. Of an immutable object, that changes what cannot be changed.
    pub fn change(&mut self) {
        if self.manifest.pointer(EDITION).is_some() {
            self.manifest =
                serde_json::from_str(&self.manifest.to_string().replace("first", "second")).unwrap_or_default();
        }
    }

    fn with_editions(mut self) -> Self {
        self.merge(&json!({"metadata": {"annotations": {"edition": "first"}}}));
        self.watching(EDITION)
    }
}

pub fn all(features: &Features, dice: Dice) -> Vec<Entry> {
    let (_, hidden, spared) = dice.pick(SourceIgnores, &PATTERNS);
    let has_patterns = features.has_any(&[SourceignoreFile, SourceIgnores]);
    // source-controller leaves these out only while the user has no pattern.
    let excluded = dice.pick(ExcludedByDefault, &[".github/workflows/ci.yaml", ".sops.yaml", "cloudbuild.yaml"]);
    let (generated_kind, input) = if features.has(Encrypted) { ("Secret", "db.env") } else { ("ConfigMap", "db.conf") };
    let others: [(&[_], _); 14] = [
        // These spells need an object to fail at.
        (
            &[Neighbour, MissingVariables, UnsetVariable, FailingPatch, BrokenManifest],
            Entry::config_map(NEIGHBOUR).with_editions(),
        ),
        (&[Patch, IgnoreRule], unlike_any_subject()),
        (&[OwnImage, ImageName, ImageTag, ImageDigest], cron_job()),
        (HEALTH, Entry::new(PROBE, "policy/v1", "PodDisruptionBudget", json!({"spec": {"maxUnavailable": 1}}))),
        (&[Encrypted], encrypted_secret(features)),
        (&[Generator], Entry::new("db", "v1", generated_kind, json!({})).at(Place::InGenerator, input)),
        (&[Component], Entry::config_map("extra").at(Place::InComponent, "extra.yaml")),
        (&[Include], Entry::config_map("shared").at(Place::InLibrary, "vendor/shared.yaml")),
        (&[PatchDeletes], Entry::config_map("unwanted").at(Place::PatchedAway, "unwanted.yaml")),
        (&[UnlistedFile], Entry::config_map("unlisted").at(Place::Unread, "unlisted.yaml")),
        (
            &[Subfolder],
            Entry::config_map("no-manifest").at(Place::Unread, dice.pick(Subfolder, &["other.YAML", "other.json"])),
        ),
        (&[SourceignoreFile, SourceIgnores], Entry::config_map("hidden").at(Place::Unread, hidden)),
        (&[SourceignoreFile, SourceIgnores], Entry::config_map("spared").at(Place::File, spared)),
        (
            &[ExcludedByDefault],
            Entry::config_map("ci").at(if has_patterns { Place::File } else { Place::Unread }, excluded),
        ),
    ];
    let others = others.into_iter().filter_map(|(reasons, entry)| features.has_any(reasons).then_some(entry));
    let mut entries = vec![subject(features, dice)];
    if features.has(Twins) {
        entries.extend(twins_of(&entries[0]));
    }
    entries.extend(others);
    if features.has(Patch) {
        let with_editions = entries.iter_mut().filter(|entry| entry.watched.contains(&EDITION));
        with_editions.for_each(|entry| entry.watched.push("/metadata/annotations/patched"));
    }
    entries
}

fn subject(features: &Features, dice: Dice) -> Entry {
    let mut subject = subject_of_its_kind(features).with_editions();
    if features.has(Subfolder) {
        subject.file = format!("{}/subject.yaml", dice.pick(Subfolder, &["base/core", ".hidden", "with space"]));
    }
    let name = features.choose([
        (NameWithDots, "subject.example.com".into()),
        (LongName, format!("subject-{}", "x".repeat(220))),
        (NameLikeLiteral, dice.pick(NameLikeLiteral, &["123", "true", "null", "1e3", "no", "0x1f"]).into()),
        (NameWithColon, "system:subject".into()),
        (NameWithUnderscore, "the_subject".into()),
        (NameWithTwoUnderscores, "the__subject".into()),
        (NameWithCapitals, "TheSubject".into()),
        (NameWithVariable, "subject-${TIER}".into()),
    ]);
    let metadata = &mut subject.manifest["metadata"];
    metadata["name"] = name.unwrap_or(String::from(SUBJECT)).into();

    let policy = features.choose([
        (PruneDisabled, ("prune", "disabled")),
        (ReconcileDisabled, ("reconcile", "disabled")),
        (SsaIgnore, ("ssa", "Ignore")),
        (SsaIfNotPresent, ("ssa", "IfNotPresent")),
        (SsaMerge, ("ssa", "Merge")),
        (SsaOverride, ("ssa", "Override")),
    ]);
    let opt_ins = [(ForceAnnotation, ("force", "enabled")), (SubstituteDisabled, ("substitute", "disabled"))];
    let place = if features.has(PolicyAsLabel) { "labels" } else { "annotations" };
    for (key, value) in policy.into_iter().chain(opt_ins.into_iter().filter_map(|row| features.choose([row]))) {
        metadata[place][format!("{POLICY_PREFIX}{key}")] = value.into();
    }
    if let Some(place) = features.choose([(ByLabel, "labels"), (ByAnnotation, "annotations")]) {
        metadata[place]["pick"] = "me".into();
    }
    let expansion = features.choose([
        (VariableDefault, "${UNSET:=plain}"),
        (Substring, "${TIER:1:2}"),
        (NegativeSubstring, "${TIER:1:-1}"),
        (VariableFunction, dice.pick(VariableFunction, &EXPANSIONS[..FUNCTIONS]).0),
    ]);
    if let Some(expansion) = expansion.or(features.has_any(VALUES).then_some("${TIER}")) {
        metadata["annotations"]["tier"] = format!("is-{expansion}").into();
        subject.watched.push("/metadata/annotations/tier");
    }
    if features.has(DropAnnotation) {
        metadata["annotations"]["spare"] = "for-now".into();
        subject.watched.push("/metadata/annotations/spare");
    }
    if features.has(CommonMetadata) {
        subject.watched.extend(["/metadata/labels/team", "/metadata/annotations/contact"]);
    }
    subject.watched.extend(features.has(PersonAddsField).then_some("/metadata/annotations/note"));
    subject
}

fn twins_of(subject: &Entry) -> [Entry; 2] {
    let name = subject.manifest["metadata"]["name"].as_str().unwrap_or_default();
    [(TWINS[0], format!("0-{name}")), (TWINS[1], format!("z-{name}"))].map(|(role, name)| {
        let mut twin = Entry { role, file: format!("{role}.yaml"), ..subject.clone() };
        twin.manifest["metadata"]["name"] = name.into();
        twin
    })
}

fn subject_of_its_kind(features: &Features) -> Entry {
    const RBAC: &str = "rbac.authorization.k8s.io/v1";
    let labels = json!({"app": if features.has(Immutable) { "first" } else { "any" }});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "example.invalid/app"}]}});
    let deployment = json!({"spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod}});
    let (api_version, kind, body) = features
        .choose([
            (Secret, ("v1", "Secret", json!({"stringData": {"password": "the-first-password"}}))),
            (Deployment, ("apps/v1", "Deployment", deployment)),
            (Role, (RBAC, "Role", json!({}))),
            (ClusterRole, (RBAC, "ClusterRole", json!({}))),
            (CustomKind, ("example.com/v1", "Widget", json!({"spec": {"edition": "first"}}))),
            (ClusterWideCustomKind, ("example.com/v1", "Gadget", json!({"spec": {"edition": "first"}}))),
        ])
        .unwrap_or(("v1", "ConfigMap", json!({"data": {"edition": "first"}})));
    let mut subject = Entry::new(SUBJECT, api_version, kind, body);
    if features.has_any(&[ClusterRole, ClusterWideCustomKind]) {
        subject.merge(&json!({"metadata": {"namespace": null}}));
    }
    if features.has(Immutable) && !features.has(Deployment) {
        subject.merge(&json!({"immutable": true}));
    }
    subject
}

/// It differs from the subject in all that a selector can ask for.
fn unlike_any_subject() -> Entry {
    let spec =
        json!({"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}});
    let mut entry = Entry::new("passed-over", "autoscaling/v2", "HorizontalPodAutoscaler", json!({"spec": spec}));
    entry.merge(&json!({"metadata": {"namespace": "default"}}));
    entry.with_editions()
}

fn cron_job() -> Entry {
    let pod =
        json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "tool", "image": format!("{IMAGE}:1")}]}});
    let spec = json!({"schedule": "@yearly", "suspend": true, "jobTemplate": {"spec": {"template": pod}}});
    Entry::new("report", "batch/v1", "CronJob", json!({"spec": spec})).watching(IMAGE_FIELD)
}

fn encrypted_secret(features: &Features) -> Entry {
    let secret = Entry::new("login", "v1", "Secret", json!({"data": {"token": "b25seS1hLXRva2Vu"}}));
    let mut secret = secret.at(Place::EncryptedFile, "login.yaml");
    if features.has(DecryptDisabled) {
        // Ciphertext is no base64, and it differs from run to run.
        secret.merge(&json!({"data": null, "stringData": {"token": "only-a-token"}}));
        secret.merge(&json!({"metadata": {"annotations": {format!("{POLICY_PREFIX}decrypt"): "disabled"}}}));
        return secret;
    }
    secret.watching("/data/token")
}
