//! Tells how a deletion came about, and what would have prevented it.

use super::Play;
use crate::judge::deletions::{Deletion, Order};
use crate::model::history::{ControllerChange, Event};
use crate::model::object::{Kind, ObjectId};
use crate::model::version::Controller;

/// Beginning with the first cause. The deleted object is "it".
pub fn to(deletion: &Deletion, play: &Play) -> Vec<String> {
    let own_id = deletion.object.id();
    let orders = std::iter::successors(Some(&deletion.order), |order| order.by_flux.as_ref()?.after.as_ref());
    let mut chain: Vec<_> = orders.map(|order| link(order, &own_id, play)).collect();
    chain.reverse();
    chain.extend(deletion.is_cascade().then(|| "Kubernetes deleted it along with that".into()));
    chain
}

fn link(order: &Order, own_id: &ObjectId, play: &Play) -> String {
    let target = &order.request.object;
    let name = if target == own_id { "it".into() } else { target.to_string() };
    let Some(by_flux) = &order.by_flux else { return format!("{name} was deleted") };
    let deleter = by_flux.deleter.as_ref().map_or("Flux".into(), ObjectId::to_string);
    match by_flux.replacing {
        Some(refused) => {
            let why = refused.message.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
            format!("{deleter} deleted {name} under `force`, since the change was refused: {why}")
        }
        None if by_flux.rules.controller() == Controller::Helm => format!("Helm deleted {name} for {deleter}"),
        None if by_flux.after.is_some() => format!("the finalizer of {deleter} deleted {name}"),
        None if by_flux.deleter.as_ref() == Some(target) => format!("{deleter} pruned itself"),
        None => format!("{deleter} pruned {name}{}", whereabouts(target, play).unwrap_or_default()),
    }
}

fn whereabouts(pruned: &ObjectId, Play { base, head, .. }: &Play) -> Option<String> {
    let mut same_kind = head.of_kind(&pruned.kind, &pruned.group);
    let moved = same_kind.find(|it| it.name() == pruned.name && base.get(&it.id()).is_none())?;
    Some(format!(", which moved to the namespace {}", moved.namespace()))
}

/// It has to be merged by itself, since Flux deletes by what is live and not by what the same commit says.
pub fn defence(deletion: &Deletion, play: &Play) -> Option<String> {
    let (target, order) = (&deletion.order.request.object, deletion.order.by_flux.as_ref()?);
    if order.replacing.is_some() {
        return None;
    }
    if order.rules.controller() == Controller::Helm {
        return Some(format!(
            "release the chart with the annotation `helm.sh/resource-policy: keep` on {target} first"
        ));
    }
    let deleter = order.deleter.as_ref().filter(|_| !deletion.is_cascade());
    Some(match deleter.and_then(|deleter| play.base.get(deleter)) {
        Some(deleter)
            if order.after.is_some() && !["", "MirrorPrune"].contains(&deleter.text("/spec/deletionPolicy")) =>
        {
            format!("merge `deletionPolicy: Orphan` for {} first", deleter.id())
        }
        Some(deleter) if order.after.is_some() || !target.is(Kind::CLAIM) => {
            format!("merge `prune: false` for {} first", deleter.id())
        }
        _ => format!("merge the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on {target} first"),
    })
}

/// What Flux has logged last since the head was committed, about an object whose status does not say.
pub fn last_error<'h>(id: &ObjectId, play: &Play<'h>) -> Option<&'h str> {
    play.history.events().rev().take_while(|(index, _)| *index >= play.began).find_map(|(_, event)| match event {
        Event::Controller { change: ControllerChange::Erred { object, message }, .. } if object == id => {
            Some(message.trim())
        }
        _ => None,
    })
}
