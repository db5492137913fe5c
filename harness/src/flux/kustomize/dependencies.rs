//! `dependsOn`: when a Kustomization may go ahead.

use super::Kustomizations;
use crate::flux::{Flags, Ownership};
use crate::model::expression::Predicate;
use crate::model::object::{Kind, Object, ObjectId, World};

/// Each dependency, with its `readyExpr`.
pub fn of(kustomization: &Object) -> impl Iterator<Item = (ObjectId, Option<&str>)> {
    kustomization.items("/spec/dependsOn").iter().map(|reference| {
        let field = |name: &str| reference[name].as_str().filter(|text| !text.is_empty());
        let namespace = field("namespace").unwrap_or(kustomization.namespace());
        (Kind::KUSTOMIZATION.id(namespace, field("name").unwrap_or_default()), field("readyExpr"))
    })
}

/// For the revision that the Kustomization has attempted. An error is an expression that does not compile.
pub fn is_ready(kustomization: &Object, dependency: &Object, flags: Flags) -> Result<bool, String> {
    let built_in = has_applied(dependency, Kustomizations.attempted_revision(kustomization), kustomization);
    of(kustomization).filter(|(id, _)| *id == dependency.id()).try_fold(true, |so_far, (_, expression)| {
        let Some(expression) = expression else { return Ok(so_far && built_in) };
        // Flux, too, waits if the expression fails on a field that is missing.
        let holds =
            Predicate::compile(expression)?.holds([("self", &**kustomization), ("dep", dependency)]) == Ok(true);
        Ok(so_far && holds && (built_in || !flags.has_gate("AdditiveCELDependencyCheck")))
    })
}

/// A dependency with a `readyExpr` counts as not ready, so that no step waits for what may never come.
pub fn are_surely_ready(kustomization: &Object, revision: &str, world: &World) -> bool {
    of(kustomization).all(|(id, expression)| {
        expression.is_none()
            && world.get(&id).is_some_and(|dependency| has_applied(dependency, revision, kustomization))
    })
}

/// Flux's built-in check. The revision counts only if the two share their source.
fn has_applied(dependency: &Object, revision: &str, dependent: &Object) -> bool {
    dependency.holds("Ready")
        && dependency["status"]["observedGeneration"] == dependency.generation()
        && (Kustomizations.source(dependency) != Kustomizations.source(dependent)
            || Kustomizations.applied_revision(dependency) == revision)
}
