//! Random bytes in a real volume or a Secret, to tell whether data survived.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;

use super::Lab;
use super::pki::random_token;
use crate::history::{CanaryState, Event};
use crate::object::{Kind, ObjectId, World};

/// The file in a volume, and the key in a Secret.
const NAME: &str = "fluxquake-canary";

#[derive(Clone)]
pub struct Canary {
    bytes: Vec<u8>,
    /// `None` for a Secret.
    file: Option<PathBuf>,
}

impl Lab {
    pub async fn plant(&self, holder: &ObjectId) -> Result<()> {
        let (world, text) = (self.rest().await?, random_token()?);
        let file = if holder.is(Kind::SECRET) {
            self.admin.merge(holder, &json!({"stringData": {NAME: text}})).await?;
            None
        } else {
            let file = self.folder_of(holder, &world)?.join(NAME);
            let written = self.cluster.host.write_file(&file, text.as_bytes()).await;
            written.with_context(|| format!("cannot write to the volume of {holder}"))?;
            Some(file)
        };
        self.keep_canary(holder, Canary { bytes: text.into(), file })
    }

    /// Takes a file that is already in a claim's volume as its canary.
    pub async fn guard(&self, claim: &ObjectId, name: &Path) -> Result<()> {
        let file = self.folder_of(claim, &self.rest().await?)?.join(name);
        let bytes = self.cluster.host.read_file(&file).await?.filter(|bytes| !bytes.is_empty());
        let bytes = bytes.with_context(|| format!("the volume of {claim} has no data in {}", name.display()))?;
        self.keep_canary(claim, Canary { bytes, file: Some(file) })
    }

    fn keep_canary(&self, holder: &ObjectId, canary: Canary) -> Result<()> {
        ensure!(self.canaries.lock().insert(holder.clone(), canary).is_none(), "{holder} already has a canary");
        self.journal.record(Event::Canary { holder: holder.clone(), state: CanaryState::Planted });
        Ok(())
    }

    fn folder_of<'w>(&self, claim: &ObjectId, world: &'w World) -> Result<&'w Path> {
        let live = world.get(claim).with_context(|| format!("{claim} does not exist"))?;
        let volume = world.get(&Kind::VOLUME.id("", live.text("/spec/volumeName")));
        let folder = volume.and_then(|volume| self.cluster.host.folder_of(volume));
        folder.with_context(|| format!("{claim} is not bound to a volume of class standard or retain"))
    }

    /// Whether the bytes can be read back. A volume is read where it was, even if its claim has gone.
    pub async fn read_canary(&self, holder: &ObjectId, world: &World) -> Result<bool> {
        let canary = self.canaries.lock().get(holder).cloned().with_context(|| format!("{holder} has no canary"))?;
        let found = match &canary.file {
            Some(file) => self.cluster.host.read_file(file).await?,
            None => world.get(holder).and_then(|secret| BASE64.decode(secret["data"][NAME].as_str()?).ok()),
        };
        let intact = found == Some(canary.bytes);
        let state = if intact { CanaryState::Intact } else { CanaryState::Lost };
        self.journal.record(Event::Canary { holder: holder.clone(), state });
        Ok(intact)
    }

    pub async fn read_canaries(&self) -> Result<()> {
        let (world, holders) = (self.still_at_rest().await?, self.canaries.lock().keys().cloned().collect::<Vec<_>>());
        for holder in holders {
            self.read_canary(&holder, &world).await?;
        }
        Ok(())
    }
}
