//! Says what a reconcile that has not ended is waiting for, and what a user can do if that never comes.

use std::time::SystemTime;

use crate::flux::{HealthChecks, Owner};
use crate::model::kstatus::Status;
use crate::model::object::{Kind, Object, World};

/// Completes "waiting for …". Lines after the first are advice, which only a timeout shows.
pub fn by(object: &Object, world: &World, pods_run: bool) -> String {
    let id = object.id();
    let Some((unhealthy, needs_pods)) =
        Owner::of(object).filter(|owner| owner.is_checking_health()).and_then(|owner| first_unhealthy(owner, world))
    else {
        let progress = object.condition("Reconciling").map(|it| format!(" ({})", it.message)).unwrap_or_default();
        return format!("the reconcile of {id} to end{progress}");
    };
    let play_it = if id.is(Kind::HELM_RELEASE) {
        "set `disableWait` or a `spec.timeout`".into()
    } else {
        format!(
            "put `detach: {}/{}` before this step and write the status with a `status` step, or set a `spec.timeout`",
            id.namespace, id.name
        )
    };
    let advice = if needs_pods && !pods_run {
        format!("No pods run on this backend. Add `needs: {{pods: true}}` and use `--backend kind`, or {play_it}.")
    } else {
        format!("If nothing in the lab will make it healthy, {play_it}.")
    };
    format!("{unhealthy}, which {id} checks\n{advice}")
}

/// In words, and whether only pods can make it healthy.
fn first_unhealthy(owner: Owner, world: &World) -> Option<(String, bool)> {
    let (rules, own_id) = (owner.health_rules().unwrap_or_default(), Some(owner.id()));
    let checked = match owner.health_checks() {
        HealthChecks::Listed(listed) => listed,
        HealthChecks::AllThatItApplies | HealthChecks::Written(_) => {
            world.all().filter(|object| owner.rules.owner_of(object) == own_id).map(Object::id).collect()
        }
    };
    checked.into_iter().filter(|id| Some(id) != own_id.as_ref()).find_map(|id| {
        let health = rules.health(world.get(&id), SystemTime::UNIX_EPOCH);
        let needs_pods = id.kind == "Pod" || ["apps", "batch"].contains(&id.group.as_str());
        (health.status != Status::Current).then(|| (format!("{id} to become healthy ({health})"), needs_pods))
    })
}
