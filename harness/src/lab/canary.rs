//! Random bytes in a real volume or a Secret, to tell whether data survived.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;

use super::Lab;
use super::embedded::provisioned_folder;
use super::pki::random_token;
use crate::history::{CanaryState, Event};
use crate::object::{Kind, ObjectId, World};

/// The file in a volume, and the key in a Secret.
const NAME: &str = "fluxquake-canary";

#[derive(Clone)]
pub struct Canary {
    bytes: String,
    /// `None` for a Secret.
    file: Option<PathBuf>,
}

impl Lab {
    pub async fn plant(&self, holder: &ObjectId) -> Result<()> {
        let world = self.rest().await?;
        let live = world.get(holder).with_context(|| format!("{holder} does not exist"))?;
        ensure!(!self.canaries.lock().contains_key(holder), "{holder} already has a canary");
        let mut canary = Canary { bytes: random_token()?, file: None };
        if holder.is(Kind::SECRET) {
            self.admin.merge(holder, &json!({"stringData": {NAME: canary.bytes}})).await?;
        } else {
            let volume = world.get(&Kind::VOLUME.id("", live.text("/spec/volumeName")));
            let folder = volume.and_then(provisioned_folder);
            let file = folder
                .with_context(|| format!("{holder} is not bound to a volume of class standard or retain"))?
                .join(NAME);
            std::fs::write(&file, &canary.bytes).with_context(|| format!("cannot write to the volume of {holder}"))?;
            canary.file = Some(file);
        }
        self.canaries.lock().insert(holder.clone(), canary);
        self.journal.record(Event::Canary { holder: holder.clone(), state: CanaryState::Planted });
        Ok(())
    }

    /// Whether the bytes can be read back. A volume is read where it was, even if its claim has gone.
    pub async fn read_canary(&self, holder: &ObjectId, world: &World) -> Result<bool> {
        let canary = self.canaries.lock().get(holder).cloned().with_context(|| format!("{holder} has no canary"))?;
        let found = match &canary.file {
            Some(file) => read_if_there(file)?,
            None => world.get(holder).and_then(|secret| BASE64.decode(secret["data"][NAME].as_str()?).ok()),
        };
        let intact = found.is_some_and(|bytes| bytes == canary.bytes.as_bytes());
        let state = if intact { CanaryState::Intact } else { CanaryState::Lost };
        self.journal.record(Event::Canary { holder: holder.clone(), state });
        Ok(intact)
    }

    pub async fn read_canaries(&self) -> Result<()> {
        let (world, holders) = (self.rest().await?, self.canaries.lock().keys().cloned().collect::<Vec<_>>());
        for holder in holders {
            self.read_canary(&holder, &world).await?;
        }
        Ok(())
    }
}

/// Any failure but "not found" says nothing about the data.
fn read_if_there(file: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
    }
}
