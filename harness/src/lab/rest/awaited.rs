//! Says what a Kustomization that has not finished is waiting for, and what a user can do if that never comes.

use std::time::SystemTime;

use crate::health::{self, Judge};
use crate::kstatus::Status;
use crate::object::{Object, World};

/// Completes "waiting for …". Lines after the first are advice, which only a timeout shows.
pub fn by(object: &Object, world: &World, pods_run: bool) -> String {
    let id = object.id();
    let Some((unhealthy, needs_pods)) = object.is_checking_health().then(|| first_unhealthy(object, world)).flatten()
    else {
        let progress = object.condition("Reconciling").map(|it| format!(" ({})", it.message)).unwrap_or_default();
        return format!("the reconcile of {id} to end{progress}");
    };
    let play_it = format!(
        "put `detach: {}/{}` before this step and write the status with a `status` step, or set a `spec.timeout`",
        id.namespace, id.name
    );
    let advice = if needs_pods && !pods_run {
        format!("No pods run on this backend. Add `needs: {{pods: true}}` and use `--backend kind`, or {play_it}.")
    } else {
        format!("If nothing in the lab will make it healthy, {play_it}.")
    };
    format!("{unhealthy}, which {id} checks\n{advice}")
}

/// In words, and whether only pods can make it healthy.
fn first_unhealthy(kustomization: &Object, world: &World) -> Option<(String, bool)> {
    let (judge, owner) = (Judge::of_kustomization(kustomization).unwrap_or_default(), Some(kustomization.id()));
    let checked: Vec<_> = if kustomization["spec"]["wait"] == true {
        world.all().filter(|object| object.flux_owner() == owner).map(Object::id).collect()
    } else {
        health::listed_by(kustomization).collect()
    };
    checked.into_iter().filter(|id| Some(id) != owner.as_ref()).find_map(|id| {
        let health = judge.health(world.get(&id), SystemTime::now());
        let needs_pods = id.kind == "Pod" || ["apps", "batch"].contains(&id.group.as_str());
        (health.status != Status::Current).then(|| (format!("{id} to become healthy ({health})"), needs_pods))
    })
}
