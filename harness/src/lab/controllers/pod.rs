//! Runs a controller in a pod of its Deployment.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures::{AsyncBufReadExt, StreamExt};
use http::StatusCode;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use super::deployment;
use super::launcher::{Launch, Listener, Wiring};
use super::log::LogReader;
use crate::flux;
use crate::lab::Activity;
use crate::lab::api::{Api, found};
use crate::lab::cluster::kind::Node;
use crate::lab::workspace::service::{LogObserver, open_log};
use crate::model::object::{Kind, Object, ObjectId};

pub struct PodLauncher {
    wiring: Wiring,
    node: Arc<Node>,
    /// The name of the pod that was started last.
    current: Mutex<String>,
}

pub struct RunningPod {
    pod: ObjectId,
    container: String,
    /// Ends when the container does.
    log: AbortOnDropHandle<()>,
}

impl PodLauncher {
    pub fn new(wiring: Wiring, node: Arc<Node>) -> Self {
        Self { wiring, node, current: Mutex::default() }
    }

    pub async fn deployment(&self, stock: &Object, launch: &Launch) -> Result<Object> {
        self.wiring.activity.wait_for(format!("the image of {} to load", self.wiring.controller));
        let image = self.node.load(self.wiring.controller.name(), &launch.version.build).await?;
        Ok(deployment::for_lab(stock, &image, &self.wiring.proxy, launch.arguments()))
    }

    /// Applies the Deployment again if it is live, and so starts a rollout if the launch has changed.
    pub async fn roll_out(&self, stock: &Object, launch: &Launch) -> Result<()> {
        if self.own(Kind::DEPLOYMENT).await?.is_some() {
            self.wiring.api.apply(&self.deployment(stock, launch).await?).await?;
        }
        Ok(())
    }

    pub async fn start(&self, announce: impl Fn() -> LogReader) -> Result<Option<RunningPod>> {
        let Wiring { controller, api, activity, .. } = &self.wiring;
        loop {
            let Some(pod) = activity.until_some(&format!("a pod for {controller}"), || self.gated_pod()).await? else {
                return Ok(None);
            };
            let reader = announce();
            pod.name.clone_into(&mut self.current.lock());
            found(api.merge(&pod, &json!({"spec": {"schedulingGates": null}})).await)?;
            let started =
                activity.until_some(&format!("the pod of {controller} to start"), || container_of(api, &pod)).await?;
            // Kubernetes may have replaced it meanwhile.
            if let Some(container) = started {
                let log = follow_log(api.clone(), pod.clone(), open_log(&self.wiring.log())?, reader, activity.clone());
                return Ok(Some(RunningPod { pod, container, log: activity.guard(log) }));
            }
        }
    }

    pub async fn stop(&self, RunningPod { pod, container, log }: RunningPod, signal: Signal) -> Result<()> {
        let kills = signal == Signal::KILL && !log.is_finished();
        // Frozen first, so that it neither hears the SIGTERM of the deletion nor is restarted in place.
        if kills {
            self.node.signal(&container, "SIGSTOP").await?;
        }
        found(self.wiring.api.delete(&pod).await)?;
        if kills {
            self.node.signal(&container, "SIGKILL").await?;
        }
        log.await?;
        self.wiring.api.delete_now(&pod).await
    }

    /// Takes the pod out of its ReplicaSet, so that it does not go with the Deployment.
    pub async fn release(&self, running: &RunningPod) -> Result<()> {
        let unowned = json!({"metadata": {"labels": {"pod-template-hash": null}, "ownerReferences": null}});
        self.wiring.api.merge(&running.pod, &unowned).await.map(drop)
    }

    /// Through the API server, since a pod's address is reachable only from the node.
    pub async fn get(&self, listener: Listener, path: &str) -> Result<(StatusCode, Bytes)> {
        let port = match listener {
            Listener::Metrics => 8080,
            Listener::Artifacts => 9090,
        };
        let url = format!("/api/v1/namespaces/{}/pods/{}:{port}/proxy/{path}", flux::NAMESPACE, self.current.lock());
        let response = self.wiring.api.client().send(http::Request::get(url).body(Vec::new().into())?).await?;
        Ok((response.status(), response.into_body().collect().await?.to_bytes()))
    }

    /// The pod that waits to start with the Deployment's newest template. `Some(None)` if none will come.
    async fn gated_pod(&self) -> Result<Option<Option<ObjectId>>> {
        let (Some(deployment), Some(_)) = (self.own(Kind::DEPLOYMENT).await?, self.own(Kind::SERVICE_ACCOUNT).await?)
        else {
            return Ok(Some(None));
        };
        let launch = |spec: &Value| ["image", "args"].map(|field| spec["containers"][0][field].clone());
        let is_next = |pod: &Object| {
            !pod.is_terminating()
                && !pod.items("/spec/schedulingGates").is_empty()
                && launch(&pod["spec"]) == launch(&deployment["spec"]["template"]["spec"])
        };
        Ok(self
            .wiring
            .api
            .list_in(Kind::POD, flux::NAMESPACE)
            .await?
            .into_iter()
            .find(is_next)
            .map(|pod| Some(pod.id())))
    }

    async fn own(&self, kind: Kind) -> Result<Option<Object>> {
        found(self.wiring.api.get(&kind.id(flux::NAMESPACE, self.wiring.controller.name())).await)
    }
}

impl RunningPod {
    pub fn is_alive(&self) -> bool {
        !self.log.is_finished()
    }
}

/// The id of the pod's container once it has one. `Some(None)` if the pod was deleted first.
async fn container_of(api: &Api, id: &ObjectId) -> Result<Option<Option<String>>> {
    let Some(pod) = found(api.get(id).await)?.filter(|pod| !pod.is_terminating()) else { return Ok(Some(None)) };
    let status = |pointer: &str| pod.text(&format!("/status/containerStatuses/0/{pointer}")).to_owned();
    if status("state/waiting/reason").contains("Err") {
        bail!("{id} cannot start: {}", status("state/waiting/message"));
    }
    Ok(Some(status("containerID")).filter(|container| !container.is_empty()).map(Some))
}

async fn follow_log(
    api: Api,
    pod: ObjectId,
    mut file: std::fs::File,
    mut reader: LogReader,
    activity: Activity,
) -> Result<()> {
    let path = format!("/api/v1/namespaces/{}/pods/{}/log?follow=true", pod.namespace, pod.name);
    let log = api.client().request_stream(http::Request::get(path).body(Vec::new())?).await;
    let mut lines = std::pin::pin!(log.with_context(|| format!("cannot follow the log of {pod}"))?.lines());
    while let Some(Ok(line)) = lines.next().await {
        writeln!(file, "{line}").context("cannot write a controller's log")?;
        reader.line(&line)?;
    }
    let end = || async {
        let Some(pod) = found(api.get(&pod).await)?.filter(|pod| !pod.is_terminating()) else { return Ok(Some(None)) };
        let code = |state: &str| pod["status"]["containerStatuses"][0][state]["terminated"]["exitCode"].as_i64();
        Ok(code("state").or_else(|| code("lastState")).map(Some))
    };
    match activity.until_some(&format!("{pod} to end, since its log has"), end).await? {
        Some(code) => reader.ended(format!("exit status: {code}")),
        None => Ok(()),
    }
}
