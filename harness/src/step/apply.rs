//! `apply`: a person applies manifests.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::lab::install::apply_all;
use crate::object::Object;
use crate::scenario::{Outline, Problem};

/// Applies YAML manifests as cluster admin, then waits for the controllers to rest.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Apply(String);

impl Apply {
    fn objects(&self) -> Result<Vec<Object>, Box<serde_saphyr::Error>> {
        crate::yaml::objects(&self.0)
    }
}

impl Action for Apply {
    fn summary(&self) -> String {
        let ids: Vec<_> = self.objects().unwrap_or_default().iter().map(|object| object.id().to_string()).collect();
        format!("apply {}", crate::text::some_of(&ids))
    }

    fn validate(&self, _: &mut Outline) -> Result<(), Problem> {
        let objects =
            self.objects().map_err(|error| Problem::new(format!("the text to apply is not YAML: {error}")))?;
        for (index, object) in objects.iter().enumerate() {
            if let Some(field) = ["/apiVersion", "/kind", "/metadata/name"].iter().find(|f| object.text(f).is_empty()) {
                return Err(Problem::new(format!("document {} has no {}", index + 1, field[1..].replace('/', "."))));
            }
        }
        if objects.is_empty() { Err(Problem::new("there is nothing to apply")) } else { Ok(()) }
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.journal.keep_secrets_in(&self.0);
        apply_all(&lab.admin, &lab.activity, &self.objects()?).await?;
        lab.rest().await.map(drop)
    }
}
