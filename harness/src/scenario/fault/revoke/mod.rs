//! `revoke`: real RBAC stops granting one right.
//!
//! RBAC cannot deny. So the account is taken out of each of its bindings, and bound to a copy of that
//! role which grants everything but the one right.

mod subtract;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use futures::future::BoxFuture;
use http::StatusCode;
use kube::api::PostParams;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::subtract::without;
use super::{Fault, Lift};
use crate::flux;
use crate::lab::api::found;
use crate::lab::proxy::{Effect, Rule};
use crate::lab::{Lab, Resource};
use crate::model::history::{Request, Verb};
use crate::model::object::{Kind, Object, ObjectId, ObjectName};
use crate::model::text::sha256;
use crate::model::version::Controller;
use crate::scenario::Problem;
use crate::scenario::account::require_account;

const RBAC: &str = "rbac.authorization.k8s.io";

/// A ServiceAccount loses one verb on one kind, in every namespace, through real RBAC.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revoke {
    /// The ServiceAccount that loses the verb. kustomize-controller's own if left out.
    account: Option<ObjectName>,
    verb: Right,
    /// The kind, such as `ConfigMap`.
    kind: String,
}

/// An RBAC verb. Applying needs `patch`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Right {
    Get,
    List,
    Patch,
    Delete,
}

impl Right {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn is_needed_for(self, verb: Verb) -> bool {
        matches!(
            (self, verb),
            (Self::Get, Verb::Get)
                | (Self::List, Verb::List)
                | (Self::Patch, Verb::Patch | Verb::Apply | Verb::DryRun)
                | (Self::Delete, Verb::Delete)
        )
    }
}

impl Fault for Revoke {
    fn summary(&self) -> String {
        format!("RBAC forbids {} to {} {}", self.account(), self.verb.name(), self.kind)
    }

    fn validate(&self) -> Result<(), Problem> {
        self.account.iter().try_for_each(require_account)
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(self.revoke(name, lab))
    }
}

impl Revoke {
    fn account(&self) -> ObjectId {
        let of_controller = || Kind::SERVICE_ACCOUNT.id(flux::NAMESPACE, Controller::Kustomize.name());
        self.account.as_ref().map_or_else(of_controller, |account| account.in_group(""))
    }

    async fn revoke(&self, fault: String, lab: Arc<Lab>) -> Result<Lift> {
        let (account, right, api) = (self.account(), self.verb, &lab.access.backstage);
        let resources = api.resources().await?;
        let target = resources.iter().find(|resource| resource.kind == self.kind);
        let target = target.with_context(|| format!("the cluster has no kind {}", self.kind))?.clone();
        let is_account =
            |s: &Value| s["kind"] == account.kind && s["name"] == account.name && s["namespace"] == account.namespace;

        let mut bindings = api.list(Kind::new("ClusterRoleBinding", RBAC)).await?;
        bindings.extend(api.list(Kind::new("RoleBinding", RBAC)).await?);
        bindings.retain(|binding| binding.items("/subjects").iter().any(is_account));
        ensure!(!bindings.is_empty(), "{account} is in no role binding, so it has nothing to lose");
        let mut stand_ins = Vec::new();
        for binding in &bindings {
            let role_namespace = if binding.text("/roleRef/kind") == "Role" { binding.namespace() } else { "" };
            let role = Kind::new("Role", RBAC).id(role_namespace, binding.text("/roleRef/name"));
            let role = api.get(&ObjectId { kind: binding.text("/roleRef/kind").into(), ..role }).await?;
            let rules = role.items("/rules").iter().flat_map(|rule| without(rule, &right.name(), &target, &resources));
            for manifest in stand_in(&fault, binding, &account, rules.collect()) {
                stand_ins.push(api.apply(&manifest).await?.id());
            }
            let others: Vec<_> = binding.items("/subjects").iter().filter(|subject| !is_account(subject)).collect();
            api.merge(&binding.id(), &json!({"subjects": others})).await?;
        }
        let review = Review { account, right, target: target.clone(), bindings };
        review.until(&lab, false).await?;
        let needs_it =
            move |request: &Request, _: &[u8]| request.object.kind == target.kind && right.is_needed_for(request.verb);
        lab.proxy.rules().add(Rule::new(&fault, Effect::Witness(StatusCode::FORBIDDEN), needs_it));

        Ok(Box::pin(async move {
            lab.proxy.rules().remove(&fault);
            let mut remain = true;
            for binding in &review.bindings {
                remain &=
                    found(lab.access.backstage.merge(&binding.id(), &json!({"subjects": binding["subjects"]})).await)?
                        .is_some();
            }
            if remain {
                review.until(&lab, true).await?;
            }
            for id in &stand_ins {
                found(lab.access.backstage.delete(id).await)?;
            }
            Ok(())
        }))
    }
}

/// Asks the API server whether the account has the right, where its bindings apply.
struct Review {
    account: ObjectId,
    right: Right,
    target: Resource,
    bindings: Vec<Object>,
}

impl Review {
    async fn until(&self, lab: &Lab, wanted: bool) -> Result<()> {
        let user = format!("system:serviceaccount:{}:{}", self.account.namespace, self.account.name);
        let params = PostParams::default();
        let pending = || async {
            let mut allowed = false;
            for binding in &self.bindings {
                let (group, resource, verb) = (&self.target.group, &self.target.plural, self.right.name());
                let access =
                    json!({"namespace": binding.namespace(), "group": group, "resource": resource, "verb": verb});
                let review = json!({"spec": {"user": user, "resourceAttributes": access}});
                let answer = lab
                    .access
                    .backstage
                    .post("/apis/authorization.k8s.io/v1/subjectaccessreviews", &params, &review)
                    .await?;
                allowed |= answer["status"]["allowed"] == true;
            }
            Ok((allowed != wanted).then(|| format!("RBAC to {} {user}", if wanted { "admit" } else { "refuse" })))
        };
        lab.activity.until(pending).await
    }
}

/// A role with `rules` and its binding, in the scope of `binding`.
fn stand_in(fault: &str, binding: &Object, account: &ObjectId, rules: Vec<Value>) -> [Object; 2] {
    let name = format!("fluxquake-{:.16}", sha256(format!("{fault} {}", binding.id())));
    let (api_version, metadata) = (&binding["apiVersion"], json!({"name": name, "namespace": binding.namespace()}));
    let role = binding.text("/kind").trim_end_matches("Binding");
    let manifests = [
        json!({"apiVersion": api_version, "kind": role, "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version,
            "kind": binding["kind"],
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": role, "name": name},
            "subjects": [{"kind": account.kind, "name": account.name, "namespace": account.namespace}],
        }),
    ];
    manifests.map(Object::from)
}
