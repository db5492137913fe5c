//! The ways into the cluster for everyone but the controllers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::api::{Api, Endpoint};
use super::proxy::Proxy;
use super::recording::journal::Journal;
use super::recording::recorder::Recorder;
use crate::model::history::Actor;
use crate::model::object::ObjectName;

pub struct Access {
    /// Cluster admin, through the proxy, so that what a scenario does is part of its history.
    pub admin: Api,
    /// Cluster admin, around the proxy, for the harness's own set-up and probes.
    pub backstage: Api,
    direct: Endpoint,
    proxy: Arc<Proxy>,
    journal: Journal,
    folder: PathBuf,
}

impl Access {
    pub(super) fn new(direct: &Endpoint, proxy: Arc<Proxy>, recorder: &Recorder, folder: &Path) -> Result<Self> {
        let (backstage, journal) = (recorder.api.clone(), recorder.journal.clone());
        let admin = backstage.through(proxy.endpoint(Actor::Admin, &direct.token).client()?);
        Ok(Self { admin, backstage, direct: direct.clone(), proxy, journal, folder: folder.into() })
    }

    /// Writes a kubeconfig that leads a command through the proxy, as admin or as a ServiceAccount.
    pub async fn command_kubeconfig(&self, account: Option<&ObjectName>) -> Result<PathBuf> {
        let path = self.folder.join("command.kubeconfig");
        self.command_endpoint(account).await?.write_kubeconfig(&path)?;
        Ok(path)
    }

    /// A client that takes the same way as a command.
    pub async fn client_as(&self, account: Option<&ObjectName>) -> Result<Api> {
        Ok(self.backstage.through(self.command_endpoint(account).await?.client()?))
    }

    /// Writes a kubeconfig for a person who wants to look around after the verdict.
    pub fn visitor_kubeconfig(&self) -> Result<PathBuf> {
        let path = self.folder.join("admin.kubeconfig");
        self.direct.write_kubeconfig(&path)?;
        Ok(path)
    }

    async fn command_endpoint(&self, account: Option<&ObjectName>) -> Result<Endpoint> {
        let token = match account {
            None => self.direct.token.clone(),
            Some(account) => {
                let token = self.backstage.token(&account.namespace, &account.name).await?;
                token.with_context(|| format!("{account} does not exist"))?
            }
        };
        self.journal.keep_secret(&token);
        Ok(self.proxy.endpoint(Actor::Cli, &token))
    }
}
