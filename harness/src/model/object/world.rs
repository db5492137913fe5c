//! The objects that are live at one moment.

use std::collections::BTreeMap;

use super::{Kind, Object, ObjectId};

#[derive(Clone, Debug, Default)]
pub struct World(BTreeMap<ObjectId, Object>);

impl World {
    pub fn get(&self, id: &ObjectId) -> Option<&Object> {
        self.0.get(id)
    }

    pub fn insert(&mut self, object: Object) -> Option<Object> {
        self.0.insert(object.id(), object)
    }

    pub fn remove(&mut self, id: &ObjectId) -> Option<Object> {
        self.0.remove(id)
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.0.values()
    }

    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.of_kind(kind.kind, kind.group)
    }

    pub fn of_kind<'a>(&'a self, kind: &'a str, group: &'a str) -> impl Iterator<Item = &'a Object> {
        let first = ObjectId { kind: kind.into(), group: group.into(), namespace: String::new(), name: String::new() };
        self.0.range(first..).take_while(move |(id, _)| id.kind == kind && id.group == group).map(|(_, object)| object)
    }
}
