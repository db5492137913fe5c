//! `dependsOn`: when an owner may go ahead. It depends only on others of its own kind.

use super::Flags;
use crate::model::expression::Predicate;
use crate::model::object::{Object, ObjectId, World};

/// Each dependency, with its `readyExpr`.
pub fn of(owner: &Object) -> impl Iterator<Item = (ObjectId, Option<&str>)> {
    owner.items("/spec/dependsOn").iter().map(|reference| {
        let field = |name: &str| reference[name].as_str().filter(|text| !text.is_empty());
        let [namespace, name] =
            [field("namespace").or(Some(owner.namespace())), field("name")].map(|part| part.unwrap_or_default().into());
        (ObjectId { namespace, name, ..owner.id() }, field("readyExpr"))
    })
}

/// `built_in` is what the controller's own check says. An error is an expression that does not compile.
pub(super) fn is_ready(owner: &Object, dependency: &Object, built_in: bool, flags: Flags) -> Result<bool, String> {
    of(owner).filter(|(id, _)| *id == dependency.id()).try_fold(true, |so_far, (_, expression)| {
        let Some(expression) = expression else { return Ok(so_far && built_in) };
        // Flux, too, waits if the expression fails on a field that is missing.
        let holds = Predicate::compile(expression)?.holds([("self", &**owner), ("dep", dependency)]) == Ok(true);
        Ok(so_far && holds && (built_in || !flags.has_gate("AdditiveCELDependencyCheck")))
    })
}

/// A dependency with a `readyExpr` counts as not ready, so that no step waits for what may never come.
pub(super) fn are_surely_ready(owner: &Object, world: &World, built_in: impl Fn(&Object) -> bool) -> bool {
    of(owner).all(|(id, expression)| expression.is_none() && world.get(&id).is_some_and(&built_in))
}

pub(super) fn is_up_to_date(dependency: &Object) -> bool {
    dependency.holds("Ready") && dependency["status"]["observedGeneration"] == dependency.generation()
}
