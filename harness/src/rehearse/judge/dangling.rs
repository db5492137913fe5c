//! Workloads that still name a ConfigMap, a Secret, a PVC or a ServiceAccount which the change takes away.

use std::collections::BTreeSet;

use serde_json::Value;

use super::view::View;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::Dangling;
use crate::rehearse::plan::standing;

const POD_SPECS: [&str; 2] = ["/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
/// Each key under which a pod refers to an object, with the field that has its name.
const REFERENCES: [(&str, &str, Kind); 9] = [
    ("configMap", "name", Kind::CONFIG_MAP),
    ("configMapRef", "name", Kind::CONFIG_MAP),
    ("configMapKeyRef", "name", Kind::CONFIG_MAP),
    ("secret", "secretName", Kind::SECRET),
    ("secret", "name", Kind::SECRET),
    ("secretRef", "name", Kind::SECRET),
    ("secretKeyRef", "name", Kind::SECRET),
    ("imagePullSecrets", "name", Kind::SECRET),
    ("persistentVolumeClaim", "claimName", Kind::CLAIM),
];

pub fn find(view: &View) -> Vec<Dangling> {
    let is_taken_away = |id: &ObjectId| standing::exists(id, &view.live.base) && !standing::exists(id, &view.live.head);
    let mut found = Vec::new();
    for workload in view.written.head.all().filter(|object| !object.is_terminating()) {
        let lost = named_by(workload).into_iter().filter(is_taken_away);
        found.extend(lost.map(|lost| Dangling { workload: workload.id(), lost }));
    }
    found
}

fn named_by(workload: &Object) -> BTreeSet<ObjectId> {
    let own = workload.is(Kind::POD).then(|| &workload["spec"]);
    let mut named = BTreeSet::new();
    if let Some(pod) = own.or_else(|| POD_SPECS.iter().find_map(|pointer| workload.pointer(pointer))) {
        named.extend(
            pod["serviceAccountName"].as_str().map(|name| Kind::SERVICE_ACCOUNT.id(workload.namespace(), name)),
        );
        collect("", pod, workload.namespace(), &mut named);
    }
    named
}

fn collect(key: &str, value: &Value, namespace: &str, named: &mut BTreeSet<ObjectId>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(key, item, namespace, named)),
        Value::Object(fields) if value["optional"] != true => {
            for (_, field, kind) in REFERENCES.iter().filter(|(known, ..)| *known == key) {
                named.extend(value[field].as_str().map(|name| kind.id(namespace, name)));
            }
            fields.iter().for_each(|(key, field)| collect(key, field, namespace, named));
        }
        _ => {}
    }
}
