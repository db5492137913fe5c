//! `denyDelete` and `denyUpdate`: the API server's own admission control refuses a write.

use std::sync::Arc;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::future::BoxFuture;
use http::StatusCode;
use http_body_util::BodyExt;
use kube::api::PostParams;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fault, Lift};
use crate::lab::Lab;
use crate::lab::admission::{API_VERSION, policy};
use crate::lab::api::Refusal;
use crate::lab::net::http::{Request, Response, Server, reply_json};
use crate::lab::net::pki::Pki;
use crate::lab::proxy::denial_marker;
use crate::model::object::{Object, ObjectPattern};
use crate::scenario::Problem;

/// Admission refuses to delete the objects.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DenyDelete(Denial);

/// Admission refuses to change the objects, also in a dry run.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DenyUpdate(Denial);

/// Which objects, and by what means.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Denial {
    objects: Vec<ObjectPattern>,
    #[serde(default)]
    via: Via,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Via {
    /// A ValidatingAdmissionPolicy, which refuses with 422.
    #[default]
    Policy,
    /// A validating admission webhook, which refuses with 403.
    Webhook,
}

macro_rules! denies {
    ($fault:ty, $operation:literal) => {
        impl Fault for $fault {
            fn summary(&self) -> String {
                self.0.summary($operation)
            }

            fn validate(&self) -> Result<(), Problem> {
                if self.0.objects.is_empty() { Err(Problem::new("`objects` is empty").at("objects")) } else { Ok(()) }
            }

            fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
                Box::pin(self.0.inject($operation, name, lab))
            }
        }
    };
}

denies!(DenyDelete, "DELETE");
denies!(DenyUpdate, "UPDATE");

impl Denial {
    fn summary(&self, operation: &str) -> String {
        let objects: Vec<_> = self.objects.iter().map(ToString::to_string).collect();
        let via = format!("{:?}", self.via).to_lowercase();
        format!("a {via} denies {operation} of {}", objects.join(", "))
    }

    async fn inject(&self, operation: &str, fault: String, lab: Arc<Lab>) -> Result<Lift> {
        let (name, marker) = (object_name(&fault), denial_marker(&fault));
        let rules = json!([
            {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": [operation]},
            {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]},
        ]);
        let condition = self.condition(&name);
        let (manifests, server) = match self.via {
            Via::Policy => (policy(&name, &rules, &condition, &marker), None),
            Via::Webhook => {
                let message = marker.clone();
                let network = lab.cluster.host.network();
                let pki = Pki::for_servers_on(&network)?;
                let server =
                    Server::start(&network, Some(pki.acceptor()?), move |request| deny(request, message.clone()))
                        .await?;
                let url = format!("https://{}", server.address);
                (webhook(&name, &rules, &condition, &url, &pki.ca), Some(server))
            }
        };
        for manifest in &manifests {
            lab.access.backstage.apply(manifest).await?;
        }
        await_enforcement(&lab, &fault, true).await?;

        Ok(Box::pin(async move {
            for manifest in manifests.iter().rev() {
                lab.access.backstage.delete(&manifest.id()).await?;
            }
            await_enforcement(&lab, &fault, false).await?;
            drop(server);
            Ok(())
        }))
    }

    /// CEL that is true of the requests to refuse: those for the objects, and the probe.
    fn condition(&self, probe: &str) -> String {
        let id = "request.kind.kind + '/' + request.kind.group + '/' \
            + (has(oldObject.metadata.namespace) ? oldObject.metadata.namespace : '') + '/' + oldObject.metadata.name";
        let patterns: Vec<_> = self.objects.iter().map(ObjectPattern::regex).collect();
        let pattern = Value::from(patterns.join("|"));
        format!(
            "request.operation == 'CREATE' ? has(request.name) && request.name == '{probe}' : ({id}).matches({pattern})"
        )
    }
}

/// A fault's name as it shows in the API server's refusals, or its digest if no object may be called that.
fn object_name(fault: &str) -> String {
    let is_plain = fault.len() < 40 && fault.split('-').all(is_word);
    if is_plain { format!("fluxquake-{fault}") } else { format!("fluxquake-{:.12}", crate::model::text::sha256(fault)) }
}

fn is_word(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

fn webhook(name: &str, rules: &Value, condition: &str, url: &str, ca: &str) -> Vec<Object> {
    vec![Object::from(json!({
        "apiVersion": API_VERSION,
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [{
            "name": format!("{name}.fluxquake.invalid"),
            "clientConfig": {"url": url, "caBundle": BASE64.encode(ca)},
            "rules": rules,
            "matchConditions": [{"name": "objects", "expression": condition}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }],
    }))]
}

async fn deny(request: Request, message: String) -> Result<Response> {
    let review: Value = serde_json::from_slice(&request.into_body().collect().await?.to_bytes())?;
    let response =
        json!({"uid": review["request"]["uid"], "allowed": false, "status": {"code": 403, "message": message}});
    let answer = json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response});
    Ok(reply_json(StatusCode::OK, &answer))
}

/// Admission follows its configuration with a delay. The probe is a dry run that goes around the proxy,
/// so it changes nothing and does not count as a firing.
async fn await_enforcement(lab: &Lab, fault: &str, wanted: bool) -> Result<()> {
    let probe = json!({"metadata": {"name": object_name(fault)}});
    let dry_run = PostParams { dry_run: true, ..PostParams::default() };
    let pending = || async {
        let enforced =
            match lab.access.backstage.post("/api/v1/namespaces/kube-system/configmaps", &dry_run, &probe).await {
                Ok(_) => false,
                Err(error)
                    if error.downcast_ref::<Refusal>().is_some_and(|r| r.message.contains(&denial_marker(fault))) =>
                {
                    true
                }
                Err(error) => return Err(error.context("cannot probe admission")),
            };
        Ok((enforced != wanted).then(|| format!("the denial to {}", if wanted { "come into force" } else { "lapse" })))
    };
    lab.activity.until(pending).await
}
