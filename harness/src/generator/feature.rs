//! What a generated workload can have and do, and which of those go together.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_with::SerializeDisplay;
use strum::{Display, EnumString, VariantArray};

use self::Feature::*;

/// Each is about the same Kustomization or the same object of it, the subject, so that any two in a workload meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray, SerializeDisplay)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    // The subject, which is otherwise a ConfigMap.
    Secret,
    Deployment,
    Role,
    ClusterRole,
    CustomKind,
    ClusterWideCustomKind,
    NameWithDots,
    LongName,
    NameLikeLiteral,
    NameWithColon,
    NameWithUnderscore,
    NameWithTwoUnderscores,
    NameWithCapitals,
    NameWithVariable,
    PruneDisabled,
    ReconcileDisabled,
    SsaIgnore,
    SsaIfNotPresent,
    SsaMerge,
    SsaOverride,
    PolicyAsLabel,
    ForceAnnotation,
    SubstituteDisabled,
    Immutable,
    Adopted,
    Neighbour,
    /// Two more like it, which sort before and after it, and go through the same commits.
    Twins,

    // The files.
    RootPath,
    OddPath,
    Subfolder,
    SeveralDocuments,
    WindowsLineEnds,
    ListManifest,
    KustomizationFile,
    UnlistedFile,
    Generator,
    OwnImage,
    SourceignoreFile,
    ExcludedByDefault,
    GitAttributes,
    Symlink,

    // The source.
    TagRef,
    SemverRef,
    CommitRef,
    NamedRef,
    OciSource,
    SparseCheckout,
    Include,
    SourceIgnores,
    SourceElsewhere,

    // The Kustomization.
    Nested,
    TargetNamespace,
    NamePrefix,
    NameSuffix,
    CommonMetadata,
    BuildMetadata,
    Component,
    MissingComponent,
    ImageName,
    ImageTag,
    ImageDigest,
    Patch,
    PatchDeletes,
    IgnoreRule,
    ByGroup,
    ByVersion,
    ByKind,
    ByNamespace,
    ByLabel,
    ByAnnotation,
    InlineVariables,
    VariablesInConfigMap,
    VariablesInSecret,
    OptionalVariables,
    SubstituteAlways,
    VariableDefault,
    Substring,
    NegativeSubstring,
    VariableFunction,
    Encrypted,
    DecryptDisabled,
    ServiceAccount,
    PruneOff,
    Force,
    DeletionDelete,
    DeletionOrphan,
    DeletionWait,
    DeletionMirror,
    Wait,
    HealthCheck,
    HealthExpression,
    Dependency,
    Intervals,
    /// Another Kustomization of the same source, which replaces its own object in each of the same commits.
    Sibling,

    // What then happens.
    Add,
    Change,
    DropAnnotation,
    Rename,
    Move,
    MoveOldOwnerFirst,
    Split,
    Retarget,
    NewPrefix,
    PersonEdits,
    PersonAddsField,
    PersonDeletes,
    PersonProtects,
    PersonPauses,
    PersonIgnores,
    Remove,
    Restore,
    Delete,

    // What holds while the next of those happens.
    Suspended,
    Unhealthy,
    MissingPath,
    MissingSource,
    MissingDependency,
    UnreadyDependency,
    MissingKubeconfigSecret,
    MissingKubeconfigKey,
    MissingKubeconfigMap,
    MissingVariables,
    MissingKey,
    UnsetVariable,
    FailingPatch,
    BrokenManifest,
}

pub const VALUES: &[Feature] = &[InlineVariables, VariablesInConfigMap, VariablesInSecret];
pub const HEALTH: &[Feature] = &[Wait, HealthCheck];
pub const MOVES: &[Feature] = &[Move, MoveOldOwnerFirst, Split];
const POLICIES: &[Feature] = &[PruneDisabled, ReconcileDisabled, SsaIgnore, SsaIfNotPresent, SsaMerge, SsaOverride];
const DELETION_POLICIES: &[Feature] = &[DeletionDelete, DeletionOrphan, DeletionWait, DeletionMirror];
const SELECTORS: &[Feature] = &[ByGroup, ByVersion, ByKind, ByNamespace, ByLabel, ByAnnotation];
const RBAC_NAMES: &[Feature] = &[NameWithColon, NameWithUnderscore, NameWithTwoUnderscores, NameWithCapitals];
const OTHER_NAMES: &[Feature] = &[NameWithDots, LongName, NameLikeLiteral, NameWithVariable];

/// A workload has at most one of each.
const ALTERNATIVES: &[&[Feature]] = &[
    &[Secret, Deployment, Role, ClusterRole, CustomKind, ClusterWideCustomKind],
    &[RootPath, OddPath],
    &[SeveralDocuments, WindowsLineEnds, ListManifest],
    &[TagRef, SemverRef, CommitRef, NamedRef, OciSource],
    &[SourceignoreFile, SourceIgnores],
    &[ImageTag, ImageDigest],
    &[InlineVariables, VariablesInConfigMap, VariablesInSecret, SubstituteAlways],
    &[VariableDefault, Substring, NegativeSubstring, VariableFunction],
    RBAC_NAMES,
    OTHER_NAMES,
    POLICIES,
    DELETION_POLICIES,
    SELECTORS,
    HEALTH,
    MOVES,
];

/// None on the left goes with any on the right.
const CLASHES: &[(&[Feature], &[Feature])] = &[
    (RBAC_NAMES, OTHER_NAMES),
    (&[Immutable], &[Role, ClusterRole, CustomKind, ClusterWideCustomKind]),
    (&[SubstituteDisabled], &[NameWithVariable]),
    (&[OciSource], &[SparseCheckout, Include]),
    // The root holds the files of all others too.
    (&[RootPath], &[Nested, Component, SparseCheckout, Move, MoveOldOwnerFirst, Split, Sibling]),
    // Nothing rolls it out on the embedded backend.
    (&[Deployment], &[Wait]),
    // Nothing would fetch the real source for the child to return to, or for the sibling to follow.
    (&[Nested, Sibling], &[MissingSource]),
];

impl Feature {
    pub fn is_event(self) -> bool {
        self >= Add
    }

    /// Such an event lasts until the next one has happened.
    pub fn is_spell(self) -> bool {
        self >= Suspended
    }

    /// The versions of kustomize-controller that have it, unless all do.
    pub fn range(self) -> Option<&'static str> {
        matches!(self, BuildMetadata | IgnoreRule | SubstituteAlways | DecryptDisabled).then_some(">=1.9.0")
    }

    /// It means nothing without one of these.
    fn needs(self) -> &'static [Self] {
        match self {
            _ if RBAC_NAMES.contains(&self) => &[Role, ClusterRole],
            _ if SELECTORS.contains(&self) => &[Patch, IgnoreRule],
            NameWithVariable | SubstituteDisabled | OptionalVariables | UnsetVariable => VALUES,
            Substring | NegativeSubstring | VariableFunction => VALUES,
            SubstituteAlways => &[VariableDefault],
            PolicyAsLabel => POLICIES,
            UnlistedFile | Generator | OwnImage => &[KustomizationFile],
            DecryptDisabled | MissingKey => &[Encrypted],
            HealthExpression | Unhealthy => HEALTH,
            UnreadyDependency => &[Dependency],
            Restore => &[Remove],
            _ => &[],
        }
    }

    /// It makes a difference only along with one of these.
    fn shown_by(self) -> &'static [Self] {
        match self {
            _ if DELETION_POLICIES.contains(&self) => &[Delete],
            Force | ForceAnnotation => &[Immutable],
            Immutable => &[Change],
            PruneOff | PruneDisabled | PersonProtects => &[Remove, Rename, Delete],
            IgnoreRule | SsaIfNotPresent | PersonPauses | PersonIgnores => &[Change, PersonEdits, Remove],
            SsaMerge | SsaOverride => &[PersonAddsField],
            Wait | HealthCheck | HealthExpression => &[Unhealthy],
            OwnImage => &[ImageName, ImageTag, ImageDigest],
            _ => &[],
        }
    }

    fn clashes_with(self, other: Self) -> bool {
        let splits = |left: &[Self], right: &[Self]| left.contains(&self) && right.contains(&other);
        ALTERNATIVES.iter().any(|group| splits(group, group))
            || CLASHES.iter().any(|(left, right)| splits(left, right) || splits(right, left))
    }
}

/// More would make a workload long, and leave little of its start by its end.
const MAX_EVENTS: usize = 6;

/// Features that go together, with all that they need.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Features(BTreeSet<Feature>);

impl Features {
    pub fn has(&self, feature: Feature) -> bool {
        self.0.contains(&feature)
    }

    pub fn has_any(&self, features: &[Feature]) -> bool {
        features.iter().any(|feature| self.has(*feature))
    }

    pub fn has_all(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Feature> + Clone {
        self.0.iter().copied()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The value of the first row whose feature is among these.
    pub fn choose<T>(&self, table: impl IntoIterator<Item = (Feature, T)>) -> Option<T> {
        table.into_iter().find_map(|(feature, value)| self.has(feature).then_some(value))
    }

    pub fn set(&mut self, feature: Feature, is_on: bool) {
        let _ = if is_on { self.0.insert(feature) } else { self.0.remove(&feature) };
    }

    /// Also with what it needs and, if that fits, with what shows it. Of several that would do, the cheapest is taken.
    pub fn with(&self, feature: Feature, cost: &impl Fn(&Self, Feature) -> i64) -> Option<Self> {
        if self.has(feature) {
            return Some(self.clone());
        }
        let is_too_long = feature.is_event() && self.0.range(Add..).count() == MAX_EVENTS;
        if is_too_long || self.iter().any(|other| other.clashes_with(feature)) {
            return None;
        }
        let whole = Self(self.iter().chain([feature]).collect()).with_one_of(feature.needs(), cost)?;
        whole.with_one_of(feature.shown_by(), cost).or(Some(whole))
    }

    fn with_one_of(&self, options: &[Feature], cost: &impl Fn(&Self, Feature) -> i64) -> Option<Self> {
        if options.is_empty() || self.has_any(options) {
            return Some(self.clone());
        }
        options.iter().sorted_by_cached_key(|option| cost(self, **option)).find_map(|option| self.with(*option, cost))
    }

    /// Also without those that then lack what they need.
    #[must_use]
    pub fn without(&self, is_unwanted: impl Fn(Feature) -> bool) -> Self {
        let mut rest = Self(self.iter().filter(|feature| !is_unwanted(*feature)).collect());
        while let Some(stranded) = { rest.iter().find(|it| !it.needs().is_empty() && !rest.has_any(it.needs())) } {
            rest.0.remove(&stranded);
        }
        rest
    }
}

#[cfg(test)]
impl Features {
    pub fn of(features: &[Feature]) -> Self {
        Self(features.iter().copied().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grown(features: &[Feature]) -> Option<Features> {
        features.iter().try_fold(Features::default(), |so_far, feature| so_far.with(*feature, &|_, _| 0))
    }

    #[test]
    fn a_feature_brings_what_it_needs_and_what_shows_it() {
        assert_eq!(grown(&[NameWithColon]), Some(Features::of(&[NameWithColon, Role])));
        assert_eq!(grown(&[Force]), Some(Features::of(&[Force, Immutable, Change])));
        assert_eq!(grown(&[Role, Force]), Some(Features::of(&[Role, Force])));
        assert_eq!(grown(&[Secret, NameWithColon]), None);
    }

    #[test]
    fn a_feature_takes_along_those_that_need_it() {
        let all = Features::of(&[Role, NameWithColon, Force]);
        assert_eq!(all.without(|feature| feature == Role), Features::of(&[Force]));
    }
}
