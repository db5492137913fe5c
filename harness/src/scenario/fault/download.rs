//! `download`: an artifact does not arrive as it was published.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
use crate::lab::net::http::{Response, cut, reply};
use crate::lab::sources::switch::Spoil;

/// Where a gzip file has its time stamp. With that wrong it still unpacks, so only a check of the digest refuses it.
const GZIP_TIME: usize = 4;

/// What happens to each download.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Download {
    /// The connection breaks halfway.
    Cut,
    /// A byte is wrong, so the digest does not match.
    Corrupt,
    /// The answer is 404.
    Missing,
}

impl Download {
    /// `wrong_byte` gives the position to corrupt in a body of that length.
    pub(super) fn spoiler(self, wrong_byte: fn(usize) -> usize) -> Spoil {
        Arc::new(move |body| Ok(self.spoil(wrong_byte(body.len()), body)))
    }

    fn spoil(self, wrong_byte: usize, body: Bytes) -> Response {
        match self {
            Self::Cut => Response::new(cut(body)),
            Self::Missing => reply(StatusCode::NOT_FOUND, ""),
            Self::Corrupt => {
                let mut bytes = body.to_vec();
                bytes.iter_mut().skip(wrong_byte).take(1).for_each(|byte| *byte = !*byte);
                reply(StatusCode::OK, bytes)
            }
        }
    }
}

impl Fault for Download {
    fn summary(&self) -> String {
        format!("each artifact download is {self:?}").to_lowercase()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(async move {
            Ok(lift_by(lab.sources.artifacts.store.downloads.turn_on(name, self.spoiler(|_| GZIP_TIME))))
        })
    }
}
