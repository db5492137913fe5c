//! The connection to the user's cluster. It can send nothing but a GET, and only so many in a second.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use http::header::ACCEPT;
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::kinds::Listed;
use crate::model::object::{Kind, Object, ObjectId};
use crate::tools::tls;

const REQUESTS_A_SECOND: u32 = 100;
const PAGE: usize = 500;
/// Pages of CRDs are small, since one CRD can be a megabyte in size.
const PAGE_OF_CRDS: usize = 50;
const PATIENCE: Duration = Duration::from_mins(1);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const WHOLE: &str = "application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

/// Which cluster to read, as the flags of kubectl would say.
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

pub struct Reader {
    pub context: String,
    /// The host and the port of the API server.
    pub server: String,
    client: kube::Client,
    pace: Mutex<Interval>,
}

pub enum Answer<T> {
    Found(T),
    NotFound,
    /// The user may not read the resource, or a conversion webhook is down.
    Refused,
}

impl Reader {
    pub async fn connect(target: &Target) -> Result<Self> {
        tls::provider();
        let (context, mut config) = configuration(target).await?;
        config.read_timeout = Some(PATIENCE);
        let url = &config.cluster_url;
        let server =
            url.host().unwrap_or_default().to_owned() + &url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let client = config.try_into().map_err(explain).with_context(|| format!("cannot use the context {context}"))?;
        let mut pace = interval(Duration::from_secs(1) / REQUESTS_A_SECOND);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self { context, server, client, pace: Mutex::new(pace) })
    }

    pub async fn version(&self) -> Result<String> {
        let Answer::Found(version) = self.ask("/version", WHOLE).await? else {
            bail!("{} gives no version", self.server)
        };
        Ok(version["gitVersion"].as_str().unwrap_or_default().into())
    }

    /// Lists the kind in all namespaces. Returns `None` if the API server refuses any page of the list.
    pub async fn list(&self, kind: &Listed<'_>) -> Result<Option<Vec<Object>>> {
        let limit = if kind.is_read_whole && kind.kind == Kind::CRD.kind { PAGE_OF_CRDS } else { PAGE };
        let (mut objects, mut next) = (Vec::new(), String::new());
        loop {
            let path = format!("{}/{}?limit={limit}&continue={}", prefix_of(kind), kind.plural, escaped(&next));
            let mut page = match self.ask(&path, if kind.is_read_whole { WHOLE } else { METADATA }).await? {
                Answer::Found(page) => page,
                Answer::NotFound if next.is_empty() => return Ok(Some(objects)),
                Answer::NotFound | Answer::Refused => return Ok(None),
            };
            let items = page["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
            objects.extend(items.into_iter().map(|item| of_kind(kind, item)));
            next = page["metadata"]["continue"].as_str().unwrap_or_default().into();
            if next.is_empty() {
                return Ok(Some(objects));
            }
        }
    }

    pub async fn get(&self, kind: &Listed<'_>, id: &ObjectId) -> Result<Answer<Object>> {
        // The name comes from an object in the cluster, and must not lead to another path.
        if id.name.contains(['/', '%']) || id.name.trim_matches('.').is_empty() {
            return Ok(Answer::NotFound);
        }
        let path =
            format!("{}/namespaces/{}/{}/{}", prefix_of(kind), escaped(&id.namespace), kind.plural, escaped(&id.name));
        Ok(match self.ask(&path, WHOLE).await? {
            Answer::Found(object) => Answer::Found(of_kind(kind, object)),
            Answer::NotFound => Answer::NotFound,
            Answer::Refused => Answer::Refused,
        })
    }

    async fn ask(&self, path: &str, accept: &str) -> Result<Answer<Value>> {
        self.pace.lock().await.tick().await;
        let request = http::Request::get(path).header(ACCEPT, accept).body(Vec::new())?;
        match self.client.request::<Value>(request).await {
            Ok(found) if found.is_object() => Ok(Answer::Found(found)),
            Ok(_) => bail!("{} is no API server of Kubernetes", self.server),
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Answer::NotFound),
            Err(kube::Error::Api(status)) if status.code == 403 || status.message.contains("conversion webhook") => {
                Ok(Answer::Refused)
            }
            Err(error) => {
                let place = path.split('?').next().unwrap_or(path);
                Err(explain(error).context(format!("cannot read {place} from {}", self.server)))
            }
        }
    }
}

/// Without any kubeconfig, a pod uses its own ServiceAccount.
async fn configuration(Target { kubeconfig, context }: &Target) -> Result<(String, kube::Config)> {
    let read = match kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        None => Kubeconfig::read(),
    };
    let is_missing = matches!(read, Err(KubeconfigError::ReadConfig(..) | KubeconfigError::FindPath));
    if is_missing
        && kubeconfig.is_none()
        && context.is_none()
        && let Ok(config) = kube::Config::incluster()
    {
        return Ok(("in-cluster".into(), config));
    }
    let file = read.map_err(|error| match error {
        KubeconfigError::ReadConfig(cause, path) => anyhow!("cannot read {}: {cause}", path.display()),
        // The parser's own error would quote the kubeconfig, with its tokens.
        _ => anyhow!("the kubeconfig is missing or is not valid. `kubectl config view` says why"),
    })?;
    let name = context
        .clone()
        .or(file.current_context.clone())
        .context("the kubeconfig has no current context; pass --context")?;
    let known: Vec<_> = file.contexts.iter().map(|context| context.name.as_str()).collect();
    ensure!(known.contains(&name.as_str()), "the kubeconfig has no context {name}. It has {}", known.join(", "));
    let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let config = kube::Config::from_custom_kubeconfig(file, &options).await;
    let config = config.with_context(|| format!("cannot use the context {name}"))?;
    Ok((name, config))
}

/// Rewords kube's errors, since the one for a failed credential plugin shows the plugin's environment and output.
fn explain(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow!("{} ({})", status.message, status.code),
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
            anyhow!("its credential plugin failed with {}", out.status)
        }
        kube::Error::Service(cause) if cause.is::<AuthError>() => anyhow!("its credentials cannot be renewed"),
        other => anyhow!("{other}"),
    }
}

fn prefix_of(kind: &Listed) -> String {
    format!("/{}/{}", if kind.group.is_empty() { "api" } else { "apis" }, kind.api_version())
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Adds `apiVersion` and `kind`, which the items of a list lack.
fn of_kind(kind: &Listed, mut item: Value) -> Object {
    json_patch::merge(&mut item, &serde_json::json!({"apiVersion": kind.api_version(), "kind": kind.kind}));
    item.into()
}
