//! What changes in a controller's stock Deployment so that its pods belong to a lab.

use serde_json::{Value, json};

use crate::lab::api::Endpoint;
use crate::model::object::Object;

const KUBECONFIG: &str = "fluxquake.invalid/kubeconfig";

pub fn for_lab<'a>(stock: &Object, image: &str, proxy: &Endpoint, arguments: impl Iterator<Item = &'a str>) -> Object {
    let mut deployment = Value::clone(stock);
    // With an election, the successor of a killed controller waits 41 seconds. Without, two must never overlap.
    deployment["spec"]["strategy"] = json!({"type": "Recreate"});
    let arguments = ["--enable-leader-election=false", "--events-addr="].into_iter().chain(arguments);

    let template = &mut deployment["spec"]["template"];
    // In the pod itself, since Flux could prune a ConfigMap. The token stays the pod's own.
    let credentials = json!({"tokenFile": "/var/run/secrets/kubernetes.io/serviceaccount/token"});
    template["metadata"]["annotations"][KUBECONFIG] = proxy.kubeconfig(&credentials).into();
    let file =
        json!({"path": "kubeconfig", "fieldRef": {"fieldPath": format!("metadata.annotations['{KUBECONFIG}']")}});
    push(&mut template["spec"]["volumes"], [json!({"name": "lab", "downwardAPI": {"items": [file]}})]);
    // A pod starts when the lab says so, which is how a killed controller stays down.
    push(&mut template["spec"]["schedulingGates"], [json!({"name": "fluxquake.invalid/start"})]);

    let container = &mut template["spec"]["containers"][0];
    (container["image"], container["imagePullPolicy"]) = (image.into(), "Never".into());
    push(&mut container["args"], arguments.map(Value::from));
    push(&mut container["env"], [json!({"name": "KUBECONFIG", "value": "/lab/kubeconfig"})]);
    push(&mut container["volumeMounts"], [json!({"name": "lab", "mountPath": "/lab"})]);
    deployment.into()
}

fn push(list: &mut Value, more: impl IntoIterator<Item = Value>) {
    *list = list.as_array().into_iter().flatten().cloned().chain(more).collect();
}
