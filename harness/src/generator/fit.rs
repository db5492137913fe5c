//! Takes out of a workload what the versions under test lack, and what the catalogue knows them to get wrong.

use anyhow::{Context, Result};

use super::feature::{Feature, Features};
use crate::model::version::{Component, Range, Versions};
use crate::scenario::Scenario;

/// A known harm takes one feature from each of these lists.
type Harm = Vec<Vec<Feature>>;

#[derive(Default)]
pub struct Fit {
    harms: Vec<Harm>,
    lacking: Vec<Feature>,
}

impl Fit {
    /// For workloads that these versions have to run.
    pub fn for_versions<'a>(all: impl IntoIterator<Item = &'a Versions>) -> Result<Self> {
        let mut fit = Self::default();
        for versions in all {
            for feature in <Feature as strum::VariantArray>::VARIANTS {
                let range: Option<Range> = feature.range().map(str::parse).transpose()?;
                fit.lacking.extend(range.filter(|it| !versions.is_within(Component::Kustomize, it)).map(|_| feature));
            }
        }
        Ok(fit)
    }

    /// Also keeps clear of the `through` of each `known` entry that applies to these versions.
    pub fn avoiding(mut self, catalogue: &[Scenario], versions: &Versions) -> Result<Self> {
        for scenario in catalogue {
            for (_, known) in scenario.known_for(versions).filter(|(_, known)| !known.through.is_empty()) {
                let feature =
                    |name: &str| name.parse().with_context(|| format!("{}: `{name}` is no feature", scenario.name));
                self.harms
                    .push(known.through.iter().map(|it| it.split('|').map(feature).collect()).collect::<Result<_>>()?);
            }
        }
        Ok(self)
    }

    /// Of the features that add up to a harm, the last one goes.
    pub(super) fn apply(&self, features: &Features) -> Features {
        self.harms.iter().fold(features.without(|it| self.lacking.contains(&it)), |rest, harm| {
            let is_in_reach = harm.iter().all(|any| rest.has_any(any));
            rest.without(|it| is_in_reach && harm.last().is_some_and(|last| last.contains(&it)))
        })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::feature::Feature::*;
    use super::*;

    #[rstest]
    #[case("v1.10.3", &[Role, NameWithUnderscore, BuildMetadata])]
    #[case("v1.7.3", &[Role])]
    fn an_old_release_is_spared_its_known_bugs_and_newer_fields(#[case] version: &str, #[case] left: &[Feature]) {
        let versions = Versions::default().with(super::Component::Kustomize, version.parse().unwrap());
        let catalogue = crate::scenario::catalogue::select(&[]).unwrap();
        let fit = Fit::for_versions([&versions]).unwrap().avoiding(&catalogue, &versions).unwrap();
        let all = Features::of(&[Role, NameWithUnderscore, BuildMetadata, MoveOldOwnerFirst]);
        assert_eq!(fit.apply(&all), Features::of(left));
    }
}
