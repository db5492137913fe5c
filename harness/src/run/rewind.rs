//! Takes back what a scenario did, so that the next can use the same controllers.
//!
//! They keep their caches, so what such a run shows has to be confirmed with new controllers.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::Value;

use crate::lab::Lab;
use crate::model::history::{Change, Event, History};
use crate::model::object::{Kind, Object};

/// The scenario's `namespaces` stay, since deleting one takes seconds. After an error the lab has to be closed.
pub async fn rewind(lab: &Lab, namespaces: &[String]) -> Result<()> {
    let is_kept = |object: &Object| object.is(Kind::NAMESPACE) && namespaces.iter().any(|it| it == object.name());
    let strays = || -> Result<Vec<Object>> {
        let state = lab.journal().read();
        ensure!(lab.cluster.can_be_reset_after(&state.history), "the cluster has changed");
        let made = undoable_creations(&state.history, is_kept)?;
        Ok(state.world.all().filter(|live| made.contains(live.uid())).cloned().collect())
    };
    ensure!(!lab.cluster.host.runs_pods(), "Kubernetes makes objects that are not recorded");
    ensure!(lab.controllers.are_as_first_started(&lab.workspace.programs.versions).await, "a controller has changed");

    let doomed = strays()?;
    tokio::try_join!(try_join_all(doomed.iter().map(|object| remove(lab, object))), lab.sources.git.begin_anew())?;
    lab.settler.settle().await?;
    ensure!(strays()?.is_empty(), "an object has come back");
    lab.canaries.forget_all();
    lab.proxy.if_idle(|| lab.journal().begin_anew())
}

/// Finalizers first, so that no controller wakes to it.
async fn remove(lab: &Lab, object: &Object) -> Result<()> {
    if object.finalizers().next().is_some() {
        lab.access.backstage.strip_finalizers(&object.id()).await?;
    }
    lab.access.backstage.delete_now(&object.id()).await
}

/// The UIDs of what the scenario created, if deleting those undoes all that it did.
fn undoable_creations(history: &History, is_kept: impl Fn(&Object) -> bool) -> Result<HashSet<&str>> {
    let (mut made, mut kept) = (HashSet::new(), HashMap::new());
    for (_, event) in history.events() {
        match event {
            Event::Object { change: Change::Created, object } if !is_kept(object) => {
                // A controller would go on knowing a CRD's kind.
                ensure!(!object.is(Kind::NAMESPACE) && !object.is(Kind::CRD), "{} is new", object.id());
                made.insert(object.uid());
            }
            Event::Object { change: Change::Created | Change::Found, object } => {
                kept.insert(object.uid(), object);
            }
            // Applying a kept namespace for the second time gives it a new resourceVersion and nothing else.
            Event::Object { change: Change::Updated, object }
                if kept.get(object.uid()).is_some_and(|first| content(first) == content(object)) => {}
            Event::Object { change: Change::Updated | Change::Deleted, object } => {
                ensure!(made.contains(object.uid()), "{} has changed", object.id());
            }
            Event::Published { .. } => anyhow::bail!("the registry has changed"),
            _ => {}
        }
    }
    Ok(made)
}

fn content(object: &Object) -> Value {
    let mut content = Value::clone(object);
    content["metadata"]["resourceVersion"].take();
    content
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};

    #[test]
    fn only_a_scenario_that_changed_nothing_but_its_own_objects_can_be_undone() {
        let undoable =
            |story: &Story| undoable_creations(&story.history, |it| it.name() == "app").map(|it| it.len()).ok();
        let namespace = |name| Kind::NAMESPACE.id("", name);
        let story = || {
            let mut story = Story::default();
            story.set(&namespace("app"), json!({})).set(&map("a"), json!({})).set(&map("a"), json!({"data": 1}));
            story
        };
        assert_eq!(undoable(&story()), Some(1));
        assert_eq!(undoable(story().set(&namespace("app"), json!({}))), Some(1));
        assert_eq!(undoable(story().set(&namespace("app"), json!({"spec": 1}))), None);
        assert_eq!(undoable(story().set(&namespace("other"), json!({}))), None);
        assert_eq!(undoable(story().set(&Kind::CRD.id("", "widgets"), json!({}))), None);
    }
}
