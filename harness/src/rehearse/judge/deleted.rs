//! What is lost with a deleted object.

use super::view::View;
use crate::flux::FluxObject;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::model::snapshot::Volume;
use crate::rehearse::facts::{Answer, Data};
use crate::rehearse::marks::GUESSED;

/// `Err` if nothing says whether data is lost.
type Loss = Result<Option<Cause>, Doubt>;

/// The harm that follows from deleting an object. `versions` are the one at the base and the last.
pub fn consequences(versions: [&Object; 2], view: &View) -> (Vec<(HarmKind, Cause)>, Option<Doubt>) {
    let [before, last] = versions;
    let id = before.id();
    let mut harms = Vec::new();
    let losses = versions.map(|version| data_lost_with(version, view));
    harms.extend(losses.iter().find_map(|loss| loss.clone().ok()?).map(|cause| (HarmKind::DataLoss, cause)));
    let doubt = losses.into_iter().find_map(Result::err).filter(|_| harms.is_empty());
    if view.vital.contains(&id) {
        return ([harms, vec![(HarmKind::FluxDown, Cause::Vital)]].concat(), None);
    }
    if id.is(Kind::HELM_RELEASE) && !last.is_suspended() {
        harms.push((HarmKind::Uninstall, Cause::Uninstalled));
    }
    (harms, doubt)
}

/// Whether deleting it would, or might, destroy data.
pub fn may_hold_data(object: &Object, view: &View) -> bool {
    object.is(Kind::HELM_RELEASE) || data_lost_with(object, view) != Ok(None)
}

fn data_lost_with(object: &Object, view: &View) -> Loss {
    let id = object.id();
    let real = if id.is(Kind::CLAIM) { view.facts.volume_of(object) } else { real_volume(&id, view) };
    if real.is_some_and(|volume| !volume.is_retained()) {
        return Ok(Some(Cause::VolumeErased { guessed: false }));
    }
    if id.is(Kind::CLAIM) {
        return Ok(erasure_of(&Kind::VOLUME.id("", object.text("/spec/volumeName")), view));
    }
    if id.is(Kind::VOLUME) {
        return Ok(erasure_of(&id, view));
    }
    if !view.is_custom(&id) {
        return Ok(None);
    }
    match view.facts.on_deletion(object) {
        Answer::Known(Data::Erased(data)) => Ok(Some(Cause::OperatorErases { data: data.into() })),
        _ if view.facts.has_pvcs(object) && view.is_lost(&Kind::NAMESPACE.id("", object.namespace())) => {
            Ok(Some(Cause::PvcsGoWithNamespace))
        }
        Answer::Known(Data::None | Data::Kept) => Ok(None),
        Answer::Guessed(_) => Err(Doubt::UnknownKind),
    }
}

fn real_volume<'v>(id: &ObjectId, view: &View<'v>) -> Option<&'v Volume> {
    view.snapshot()?.0.volume(&id.name).filter(|_| id.is(Kind::VOLUME))
}

/// A volume counts as erased unless the base shows that it is kept, and the change leaves that as it is.
fn erasure_of(volume: &ObjectId, view: &View) -> Option<Cause> {
    let Some(before) = view.written.base.get(volume) else { return Some(Cause::VolumeErased { guessed: true }) };
    let last =
        view.play.ledger.originals.iter().map(|original| &original.manifest).rfind(|other| other.id() == *volume);
    let is_kept = is_retained(before) && last.is_none_or(is_retained);
    (!is_kept).then(|| Cause::VolumeErased { guessed: before.label(GUESSED).is_some() })
}

pub fn is_retained(volume: &Object) -> bool {
    ["", "Retain"].contains(&volume.text("/spec/persistentVolumeReclaimPolicy"))
}
