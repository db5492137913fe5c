//! All that the lab has to know to run a controller, and to tell when it has nothing left to do.

use super::Ownership;
use super::helm::{self, HelmController};
use super::kustomize::KustomizeController;
use super::source::SourceController;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::version::Controller;

/// No method has a default, so that a new controller has to answer each question.
pub trait Description: Sync {
    /// Its flags in a lab, besides those that all controllers get. Artifacts are downloaded from `artifacts_address`.
    fn flags(&self, artifacts_address: &str) -> Vec<String>;

    /// Whether it keeps artifacts in a folder and serves them over HTTP.
    fn stores_artifacts(&self) -> bool;

    fn reconciles(&self) -> &'static [Kind];

    /// The kinds whose changes wake it. It has not settled until it has heard of the last of those.
    fn watches(&self) -> &'static [Kind];

    /// It has started once its log says that the workers for this kind have.
    fn is_ready_with_workers_for(&self) -> Kind;

    /// The source whose new artifact makes it reconcile `object`.
    fn source(&self, object: &Object) -> Option<ObjectId>;

    /// The work that it is bound to do for `object` without being asked again. `source` is `None` if there is none,
    /// or if a fault keeps the controller from hearing of it.
    fn owed(&self, object: &Object, source: Option<&Object>, world: &World) -> Option<Work>;

    /// Whether the reconcile of `object` has nothing left to do but wait for other objects. A scenario can `detach`
    /// from such a reconcile.
    fn only_waits(&self, object: &Object, world: &World) -> bool;

    /// `None` if it applies no objects.
    fn ownership(&self) -> Option<&'static dyn Ownership>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Work {
    Reconcile,
    Finalize,
    /// Its last reconcile has asked for another. Until that is due, no log and no metric shows it.
    Resume,
}

pub fn describe(controller: Controller) -> &'static dyn Description {
    match controller {
        Controller::Kustomize => &KustomizeController,
        Controller::Source => &SourceController,
        Controller::Helm => &HelmController,
    }
}

pub fn reconciled_kinds() -> impl Iterator<Item = Kind> {
    Controller::ALL.into_iter().flat_map(|controller| describe(controller).reconciles()).copied()
}

pub fn is_reconciled(id: &ObjectId) -> bool {
    reconciled_kinds().any(|kind| id.is(kind))
}

/// The sources that an object's files pass through, the first first.
pub fn upstream(object: &Object, world: &World) -> Vec<ObjectId> {
    let source = |object: &Object| {
        let mut all = Controller::ALL.into_iter().map(describe);
        all.find(|it| it.reconciles().iter().any(|kind| object.is(*kind)))?.source(object)
    };
    let Some(nearest) = source(object) else { return Vec::new() };
    // A HelmChart that does not exist yet, or is about to change, does not tell where the chart will come from.
    let named = object.is(Kind::HELM_RELEASE).then(|| helm::origin(object)).filter(|origin| *origin != nearest);
    let farther = named.or_else(|| source(world.get(&nearest)?));
    farther.into_iter().chain([nearest]).collect()
}
