//! The changed objects that use something which only the lab's newer Flux knows.

use itertools::Itertools;
use serde_json::Value;

use super::findings::Findings;
use super::view::View;
use crate::model::object::Object;
use crate::model::rehearsal::Doubt;
use crate::rehearse::plan::kinds;
use crate::rehearse::record::LaterField;

pub fn find(view: &View, findings: &mut Findings) {
    for (world, later_fields) in view.written.both().into_iter().zip(view.record.later_fields.both()) {
        for object in world.all() {
            let used = later_fields.iter().filter(|later| uses(object, later));
            let fields = used.map(|later| later.path.clone()).unique().collect_vec();
            if !fields.is_empty() && view.content_differs(&object.id()) {
                findings.doubt(&object.id(), Doubt::LaterFields { fields });
            }
        }
    }
}

fn uses(object: &Object, later: &LaterField) -> bool {
    if kinds::kind_of(&object.id()) != later.kind {
        return false;
    }
    let mut values = vec![&object["spec"]];
    for key in later.path.split('.') {
        values = values.into_iter().filter_map(|value| value.get(key)).flat_map(items_or_itself).collect();
    }
    values.into_iter().any(|value| later.value.as_ref().is_none_or(|later| later == value))
}

/// An empty list stands for itself, since the API server refuses an unknown field whatever it holds.
fn items_or_itself(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) if !items.is_empty() => items,
        _ => std::slice::from_ref(value),
    }
}
