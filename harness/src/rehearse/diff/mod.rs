//! The fields that differ between the two sides of a play, for people to read. No verdict rests on them.

mod compare;
pub mod mask;

use self::mask::Mask;
use super::sides::Sides;
use super::worlds;
use crate::flux;
use crate::model::object::{ObjectId, World};
use crate::model::rehearsal::Field;

/// For each object that both sides have, and that differs.
pub fn fields(live: Sides<&World>, written: Sides<&World>, mask: &Mask) -> Vec<(ObjectId, Vec<Field>)> {
    let mut found = Vec::new();
    for after in
        written.head.all().filter(|object| flux::owner_of(object).is_some() || flux::is_reconciled(&object.id()))
    {
        let id = after.id();
        let Some(before) = written.base.get(&id).filter(|_| worlds::differs(&id, live)) else { continue };
        let mut fields = compare::objects(before, after);
        mask.apply(after, &mut fields, written);
        fields.sort_by_key(|field| (!field.is_a_version(), field.pointer.starts_with("/metadata")));
        found.push((id, fields));
    }
    found
}
