//! All that a rehearsal saves. Its verdict is a pure function of this.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::facts::Facts;
use super::sides::Sides;
use crate::flux::helm::storage::Hook;
use crate::model::format::Format;
use crate::model::history::History;
use crate::model::object::{Object, ObjectId};
use crate::model::rehearsal::{
    Allowance, Cluster, Doubt, Fact, Fetched, Field, Gap, Note, Order, StandIn, Unrehearsed,
};
use crate::model::version::{Controller, Versions};

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub format: Format,
    /// What the user calls the two sides.
    pub names: Sides<String>,
    pub allowances: Vec<Allowance>,
    /// Those about the repository as a whole.
    pub notes: Vec<Note>,
    pub clusters: Vec<ClusterRecord>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterRecord {
    pub cluster: Cluster,
    /// Why no play could begin.
    pub error: Option<String>,
    pub facts: Facts,
    /// How the snapshot among the facts stands to the base.
    pub observation: Option<Observation>,
    /// The names of the variables whose real values the settings give.
    pub given_variables: BTreeSet<String>,
    /// What reading the repository has shown, before any lab started.
    pub notes: Vec<Note>,
    pub doubts: Vec<Unrehearsed>,
    /// What the lab's Flux accepts, and the Flux of each side does not.
    pub later_fields: Sides<Vec<LaterField>>,
    pub fetched: BTreeSet<Fetched>,
    /// The owners that the change reaches and that stay unplayed, for a failed fetch or for want of helm-controller.
    pub obstacles: Vec<(ObjectId, Doubt)>,
    /// The owners that were replayed without something that they fetched at an earlier commit.
    pub unfetched_past: BTreeSet<ObjectId>,
    /// Whether every earlier commit that may have left the cluster behind git has been replayed.
    pub has_whole_past: bool,
    /// It is looked up only if a verdict may rest on it.
    pub leftovers: Option<Leftovers>,
    /// The first begins at the base, with parents first.
    pub plays: Vec<Play>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LaterField {
    pub kind: ObjectId,
    /// The keys below `spec`, with dots between them.
    pub path: String,
    /// Set if the field itself is older, and only this value of it is new.
    pub value: Option<Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub age_in_seconds: u64,
    /// Those up to the base that the cluster did not have yet. `None` if the base does not have the cluster's commit.
    pub commits_since: Option<BTreeSet<String>>,
    /// The Kustomizations that are stuck or suspended before the base.
    pub lags: Vec<Lag>,
    /// The owners in the snapshot that read a changed file.
    pub readers: BTreeSet<ObjectId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Lag {
    pub owner: ObjectId,
    /// The last that it applied. `None` if the base does not have that.
    pub commit: Option<String>,
}

/// One lab's way from the base to the head.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Play {
    pub premise: Premise,
    pub order: Order,
    pub versions: Sides<Versions>,
    pub history: History,
    /// The position in the history at which the lab had settled on each earlier commit, the oldest first.
    pub stages: Vec<usize>,
    /// Where it had settled on the base, and where on the head.
    pub settled: Sides<usize>,
    /// Where the last round of reconciles began, in which every Kustomization has its new spec.
    pub closing: usize,
    pub roots: Vec<ObjectId>,
    /// The Kustomizations that their parents have applied, and that Flux was never shown.
    pub asleep: BTreeSet<ObjectId>,
    /// What changes in each object that both sides have. No value from a Secret is in it.
    pub fields: Vec<(ObjectId, Vec<Field>)>,
    /// The last commit of each of the lab's repositories.
    pub commits: BTreeMap<String, String>,
    pub readings: Sides<Vec<Reading>>,
    /// The sources and the releases that got fetched content.
    pub fetched_for: BTreeSet<ObjectId>,
    /// Whether a chart or a manifest changes that no played Kustomization reads.
    pub has_unread_changes: bool,
    /// The objects that differ only in values which a chart makes up anew for each release.
    pub changed_by_chance: BTreeSet<ObjectId>,
    /// The repository's flags that the lab's controllers did not get.
    pub unfollowed_flags: Sides<BTreeMap<Controller, BTreeSet<String>>>,
    pub ledger: Ledger,
    /// Why it did not reach its end.
    pub error: Option<String>,
}

/// What a play takes the cluster to hold when the head arrives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Premise {
    #[default]
    Base,
    /// What is left after Flux has lived through earlier commits, beginning with this one.
    Past(String),
    /// The base, without the variables that the change itself adds to the settings.
    BaseSettings,
}

/// What the lab has changed and made up. Each `at` is a position in the history.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// The manifests that the lab adapted, as they were before that.
    pub originals: Vec<Original>,
    pub made_up: Vec<MadeUpFields>,
    /// The first object of each custom kind and version that the base does not have.
    pub first_uses: Vec<FirstUse>,
    pub stand_ins: BTreeSet<StandIn>,
    /// What the lab has taken from a snapshot.
    pub facts: BTreeSet<Fact>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Original {
    pub at: usize,
    pub manifest: Object,
}

/// From `at` on, Flux sent the object with made-up values under these keys.
#[derive(Clone, Serialize, Deserialize)]
pub struct MadeUpFields {
    pub at: usize,
    pub object: ObjectId,
    pub fields: BTreeSet<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FirstUse {
    pub object: ObjectId,
    pub api_version: String,
}

/// What an object that reads files, such as a Kustomization, has to do with the change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    pub reader: ObjectId,
    /// The changed files that it reads, or may read.
    pub changed: BTreeSet<String>,
    /// The first of its files that the lab lacks.
    pub gap: Option<Gap>,
    pub reads_ciphertext: bool,
    pub reads_changed_ciphertext: bool,
    /// Whether it builds from an encrypted file that is no manifest, as a generator does.
    pub generates_from_ciphertext: bool,
    /// The first of its encrypted files that the cluster's key may not open.
    pub may_not_decrypt: Option<String>,
    /// The variables that it uses, and whose encrypted values change.
    pub reencrypted_variables: Vec<String>,
    /// The variables that it uses, and that neither the base nor the settings have.
    pub new_variables: Vec<String>,
    /// The variables that it uses without a default, and that nothing sets.
    pub unset_variables: Vec<String>,
    /// Of a HelmRelease whose chart is in the repository.
    pub chart_name: Option<String>,
    /// Whether it asks for other content than was fetched for this side.
    pub asks_for_another_version: bool,
    /// Whether the head names a remote base that the base does not, and that the lab lacks.
    pub lacks_a_new_base: bool,
    pub has_loosened_schema: bool,
    /// Those in the newest revision of a release.
    pub hooks: Vec<Hook>,
    /// Whether the lab has done the work of this ArtifactGenerator.
    pub is_emulated: bool,
}

/// The objects that may hold data, and that Flux may have applied once. A namespace is empty if the manifest names none.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Leftovers {
    /// Each with the commit that removed it.
    pub removed: Vec<(ObjectId, String)>,
    /// Those in the files of the base, whether or not anything builds them.
    pub in_files: Vec<ObjectId>,
    /// Whether the search went back to the first commit.
    pub is_complete: bool,
}

impl Reading {
    pub fn new(reader: ObjectId) -> Self {
        Self {
            reader,
            changed: BTreeSet::new(),
            gap: None,
            reads_ciphertext: false,
            reads_changed_ciphertext: false,
            generates_from_ciphertext: false,
            may_not_decrypt: None,
            reencrypted_variables: Vec::new(),
            new_variables: Vec::new(),
            unset_variables: Vec::new(),
            chart_name: None,
            asks_for_another_version: false,
            lacks_a_new_base: false,
            has_loosened_schema: false,
            hooks: Vec::new(),
            is_emulated: false,
        }
    }
}
