//! `apply`: a person applies manifests.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::text_or::TextOr;
use super::{Action, Stage};
use crate::lab::api::MANAGER;
use crate::lab::cluster::install::apply_all_as;
use crate::model::object::Object;
use crate::scenario::{Outline, Problem};

/// Applies YAML manifests as cluster admin, then waits for the controllers to settle. The YAML may use `((git.url))`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Apply(TextOr<Managed>);

/// Manifests, and who applies them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Managed {
    manifests: String,
    /// The field manager, such as `kubectl`.
    field_manager: Option<String>,
}

impl Apply {
    fn text(&self) -> &str {
        let (TextOr::Text(text) | TextOr::Other(Managed { manifests: text, .. })) = &self.0;
        text
    }

    fn manager(&self) -> &str {
        match &self.0 {
            TextOr::Other(Managed { field_manager: Some(manager), .. }) => manager,
            _ => MANAGER,
        }
    }

    fn objects(&self) -> Result<Vec<Object>, crate::model::complaint::YamlError> {
        crate::model::yaml::objects(self.text())
    }
}

impl Action for Apply {
    fn summary(&self) -> String {
        let ids: Vec<_> = self.objects().unwrap_or_default().iter().map(|object| object.id().to_string()).collect();
        format!("apply {}", crate::model::text::some_of(&ids))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        validate_manager(self.manager())?;
        outline.require_repositories(self.text())?;
        let objects =
            self.objects().map_err(|error| Problem::new(format!("the text to apply is not YAML: {error}")))?;
        for (index, object) in objects.iter().enumerate() {
            if let Some(field) = ["/apiVersion", "/kind", "/metadata/name"].iter().find(|f| object.text(f).is_empty()) {
                return Err(Problem::new(format!("document {} has no {}", index + 1, field[1..].replace('/', "."))));
            }
        }
        if objects.is_empty() { Err(Problem::new("there is nothing to apply")) } else { Ok(()) }
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let (lab, text) = (&stage.lab, stage.fill_addresses(self.text()));
        lab.journal().keep_secrets_in(&text);
        apply_all_as(self.manager(), &lab.access.admin, &lab.activity, &crate::model::yaml::objects(&text)?).await?;
        lab.settler.settle().await.map(drop)
    }
}

pub fn validate_manager(manager: &str) -> Result<(), Problem> {
    if (1..=128).contains(&manager.len()) && !manager.contains(char::is_control) {
        return Ok(());
    }
    let problem = Problem::new("a field manager has 1 to 128 printable characters").at("fieldManager");
    Err(problem.help("write one such as kubectl-edit"))
}
