//! A request's way through the proxy, to a scripted API server.

use std::sync::atomic::{AtomicUsize, Ordering};

use http::{Method, StatusCode};
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::flux::story::map;
use crate::lab::Activity;
use crate::lab::api::Api;
use crate::lab::net::http::{self as web, reply_json};
use crate::model::history::{Event, FaultChange, Verb};

const PATH: &str = "/api/v1/namespaces/app/configmaps/a";

struct Bench {
    proxy: Proxy,
    journal: Journal,
    /// How many writes have reached the API server.
    writes: Arc<AtomicUsize>,
    _server: Server,
}

impl Bench {
    /// The API server answers each PATCH with `status`, and has the name of any new object taken.
    async fn start(status: u16) -> Self {
        let writes = Arc::new(AtomicUsize::new(0));
        let counted = writes.clone();
        let answer = move |request: web::Request| {
            let (method, uri) = (request.method().clone(), request.uri().clone());
            counted.fetch_add(usize::from(method == Method::PATCH), Ordering::SeqCst);
            async move {
                let metadata = json!({"name": "a", "namespace": "app", "uid": "u", "resourceVersion": "7"});
                let maps = json!({"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": ["watch"]});
                let (code, body) = match (method, uri.path()) {
                    _ if uri.query().is_some_and(|query| query.contains("watch")) => std::future::pending().await,
                    (Method::GET, "/api/v1") => (200, json!({"resources": [maps]})),
                    (Method::GET, _) => (200, json!({"metadata": {"resourceVersion": "1"}})),
                    (Method::POST, _) => (409, json!({})),
                    _ => (
                        status,
                        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "message": "no"}),
                    ),
                };
                Ok(reply_json(StatusCode::from_u16(code)?, &body))
            }
        };
        let (network, journal) = (Network::loopback(), Journal::default());
        let pki = Pki::for_servers_on(&network).unwrap();
        let server = Server::start(&network, Some(pki.acceptor().unwrap()), answer).await.unwrap();
        let target = Endpoint { url: format!("https://{}", server.address), ca: pki.ca, token: "token".into() };
        let recorder = Recorder::new(Api::new(target.client().unwrap()), journal.clone(), Activity::default());
        Self {
            proxy: Proxy::start(&target, &network, recorder.into()).await.unwrap(),
            journal,
            writes,
            _server: server,
        }
    }

    fn inject(&self, effect: Effect) {
        self.proxy.rules().add(Rule::new("fault", effect, |request, _| request.verb.writes()));
    }

    /// Sends a server-side apply, and returns the status that its sender gets, if any.
    async fn apply(&self, actor: Actor, query: &str) -> Option<u16> {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps", "kustomize.toolkit.fluxcd.io/namespace": "n"});
        let request = http::Request::patch(format!("{PATH}{query}"))
            .header("content-type", "application/apply-patch+yaml")
            .header("user-agent", "the-controller")
            .body(Value::to_string(&json!({"metadata": {"labels": labels}})).into_bytes().into());
        let response = self.proxy.endpoint(actor, "token").client().unwrap().send(request.unwrap()).await;
        response.ok().map(|response| response.status().as_u16())
    }

    fn last_request(&self) -> Request {
        self.journal.read().history.requests().next_back().unwrap().1.clone()
    }

    fn has_fired(&self) -> bool {
        self.journal
            .read()
            .history
            .events()
            .any(|(_, it)| matches!(it, Event::Fault { change: FaultChange::Fired, .. }))
    }
}

fn no_hook() -> Hook {
    Arc::new(|| Box::pin(async { Ok(()) }))
}

/// The outcome is what the sender gets, how many writes arrive, what is recorded, and whether the fault has fired.
#[rstest]
#[case::respond(Effect::Respond(StatusCode::CONFLICT), (Some(409), 0, Some(409), true))]
#[case::lose_reply(Effect::LoseReply, (None, 1, Some(200), true))]
#[case::before(Effect::Before(no_hook()), (None, 0, None, true))]
#[case::after(Effect::After(no_hook()), (None, 1, Some(200), true))]
#[case::delay(Effect::Delay(std::time::Duration::ZERO), (Some(200), 1, Some(200), true))]
#[case::witness_of_this_status(Effect::Witness(StatusCode::OK), (Some(200), 1, Some(200), true))]
#[case::witness_of_another(Effect::Witness(StatusCode::FORBIDDEN), (Some(200), 1, Some(200), false))]
#[tokio::test]
async fn a_fault_has_its_effect(#[case] effect: Effect, #[case] outcome: (Option<u16>, usize, Option<u16>, bool)) {
    let bench = Bench::start(200).await;
    bench.inject(effect);
    let got = bench.apply(Actor::Kustomize, "").await;
    assert_eq!((got, bench.writes.load(Ordering::SeqCst), bench.last_request().code, bench.has_fired()), outcome);
    assert_eq!(bench.last_request().fault.is_some(), bench.has_fired());
}

#[tokio::test]
async fn a_write_and_its_effect_are_recorded_before_its_sender_hears() {
    let bench = Bench::start(200).await;
    bench.apply(Actor::Kustomize, "").await;
    let Request { verb, owner, uid, resource_version, .. } = bench.last_request();
    assert_eq!(
        (verb, owner.unwrap().name.as_str(), uid.as_deref(), resource_version),
        (Verb::Apply, "apps", Some("u"), Some(7))
    );
    assert!(bench.journal.read().world.get(&map("a")).is_some());
}

#[tokio::test]
async fn a_held_request_stays_open_until_it_is_released() {
    let (bench, release) = (Bench::start(200).await, CancellationToken::new());
    bench.inject(Effect::Hold(release.clone()));
    let release_once_held = async {
        let is_held = || async { Ok(bench.proxy.held_and_moving_requests().0.pop()) };
        Activity::default().until_some("", is_held).await.unwrap();
        assert_eq!(bench.writes.load(Ordering::SeqCst), 0);
        release.cancel();
    };
    assert_eq!(tokio::join!(bench.apply(Actor::Kustomize, ""), release_once_held).0, Some(200));
}

#[tokio::test]
async fn a_refused_dry_run_is_tried_as_a_new_object() {
    let bench = Bench::start(422).await;
    assert_eq!(bench.apply(Actor::Kustomize, "?dryRun=All").await, Some(422));
    let Request { verb, message, valid_as_new, .. } = bench.last_request();
    assert_eq!((verb, message.as_deref(), valid_as_new), (Verb::DryRun, Some("no"), Some(true)));
}

#[tokio::test]
async fn a_controller_is_recognised_on_the_port_for_commands() {
    let bench = Bench::start(200).await;
    let mut senders = Vec::new();
    for port in [Actor::Cli, Actor::Kustomize, Actor::Cli] {
        bench.apply(port, "").await;
        senders.push(bench.last_request().actor);
    }
    assert_eq!(senders, [Actor::Cli, Actor::Kustomize, Actor::Kustomize]);
}
