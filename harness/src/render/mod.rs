//! Records what git declares, by building each commit as Flux should have.
//!
//! No artifact and no program under test has a part in it, since a fault in one would then hide itself.

mod chart;
mod encrypted;
pub mod ignore;
mod manifest;
pub mod overlay;
mod recipe;
mod renderer;
mod substitute;
mod template;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt};
use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::OnceCell;

use self::chart::Release;
use self::recipe::{Recipe, values_in};
use self::renderer::{Renderer, Unrenderable};
use self::template::Templated;
use crate::flux::Ownership;
use crate::flux::kustomize::Kustomizations;
use crate::judge::declared::{Render, renders_needed};
use crate::lab::Lab;
use crate::lab::sources::sops::AgeKey;
use crate::model::format::ScenarioFormat;
use crate::model::history::{Declaration, Declared, Event, History};
use crate::model::object::{Kind, Object};
use crate::model::text::sha256;

const SIDE_BY_SIDE: usize = 4;

/// The objects of a recipe, or why it has none.
type Rendered = Result<Arc<Contents>, String>;

/// Either kind of recipe.
#[derive(Serialize)]
enum Task {
    Kustomization(Recipe),
    Release(Release),
}

struct Contents {
    declared: Vec<Declared>,
    secrets: Vec<Object>,
}

/// By the digest of the recipe. Runs share it, since a scenario has the same commit ids in every run.
#[derive(Default)]
pub struct Renders(Mutex<HashMap<String, Arc<OnceCell<Rendered>>>>);

impl Renders {
    pub async fn record_declarations(&self, lab: &Lab, format: ScenarioFormat) -> Result<()> {
        let (renders, keys, charts) = {
            let history = &lab.journal().read().history;
            (renders_needed(history), age_keys(history), chart::published(history))
        };
        let task = |render: &Render| match render.owner.is(Kind::HELM_RELEASE) {
            true => Release::of(render, &charts, &lab.workspace.programs.versions).map(Task::Release),
            false => Recipe::of(render).map(Task::Kustomization),
        };
        let recipes: Vec<_> = renders.iter().map(task).collect();
        let renderer = Renderer::new(lab, keys);
        let jobs: Vec<_> =
            renders.iter().zip(&recipes).map(|(it, recipe)| self.render(it, recipe, &renderer)).collect();
        let rendered: Vec<_> = futures::stream::iter(jobs).buffered(SIDE_BY_SIDE).try_collect().await?;

        for (Render { owner, revision, inputs }, rendered) in renders.iter().zip(rendered) {
            rendered.iter().flat_map(|it| &it.secrets).for_each(|secret| lab.journal().keep_secrets_of(secret));
            lab.journal().record(Event::Declaration(Declaration {
                uid: owner.uid().into(),
                generation: owner.generation(),
                revision: revision.clone(),
                inputs: inputs.positions.clone(),
                objects: rendered
                    .as_ref()
                    .ok()
                    .map(|it| it.declared.iter().map(|it| recorded(it, lab, format)).collect()),
                error: rendered.err(),
            }));
        }
        Ok(())
    }

    async fn render<'a>(
        &self,
        Render { owner, revision, .. }: &Render,
        recipe: &'a Result<Task, String>,
        renderer: &Renderer<'a>,
    ) -> Result<Rendered> {
        let recipe = match recipe {
            Ok(recipe) => recipe,
            Err(why) => return Ok(Err(why.clone())),
        };
        let cached = self.0.lock().entry(sha256(serde_json::to_vec(recipe)?)).or_default().clone();
        let render = || async {
            renderer.lab.activity.wait_for(format!("the render of {}", owner.id()));
            let contents = match recipe {
                Task::Kustomization(recipe) => {
                    renderer.render(recipe).await.map(|built| Contents::of(built, kustomized))
                }
                Task::Release(release) => {
                    template::render(release, renderer).await.map(|Templated { objects, varying }| {
                        Contents::of(objects, |object| template::declared(object, release, &varying))
                    })
                }
            };
            match contents {
                Ok(contents) => Ok(Ok(Arc::new(contents))),
                Err(error) => error.downcast().map(|Unrenderable(why)| Err(why)),
            }
        };
        let rendered = cached.get_or_try_init(render).await.with_context(|| format!("cannot render {revision}"))?;
        renderer.lab.activity.renew_time_limit();
        Ok(rendered.clone())
    }
}

fn recorded(declared: &Declared, lab: &Lab, format: ScenarioFormat) -> Declared {
    let mut declared = declared.clone();
    // No invariant of format 1 reads them, and they can double the size of a history.
    declared.manifest.take_if(|_| format == ScenarioFormat::One);
    // A render gives the target namespace to every kind that it does not know to be cluster-wide.
    if lab.access.backstage.discovery().is_namespaced(&declared.id.kind, &declared.id.group) == Some(false) {
        declared.id.namespace.clear();
    }
    declared
}

impl Contents {
    fn of(mut objects: Vec<Object>, declare: impl Fn(&Object) -> Declared) -> Self {
        let declared = objects.iter().map(declare).collect();
        objects.retain(|object| object.is(Kind::SECRET));
        Self { declared, secrets: objects }
    }
}

fn kustomized(built: &Object) -> Declared {
    let excluded = Kustomizations.exclusion(built).is_some();
    Declared { id: built.id(), excluded, varies: false, manifest: manifest::as_applied(built) }
}

/// Every age key that the cluster has had. What a commit declares does not depend on whether Flux still has its key.
fn age_keys(history: &History) -> Vec<AgeKey> {
    let has_key =
        |secret: &&Object| secret["data"].as_object().is_some_and(|it| it.keys().any(|it| it.ends_with(".agekey")));
    let secrets = history.changes().map(|(.., object)| object).filter(|object| object.is(Kind::SECRET));
    let files = secrets.filter(has_key).flat_map(values_in).map(|(_, file)| file).unique();
    files.flat_map(|file| file.lines().filter_map(|line| AgeKey::parse(line.trim())).collect_vec()).collect()
}

/// A shell pattern as Go reads it, where braces are plain and only `^` negates a class. `None` if it is malformed.
fn glob(pattern: &str) -> Option<GlobMatcher> {
    // No name holds a NUL, so one in a class changes nothing but that the `!` is no longer first.
    let pattern = pattern.replace('{', r"\{").replace('}', r"\}").replace("[!", "[\0!");
    Some(GlobBuilder::new(&pattern).backslash_escape(true).build().ok()?.compile_matcher())
}
