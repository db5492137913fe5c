//! Makes up workloads: a Flux repository, what then happens to it, and what must hold after each event.
//!
//! `pairs` chooses the `feature`s of each. They describe an `app`, which `files` and `spec` write out. `setting` and
//! `events` tell its story to a `script`, and the `model` says what to expect.

mod app;
mod events;
mod feature;
mod files;
mod fit;
mod manifests;
mod model;
mod pairs;
mod script;
mod selector;
mod setting;
mod spec;
#[cfg(test)]
mod tests;

use std::iter::once;

use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Map, Value, json};

pub use self::feature::{Feature, Features};
pub use self::fit::Fit;
use self::pairs::Chooser;
pub use self::pairs::Pairs;
use crate::scenario::{self, Scenario, layout};

/// The tag of each generated scenario, and the theme in its name.
pub const GENERATED: &str = "generated";

pub fn is_generated(scenario: &Scenario) -> bool {
    scenario.document.tags.iter().any(|tag| tag == GENERATED)
}

/// Any part of its features makes a workload too, with the same details. That is how a failure is shrunk.
#[derive(Clone, Debug)]
pub struct Workload {
    /// Its seed and its number, as in `7-0012`.
    pub name: String,
    pub features: Features,
    dice: Dice,
}

/// Decides the details of each feature, whichever others there are.
#[derive(Clone, Copy, Debug)]
struct Dice(u64);

impl Dice {
    fn rng(self, feature: Feature) -> Rng {
        Rng::with_seed(self.0.wrapping_add(feature as u64)).fork()
    }

    fn pick<T: Copy>(self, feature: Feature, choices: &[T]) -> T {
        choices[self.rng(feature).u32(..choices.len() as u32) as usize]
    }
}

/// A longer batch begins with the workloads of a shorter one.
pub fn batch(seed: u64, count: usize) -> Vec<Workload> {
    let mut rng = Rng::with_seed(seed);
    let workload =
        |(number, features)| Workload { name: format!("{seed}-{number:04}"), features, dice: Dice(rng.u64(..)) };
    (1..=count).zip(Chooser::new(seed)).map(workload).collect()
}

impl Workload {
    #[must_use]
    pub fn fitted(&self, fit: &Fit) -> Self {
        Self { features: fit.apply(&self.features), ..self.clone() }.without(|_| false)
    }

    /// Also without the events that then cannot happen, so that its features are true.
    #[must_use]
    pub fn without(&self, is_unwanted: impl Fn(Feature) -> bool) -> Self {
        let rest = Self { features: self.features.without(is_unwanted), ..self.clone() };
        let (_, impossible) = rest.play();
        Self { features: rest.features.without(|feature| impossible.contains(&feature)), ..rest }
    }

    /// With only those of its expectations whose ids are wanted.
    pub fn text(&self, is_wanted: impl Fn(&str) -> bool) -> Result<String> {
        let (mut steps, _) = self.play();
        steps.retain(|step| step["expect"]["id"].as_str().is_none_or(&is_wanted));
        let names = self.features.iter().map(|feature| feature.to_string()).collect_vec();
        let is_retargeted = self.features.has_any(&[Feature::TargetNamespace, Feature::Retarget]);
        let setting: Map<_, _> = serde_json::from_value(spec::merged([json!({
            "tags": once(GENERATED).chain(names.iter().map(String::as_str)).collect_vec(),
            "needs": self.features.iter().filter_map(Feature::range).max().map(|range| json!({"kustomize": range})),
            "namespaces": once("app").chain(is_retargeted.then_some("elsewhere")).collect_vec(),
        })]))?;
        let title = format!("Flux does as documented with {}", crate::model::text::some_of(&names));
        layout::scenario(title.trim_end_matches(" with "), &setting, steps.iter())
    }

    pub fn scenario(&self) -> Result<Scenario> {
        Ok(scenario::from_text(format!("{GENERATED}/{}", self.name), &self.text(|_| true)?)?)
    }

    fn play(&self) -> (Vec<Value>, Vec<Feature>) {
        events::play(setting::begin(&self.features, self.dice), &self.features, self.dice)
    }
}
