//! What the real API server would refuse and the lab's does not, since no quota is counted and no webhook runs there.

use itertools::Itertools;
use serde_json::{Value, json};

use super::findings::Findings;
use super::view::View;
use crate::flux;
use crate::model::object::fields::quantity;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::rehearse::facts::class_of;
use crate::rehearse::plan::kinds;
use crate::rehearse::sides::Sides;

const QUOTA: Kind = Kind::new("ResourceQuota", "");
const NETWORK_POLICY: Kind = Kind::new("NetworkPolicy", "networking.k8s.io");
const PER_CLASS: &str = ".storageclass.storage.k8s.io/";

#[derive(PartialEq)]
struct Endpoint {
    service: ObjectId,
    port: u64,
}

pub fn find(view: &View, findings: &mut Findings) {
    for quota in view.written.head.of(QUOTA) {
        check_quota(quota, view, findings);
    }
    for caller in view.written.head.all() {
        let called_before = view.written.base.get(&caller.id()).map(services_called_by).unwrap_or_default();
        for endpoint in services_called_by(caller) {
            let was_unserved = called_before.contains(&endpoint) && !is_served(&endpoint, &view.written.base);
            let stops_being_served = !was_unserved && !is_served(&endpoint, &view.written.head);
            let may_be_cut_off = called_before.contains(&endpoint)
                && !changed_network_policies(&endpoint.service.namespace, view).is_empty();
            if stops_being_served || may_be_cut_off {
                findings.doubt(&caller.id(), Doubt::UnservedWebhook { service: endpoint.service });
            }
        }
    }
}

/// Those of any network plugin that may apply to the pods in this namespace.
pub fn changed_network_policies(namespace: &str, view: &View) -> Vec<ObjectId> {
    let is_policy =
        |id: &&ObjectId| id.kind.ends_with("NetworkPolicy") && ["", namespace].contains(&id.namespace.as_str());
    let policies = view.tracked.map(|tracked| tracked.keys().filter(is_policy).collect_vec());
    // Without any policy, all traffic is allowed.
    if policies.head.is_empty() {
        return Vec::new();
    }
    let all = policies.base.into_iter().chain(policies.head).unique();
    all.filter(|id| view.content_differs(id) && !only_allows_more(id, view)).cloned().collect()
}

/// Kubernetes's own policies add up, so a new one can only allow more for pods that an earlier one isolates.
fn only_allows_more(id: &ObjectId, view: &View) -> bool {
    let Sides { base: None, head: Some(new) } = view.versions(id) else { return false };
    let isolates = |old: &Object, direction: &Value| {
        let selector = &old["spec"]["podSelector"];
        old.namespace() == new.namespace()
            && (*selector == json!({}) || *selector == new["spec"]["podSelector"])
            && old.items("/spec/policyTypes").contains(direction)
    };
    let is_isolated = |direction| view.written.base.of(NETWORK_POLICY).any(|old| isolates(old, direction));
    let directions = new.items("/spec/policyTypes");
    id.is(NETWORK_POLICY) && !directions.is_empty() && directions.iter().all(is_isolated)
}

/// The real cluster has at least what git gives it, so a quota that this exceeds is exceeded there too.
fn check_quota(quota: &Object, view: &View, findings: &mut Findings) {
    if !quota["spec"]["scopes"].is_null() || !quota["spec"]["scopeSelector"].is_null() {
        return;
    }
    let inside = || view.written.head.all().filter(|object| object.namespace() == quota.namespace());
    for (resource, limit) in quota["spec"]["hard"].as_object().into_iter().flatten() {
        // Kubernetes puts a ConfigMap with its certificate into every namespace.
        let built_in = f64::from(resource.trim_start_matches("count/") == "configmaps");
        let used = built_in + inside().map(|object| usage(object, resource)).sum::<f64>();
        if quantity(limit).is_none_or(|limit| used <= limit) {
            continue;
        }
        for object in inside() {
            let earlier = view.written.base.get(&object.id()).map_or(0.0, |earlier| usage(earlier, resource));
            if let Some(owner) = flux::owner_of(object)
                && usage(object, resource) > earlier
            {
                findings.harm(&owner, HarmKind::Breaks, Cause::ExceedsQuota { object: object.id(), quota: quota.id() });
            }
        }
    }
}

/// How much of a quota's resource the object takes. What pods take is left out, since Flux is not refused for that.
fn usage(object: &Object, resource: &str) -> f64 {
    let resource = match resource.split_once(PER_CLASS) {
        Some((class, _)) if class != class_of(object) => return 0.0,
        Some((_, resource)) => resource,
        None => resource,
    };
    let id = object.id();
    let is_counted = match resource {
        "requests.storage" if id.is(Kind::CLAIM) => {
            return quantity(&object["spec"]["resources"]["requests"]["storage"]).unwrap_or_default();
        }
        "services.loadbalancers" => id.is(Kind::SERVICE) && object["spec"]["type"] == "LoadBalancer",
        "services.nodeports" => id.is(Kind::SERVICE) && object["spec"]["type"] == "NodePort",
        _ => {
            let counted = resource.trim_start_matches("count/");
            let (plural, group) = counted.split_once('.').unwrap_or((counted, ""));
            group == id.group && kinds::names(&id.kind)["plural"] == plural
        }
    };
    f64::from(is_counted)
}

/// The Services without which the API server fails requests, if this object is a webhook, an APIService or a CRD.
fn services_called_by(object: &Object) -> Vec<Endpoint> {
    let references: Vec<&Value> = match object.text("/kind") {
        "ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration" => {
            let strict = object.items("/webhooks").iter().filter(|webhook| webhook["failurePolicy"] != "Ignore");
            strict.map(|webhook| &webhook["clientConfig"]["service"]).collect()
        }
        "APIService" => vec![&object["spec"]["service"]],
        "CustomResourceDefinition" => vec![&object["spec"]["conversion"]["webhook"]["clientConfig"]["service"]],
        _ => Vec::new(),
    };
    let endpoint = |reference: &Value| {
        let service = Kind::SERVICE.id(reference["namespace"].as_str()?, reference["name"].as_str()?);
        Some(Endpoint { service, port: reference["port"].as_u64().unwrap_or(443) })
    };
    references.into_iter().filter_map(endpoint).collect()
}

/// Whether git has the Service with that port, and a workload whose pods it selects.
fn is_served(Endpoint { service: id, port }: &Endpoint, world: &World) -> bool {
    let has_the_port = |service: &&Object| service.items("/spec/ports").iter().any(|entry| entry["port"] == *port);
    let Some(service) = world.get(id).filter(has_the_port) else { return false };
    world.all().any(|workload| workload["spec"]["replicas"] != 0 && selects(service, workload))
}

pub fn selects(service: &Object, workload: &Object) -> bool {
    let labels = &workload["spec"]["template"]["metadata"]["labels"];
    let Some(selector) = service["spec"]["selector"].as_object() else { return false };
    service.namespace() == workload.namespace() && selector.iter().all(|(key, value)| labels[key] == *value)
}
