//! Random bytes in a real volume or a Secret, to tell whether data survived.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use parking_lot::Mutex;
use serde_json::json;

use super::api::Api;
use super::cluster::Host;
use super::net::pki::random_token;
use super::recording::journal::Journal;
use crate::model::history::{CanaryState, Event};
use crate::model::object::{Kind, ObjectId, World};

/// The file in a volume, and the key in a Secret.
const NAME: &str = "fluxquake-canary";

pub struct Canaries {
    by_holder: Mutex<BTreeMap<ObjectId, Canary>>,
    host: Host,
    journal: Journal,
}

#[derive(Clone)]
struct Canary {
    bytes: Vec<u8>,
    /// `None` for a Secret.
    file: Option<PathBuf>,
}

impl Canaries {
    pub(super) fn new(host: Host, journal: Journal) -> Self {
        Self { by_holder: Mutex::default(), host, journal }
    }

    /// A Secret is written through `admin`.
    pub async fn plant(&self, holder: &ObjectId, world: &World, admin: &Api) -> Result<()> {
        let text = random_token()?;
        let file = if holder.is(Kind::SECRET) {
            admin.merge(holder, &json!({"stringData": {NAME: text}})).await?;
            None
        } else {
            let file = self.folder_of(holder, world)?.join(NAME);
            let written = self.host.write_file(&file, text.as_bytes()).await;
            written.with_context(|| format!("cannot write to the volume of {holder}"))?;
            Some(file)
        };
        self.keep(holder, Canary { bytes: text.into(), file })
    }

    /// Takes a file that is already in a PVC's volume as its canary.
    pub async fn guard(&self, claim: &ObjectId, name: &Path, world: &World) -> Result<()> {
        let file = self.folder_of(claim, world)?.join(name);
        let bytes = self.host.read_file(&file).await?.filter(|bytes| !bytes.is_empty());
        let bytes = bytes.with_context(|| format!("the volume of {claim} has no data in {}", name.display()))?;
        self.keep(claim, Canary { bytes, file: Some(file) })
    }

    /// Whether the bytes can be read back. A volume is read where it was, even if its PVC has gone.
    pub async fn read(&self, holder: &ObjectId, world: &World) -> Result<bool> {
        let canary = self.by_holder.lock().get(holder).cloned().with_context(|| format!("{holder} has no canary"))?;
        let found = match &canary.file {
            Some(file) => self.host.read_file(file).await?,
            None => world.get(holder).and_then(|secret| BASE64.decode(secret["data"][NAME].as_str()?).ok()),
        };
        let intact = found == Some(canary.bytes);
        let state = if intact { CanaryState::Intact } else { CanaryState::Lost };
        self.journal.record(Event::Canary { holder: holder.clone(), state });
        Ok(intact)
    }

    pub async fn read_all(&self, world: &World) -> Result<()> {
        let holders: Vec<_> = self.by_holder.lock().keys().cloned().collect();
        for holder in holders {
            self.read(&holder, world).await?;
        }
        Ok(())
    }

    pub fn forget_all(&self) {
        self.by_holder.lock().clear();
    }

    fn keep(&self, holder: &ObjectId, canary: Canary) -> Result<()> {
        ensure!(self.by_holder.lock().insert(holder.clone(), canary).is_none(), "{holder} already has a canary");
        self.journal.record(Event::Canary { holder: holder.clone(), state: CanaryState::Planted });
        Ok(())
    }

    fn folder_of<'w>(&self, claim: &ObjectId, world: &'w World) -> Result<&'w Path> {
        let live = world.get(claim).with_context(|| format!("{claim} does not exist"))?;
        let volume = world.get(&Kind::VOLUME.id("", live.text("/spec/volumeName")));
        let folder = volume.and_then(|volume| self.host.folder_of(volume));
        folder.with_context(|| format!("{claim} is not bound to a volume of class standard or retain"))
    }
}
