//! The objects of a lab at one moment, as they are there and as the user wrote them, and how two moments differ.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::marks::{CIPHERTEXT, DIGEST};
use super::record::{Original, Play};
use super::sides::Sides;
use crate::flux::settling::Rhythm;
use crate::model::history::{Change, Event};
use crate::model::object::{Object, ObjectId, World};

/// helm-controller upgrades a release when this annotation changes.
pub const FORCE_AT: &str = "reconcile.fluxcd.io/forceAt";

/// The live objects once the play's history had this many entries.
pub fn live_at(play: &Play, position: usize) -> World {
    let (mut world, mut rhythm) = (World::default(), Rhythm::default());
    for (_, event) in play.history.events().take(position) {
        let before = match event {
            Event::Object { change: Change::Deleted, object } => world.remove(&object.id()),
            Event::Object { object, .. } => world.insert(object.clone()),
            _ => None,
        };
        rhythm.follow(event, before.as_ref());
    }
    rhythm.steadied(&world).unwrap_or(world)
}

/// The same objects, with all that the lab changed in them put back. Their status stays.
pub fn as_written(live: &World, originals: &[Original], position: usize) -> World {
    let earlier = originals.iter().filter(|original| original.at <= position);
    let newest: HashMap<_, _> = earlier.map(|original| (original.manifest.id(), &original.manifest)).collect();
    let mut written = live.clone();
    for (id, original) in newest {
        if let Some(object) = live.get(&id) {
            written.insert(restored(object, original));
        }
    }
    written
}

/// The objects as written at the base and at the head of a play.
pub fn both_as_written(live: Sides<&World>, originals: &[Original], settled: Sides<usize>) -> Sides<World> {
    Sides { base: as_written(live.base, originals, settled.base), head: as_written(live.head, originals, settled.head) }
}

/// The base and the head of a play, first as the lab had them and then as the user wrote them.
pub fn live_and_written(play: &Play) -> (Sides<World>, Sides<World>) {
    let live = play.settled.map(|position| live_at(play, *position));
    let written = both_as_written(live.as_ref(), &play.ledger.originals, play.settled);
    (live, written)
}

fn restored(live: &Object, original: &Object) -> Object {
    let mut written = Value::clone(original);
    written["status"] = live["status"].clone();
    written["metadata"] = live["metadata"].clone();
    for key in ["labels", "annotations"] {
        written["metadata"][key] = original["metadata"][key].clone();
    }
    written.into()
}

/// Whether the object that was live at the base has been deleted, even if another has its name by now.
pub fn is_lost(id: &ObjectId, worlds: Sides<&World>) -> bool {
    let Some(before) = worlds.base.get(id) else { return false };
    worlds.head.get(id).is_none_or(|after| after.uid() != before.uid() || after.is_terminating())
}

/// Whether the object has come, gone or changed in any way.
pub fn differs(id: &ObjectId, live: Sides<&World>) -> bool {
    let (Some(before), Some(after)) = (live.base.get(id), live.head.get(id)) else {
        return live.base.get(id).is_some() || live.head.get(id).is_some();
    };
    if is_lost(id, live) {
        return true;
    }
    // The lab changes what it has adapted, so only the digest tells.
    if let Some(digest) = before.annotation(DIGEST) {
        return after.annotation(DIGEST) != Some(digest);
    }
    let metadata_differs =
        ["labels", "annotations", "generation"].iter().any(|key| before["metadata"][key] != after["metadata"][key]);
    metadata_differs || content(before) != content(after)
}

/// Whether the object has come, gone or changed in a way that those who read it can see.
pub fn content_differs(id: &ObjectId, written: Sides<&World>) -> bool {
    let Sides { base, head } = written.map(|world| world.get(id).map(content));
    base != head || is_lost(id, written)
}

fn content(object: &Object) -> Map<String, Value> {
    let mut content = object.as_object().cloned().unwrap_or_default();
    content.retain(|key, _| !["apiVersion", "metadata", "status"].contains(&key.as_str()));
    for key in [CIPHERTEXT, FORCE_AT] {
        content.insert(key.into(), object.annotation(key).into());
    }
    content
}
