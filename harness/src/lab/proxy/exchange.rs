//! One request's way through the proxy.

use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use http::StatusCode;
use http::header::{AUTHORIZATION, RETRY_AFTER, USER_AGENT};
use http::request::Parts;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use super::established::until_discoverable;
use super::refusal::is_valid_as_new;
use super::route::{Route, query};
use super::rules::{Effect, Hook};
use super::{Open, Shared, protobuf, streams};
use crate::flux;
use crate::lab::api::discovery::Resource;
use crate::lab::api::version_of;
use crate::lab::net::http::{self as web, Response};
use crate::model::history::{Actor, Change, Event, Request, Verb};
use crate::model::object::fields;
use crate::model::object::{Kind, Object, ObjectId};

const MARKER: &str = "denied by the fluxquake fault ";

/// A fault that works inside the API server puts this in its refusals, and gets the credit for them.
pub fn denial_marker(fault: &str) -> String {
    format!("{MARKER}[{fault}]")
}

pub async fn handle(proxy: Arc<Shared>, port: Actor, request: web::Request) -> Result<Response> {
    if !request.headers().contains_key(AUTHORIZATION) {
        return Ok(refusal(StatusCode::UNAUTHORIZED, "Unauthorized"));
    }
    if streams::is_one(&request) {
        return streams::pass(&proxy.upstream, request).await;
    }
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let identified = identify(&proxy, &head, &body).await?;
    let described = identified
        .map(|(route, resource)| (describe(sender(&proxy, port, &head), route, &resource, &head, &body), resource));
    let (request, resource) = match described {
        Some((request, resource)) if is_recorded(&proxy, &request) => (request, resource),
        Some((request, _)) if request.verb == Verb::Create || request.verb == Verb::Patch => {
            return pass_over(&proxy, head, body).await;
        }
        _ => return Ok(proxy.upstream.send(head, body).await?.map(|body| body.map_err(Into::into).boxed_unsync())),
    };
    if !matches!(request.verb, Verb::List | Verb::Watch) {
        proxy.recorder.watch(&resource, &request.object).await?;
    }
    if request.object.is(Kind::SECRET) {
        proxy.journal.keep_secrets_in(&String::from_utf8_lossy(&body));
    }
    let fault = proxy.rules.take(&request, &body);
    let exchange = Exchange::open(proxy, request);
    let Some(body) = exchange.pass_guard(body).await? else {
        let message = "fluxquake does not let this request through";
        exchange.answered(StatusCode::FORBIDDEN, Some(message.into()));
        return Ok(refusal(StatusCode::FORBIDDEN, message));
    };
    match fault {
        Some((fault, effect)) => exchange.disturb(&fault, effect, head, body).await,
        None => exchange.forward(head, body).await,
    }
}

/// For a write that is not recorded. The recorder only learns that it need not look for it.
async fn pass_over(proxy: &Shared, head: Parts, body: Bytes) -> Result<Response> {
    let (head, body) = proxy.upstream.send(head, body).await?.into_parts();
    let body = body.collect().await?.to_bytes();
    let version = protobuf::version_in(&body).or_else(|| version_of(&serde_json::from_slice(&body).ok()?));
    version.inspect(|version| proxy.recorder.pass_over(*version));
    Ok(Response::from_parts(head, web::full(body)))
}

/// An owner's `kubeConfig` can lead its controller to the port for commands.
fn sender(proxy: &Shared, port: Actor, head: &Parts) -> Actor {
    let Some(agent) = head.headers.get(USER_AGENT) else { return port };
    let mut agents = proxy.agents.lock();
    if flux::applier(port).is_some() {
        agents.insert(agent.clone(), port);
    }
    agents.get(agent).copied().filter(|_| port == Actor::Cli).unwrap_or(port)
}

/// A controller creates and updates its own Events and Leases. It reads, applies and deletes those that git declares.
fn is_recorded(proxy: &Shared, Request { actor, verb, object, .. }: &Request) -> bool {
    let is_its_own = actor.controller().is_some() && matches!(verb, Verb::Create | Verb::Update | Verb::Patch);
    proxy.recorder.records(object) || !(is_its_own || object.name.is_empty())
}

async fn identify(proxy: &Shared, head: &Parts, body: &[u8]) -> Result<Option<(Route, Resource)>> {
    let Some(route) = Route::of(head, body) else { return Ok(None) };
    let resource = proxy.recorder.api.discovery().of_plural(&route.api_version, &route.plural).await?;
    Ok(resource.filter(|resource| resource.watchable).map(|resource| (route, resource)))
}

fn describe(actor: Actor, route: Route, resource: &Resource, head: &Parts, body: &[u8]) -> Request {
    let carries_object = matches!(route.verb, Verb::Apply | Verb::DryRun | Verb::Create);
    let sent = carries_object.then(|| serde_json::from_slice::<Value>(body).ok()).flatten().map(Object::from);
    let name_in_body = || sent.as_ref().map(|sent| sent.name().into()).or_else(|| protobuf::name_in(body));
    let name = if route.name.is_empty() && carries_object { name_in_body().unwrap_or_default() } else { route.name };
    let object =
        ObjectId { kind: resource.kind.clone(), group: resource.group.clone(), namespace: route.namespace, name };
    let read = |sent: Object| match flux::applier(actor) {
        Some(rules) => (rules.owner_of(&sent), rules.hands_off(&sent)),
        None => (flux::owner_of(&sent), flux::hands_off(&sent)),
    };
    let (owner, policy) = sent.map(read).unwrap_or_default();
    let status_body = (route.verb == Verb::Status).then(|| String::from_utf8_lossy(body).into());
    let impersonated = head.headers.get("impersonate-user").map(|user| String::from_utf8_lossy(user.as_bytes()).into());
    Request { owner, policy, status_body, impersonated, ..Request::new(actor, route.verb, object) }
}

/// A request that is in the history and has not been answered yet.
struct Exchange {
    proxy: Arc<Shared>,
    index: usize,
    request: Request,
}

impl Exchange {
    fn open(proxy: Arc<Shared>, request: Request) -> Arc<Self> {
        // Under the lock, so that nobody finds it in the history without finding it open.
        let mut open = proxy.open.lock();
        let index = proxy.journal.record(Event::Request(request.clone()));
        open.insert(index, Open { request: request.clone(), held: None });
        drop(open);
        Arc::new(Self { proxy, index, request })
    }

    async fn pass_guard(&self, body: Bytes) -> Result<Option<Bytes>> {
        match self.proxy.guard.get() {
            Some(guard) => guard(self.request.clone(), body).await,
            None => Ok(Some(body)),
        }
    }

    async fn disturb(self: Arc<Self>, fault: &str, effect: Effect, head: Parts, mut body: Bytes) -> Result<Response> {
        if !matches!(effect, Effect::Witness(_) | Effect::LoseReply | Effect::After(_)) {
            self.blame(fault);
        }
        match effect {
            Effect::Respond(status) => {
                let message = format!("the request was {}", denial_marker(fault));
                self.answered(status, Some(message.clone()));
                return Ok(refusal(status, &message));
            }
            Effect::Before(hook) => {
                self.run_to_end(&hook).await?;
                bail!("the request is lost");
            }
            Effect::LoseReply | Effect::After(_) => {
                let response = self.clone().forward(head, body).await?;
                // These conflicts come by chance. The write is sent again, and that is the one which is meant.
                if self.request.verb == Verb::Status && response.status() == StatusCode::CONFLICT {
                    self.proxy.rules.give_back(fault);
                    return Ok(response);
                }
                self.blame(fault);
                if let Effect::After(hook) = effect {
                    self.run_to_end(&hook).await?;
                }
                bail!("the reply is lost");
            }
            Effect::Witness(status) => {
                let response = self.clone().forward(head, body).await?;
                if response.status() == status {
                    self.blame(fault);
                }
                return Ok(response);
            }
            Effect::Delay(duration) => tokio::time::sleep(duration).await,
            Effect::Hold(released) => {
                self.proxy.open.lock().entry(self.index).and_modify(|open| open.held = Some(released.clone()));
                released.cancelled().await;
            }
            Effect::Rewrite(rewrite) => body = rewrite(body).await?,
        }
        self.forward(head, body).await
    }

    /// A hook may kill the sender, which cancels this exchange. The request stays open until the hook is done.
    async fn run_to_end(self: Arc<Self>, hook: &Hook) -> Result<()> {
        let hook = hook();
        tokio::spawn(async move { (hook.await, self) }).await?.0
    }

    /// In a task of its own: what reaches the API server is recorded even if its sender dies meanwhile.
    async fn forward(self: Arc<Self>, head: Parts, body: Bytes) -> Result<Response> {
        tokio::spawn(async move {
            let from = query(&head.uri, "resourceVersion").and_then(|version| version.parse().ok()).unwrap_or(0);
            let Request { actor, verb, ref object, .. } = self.request;
            let is_first_sight = flux::on_behalf_of_an_owner(&self.request)
                .is_some_and(|rules| !rules.dry_runs_first() && rules.applies_with(verb));
            let is_dry_run = verb == Verb::DryRun && self.request.owner.is_some();
            let sent = (is_dry_run || is_first_sight).then(|| (head.clone(), body.clone()));
            let (head, body) = self.proxy.upstream.send(head, body).await?.into_parts();
            let body = if verb == Verb::Watch && head.status.is_success() {
                self.answered(head.status, None);
                self.proxy.feeds.clone().relay((actor, object.kind.clone()), from, body, self.proxy.journal.clone())
            } else {
                let body = body.collect().await?.to_bytes();
                self.read_reply(head.status, &body);
                match sent {
                    Some((sent, manifest)) if is_dry_run && head.status.is_client_error() => {
                        let valid_as_new = is_valid_as_new(&self.proxy.upstream, sent, manifest).await;
                        self.proxy.journal.amend(self.index, |request| request.valid_as_new = valid_as_new);
                    }
                    Some((_, manifest)) if head.status.is_success() => {
                        let [sent, result] =
                            [&manifest, &body].map(|json| serde_json::from_slice(json).unwrap_or_default());
                        let rewritten = fields::unmet(&sent, &result);
                        self.proxy.journal.amend(self.index, |request| request.rewritten = rewritten);
                    }
                    _ => {}
                }
                if verb == Verb::Get && object.is(Kind::CRD) {
                    let crd = serde_json::from_slice::<Value>(&body).unwrap_or_default();
                    until_discoverable(&crd.into(), self.proxy.recorder.api.discovery()).await;
                }
                web::full(body)
            };
            Ok(Response::from_parts(head, body))
        })
        .await?
    }

    fn read_reply(&self, status: StatusCode, body: &[u8]) {
        let parse = || serde_json::from_slice::<Value>(body).unwrap_or_default();
        if !status.is_success() {
            let message = parse()["message"].as_str().map(String::from);
            let marked =
                message.as_deref().and_then(|text| text.split_once(MARKER)?.1.strip_prefix('[')?.split_once(']'));
            if let Some((fault, _)) = marked {
                self.blame(fault);
            }
            return self.answered(status, message);
        }
        self.answered(status, None);
        if !self.request.verb.writes() {
            return;
        }
        if self.request.object.is(Kind::SERVICE_ACCOUNT) && self.request.verb == Verb::Create {
            // It may be a request for a token.
            self.proxy.journal.keep_secrets_in(&String::from_utf8_lossy(body));
        }
        let reply = Object::from(parse());
        // A patch does not say whose object it is for.
        let rules = flux::applier(self.request.actor).filter(|rules| rules.applies_with(self.request.verb));
        let owner = self.request.owner.clone().or_else(|| rules?.owner_of(&reply));
        let uid = reply["metadata"]["uid"].as_str().or(reply["details"]["uid"].as_str()).map(String::from);
        let resource_version = version_of(&reply);
        self.proxy.journal.amend(self.index, |request| {
            (request.uid, request.resource_version, request.owner) = (uid, resource_version, owner)
        });
        // The watch reports it too, but perhaps only after the next request, which would put effect before cause.
        let is_gone = self.request.verb == Verb::Delete && reply["metadata"]["deletionTimestamp"].is_null();
        if reply["kind"] == self.request.object.kind && !is_gone {
            self.proxy.journal.observe(Value::clone(&reply), Change::Created);
        }
    }

    fn answered(&self, status: StatusCode, message: Option<String>) {
        let Request { actor, verb, ref object, .. } = self.request;
        tracing::trace!("{actor}: {verb} {}   {}", object.to_string().escape_debug(), status.as_u16());
        if matches!(verb, Verb::List | Verb::Watch) && object.namespace.is_empty() {
            let denied = message.as_deref().is_some_and(|text| text.contains(MARKER));
            self.proxy.feeds.set_refused((actor, object.kind.clone()), denied || matches!(status.as_u16(), 401 | 403));
        }
        self.proxy
            .journal
            .amend(self.index, |request| (request.code, request.message) = (Some(status.as_u16()), message));
    }

    fn blame(&self, fault: &str) {
        self.proxy.journal.amend(self.index, |request| request.fault = Some(fault.into()));
        self.proxy.journal.fire(fault);
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.proxy.open.lock().remove(&self.index);
    }
}

/// A `Status` object, with the reason that clients test for.
fn refusal(status: StatusCode, message: &str) -> Response {
    let reason = match status.as_u16() {
        410 => "Gone".into(),
        422 => "Invalid".into(),
        500 => "InternalError".into(),
        504 => "Timeout".into(),
        _ => status.canonical_reason().unwrap_or_default().replace(' ', ""),
    };
    let code = status.as_u16();
    let body = json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message,
    });
    let mut response = web::reply_json(status, &body);
    if status == StatusCode::TOO_MANY_REQUESTS {
        // The API server always sends this with it, and client-go retries only then.
        response.headers_mut().insert(RETRY_AFTER, 1.into());
    }
    response
}
