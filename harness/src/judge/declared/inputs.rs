//! What goes into a build besides the owner's spec and the commit: its variables and its source's rules.
//!
//! An input is named by its position in the history, which redaction leaves as it is.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::flux::{self, FluxObject, Owner};
use crate::model::history::{Change, History};
use crate::model::object::{Kind, Object, ObjectId};

/// A source as it was when source-controller made an artifact of it.
pub struct Fetched {
    position: usize,
    pub source: ObjectId,
    pub revision: String,
    pub digest: String,
    /// The spec that source-controller acted on.
    pub spec: Value,
    /// What each entry of `spec.include` stood for. `None` is a repository that had no artifact.
    pub included: Vec<Option<Arc<Fetched>>>,
    /// What a HelmChart was packaged from.
    pub origin: Option<Arc<Fetched>>,
}

/// The inputs of one build.
pub struct Inputs {
    pub source: Option<Arc<Fetched>>,
    /// The ConfigMaps and Secrets that the owner reads and that exist, in its order.
    pub variables: Vec<Object>,
    pub positions: Vec<usize>,
}

/// Every version that an input has had.
#[derive(Default)]
pub struct InputVersions<'h> {
    /// Of ConfigMaps and Secrets. `None` is a deletion.
    variables: HashMap<ObjectId, Vec<(usize, Option<&'h Object>)>>,
    sources: HashMap<ObjectId, Vec<Arc<Fetched>>>,
}

impl<'h> InputVersions<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut all = Self::default();
        let mut specs = HashMap::new();
        for (position, change, object) in history.changes() {
            if object.is(Kind::CONFIG_MAP) || object.is(Kind::SECRET) {
                // What the recorder found had been there all along.
                let since = if change == Change::Found { 0 } else { position };
                let version = (change != Change::Deleted).then_some(object);
                all.variables.entry(object.id()).or_default().push((since, version));
            } else if Kind::FETCHED.iter().any(|kind| object.is(*kind)) {
                specs.insert((object.uid(), object.generation()), &object["spec"]);
                let observed = object["status"]["observedGeneration"].as_i64();
                let spec = observed.and_then(|generation| specs.get(&(object.uid(), generation)));
                all.follow_source(position, object, spec.unwrap_or(&&object["spec"]));
            }
        }
        all
    }

    /// Each set of inputs that there was from `first` to `last`.
    pub fn between(&self, owner: Owner, revision: &str, first: usize, last: usize) -> Vec<Inputs> {
        let source = self.sources.get(&owner.source()).map_or(&[][..], Vec::as_slice);
        let variables: Vec<_> = owner.value_holders().into_iter().filter_map(|id| self.variables.get(&id)).collect();
        let at = |now: usize| {
            let earlier = || source.iter().rev().filter(move |fetched| fetched.position <= now);
            let source = earlier().find(|it| flux::names_revision(revision, &it.revision)).or_else(|| earlier().next());
            let live = variables.iter().filter_map(|versions| {
                let (position, object) = versions.iter().rfind(|(position, _)| *position <= now)?;
                Some((*position, (*object)?.clone()))
            });
            let (mut positions, variables): (Vec<_>, Vec<_>) = live.unzip();
            positions.extend(source.map(|fetched| fetched.position));
            Inputs { source: source.cloned(), variables, positions }
        };
        let changes = variables.iter().copied().flatten().map(|(position, _)| *position);
        let changes = changes.chain(source.iter().map(|fetched| fetched.position));
        let moments = [first].into_iter().chain(changes.filter(|position| (first + 1..=last).contains(position)));
        moments.map(at).unique_by(|inputs| inputs.positions.clone()).collect_vec()
    }

    fn follow_source(&mut self, position: usize, source: &Object, spec: &Value) {
        let (revision, digest) = (source.artifact_revision(), source.text("/status/artifact/digest"));
        let last = self.sources.get(&source.id()).and_then(|all| all.last());
        // A new spec counts once the source is Ready with it, even if the artifact has wrongly stayed the same.
        let is_new = last.is_none_or(|last| {
            (last.revision.as_str(), last.digest.as_str()) != (revision, digest)
                || (last.spec != *spec && source.holds("Ready"))
        });
        if is_new && !revision.is_empty() {
            let fetched = Fetched {
                position,
                source: source.id(),
                revision: revision.into(),
                digest: digest.into(),
                spec: spec.clone(),
                included: self.included(source, spec),
                origin: self.origin(source, spec),
            };
            self.sources.entry(source.id()).or_default().push(fetched.into());
        }
    }

    fn origin(&self, chart: &Object, spec: &Value) -> Option<Arc<Fetched>> {
        let all = self.sources.get(&flux::referent(spec.get("sourceRef")?, chart))?;
        all.iter().rfind(|it| it.revision == chart.text("/status/observedSourceArtifactRevision")).cloned()
    }

    fn included(&self, source: &Object, spec: &Value) -> Vec<Option<Arc<Fetched>>> {
        let find = |(index, include): (usize, &Value)| {
            let id = Kind::GIT_REPOSITORY.id(source.namespace(), include["repository"]["name"].as_str()?);
            let (all, taken) = (self.sources.get(&id)?, &source["status"]["includedArtifacts"][index]["digest"]);
            all.iter().rfind(|fetched| *taken == fetched.digest).or(all.last()).cloned()
        };
        spec["include"].as_array().into_iter().flatten().enumerate().map(find).collect()
    }
}
