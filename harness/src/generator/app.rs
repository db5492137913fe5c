//! A Kustomization as its author means it, and the objects that it therefore stands for.

use serde_json::{Value, json};

use super::Dice;
use super::feature::Feature::*;
use super::feature::{Feature, Features, VALUES};
use super::manifests::{self, EXPANSIONS, Entry, IMAGE, IMAGE_FIELD, POLICY_PREFIX, Place};
use super::selector::Selector;
use crate::model::object::{Object, ObjectId};

pub const DIGEST: &str = "sha256:1111111111111111111111111111111111111111111111111111111111111111";
pub const MIRROR: &str = "mirror.invalid/tool";
pub const OWN_MIRROR: &str = "own.invalid/tool";

#[derive(Clone)]
pub struct App {
    pub name: &'static str,
    /// Empty, or ends with `/`.
    pub folder: String,
    /// An event is among them once it has happened, and a spell while it lasts.
    pub features: Features,
    pub entries: Vec<Entry>,
    pub patched: Option<Selector>,
    pub drift_ignored: Option<Selector>,
    pub dice: Dice,
}

/// An object as Flux should apply it.
#[derive(Clone)]
pub struct Declared {
    pub id: ObjectId,
    pub object: Value,
    pub watched: Vec<&'static str>,
}

impl App {
    pub fn empty(name: &'static str, dice: Dice) -> Self {
        let (folder, features) = (format!("{name}/"), Features::default());
        Self { name, folder, features, entries: Vec::new(), patched: None, drift_ignored: None, dice }
    }

    /// The one that the features are about, before any event.
    pub fn main(features: &Features, dice: Dice) -> Self {
        let odd = dice.pick(OddPath, &["clusters/prod/apps/", ".flux/", "my apps/"]);
        let mut app = Self {
            folder: features.choose([(RootPath, ""), (OddPath, odd)]).unwrap_or("apps/").into(),
            features: features.without(Feature::is_event),
            entries: manifests::all(features, dice),
            ..Self::empty("apps", dice)
        };
        // A patch sees an object as it is written, and an ignore rule as it is applied.
        app.patched = app.has(Patch).then(|| Selector::of(features, &app.entries[0].manifest));
        app.drift_ignored = app.has(IgnoreRule).then(|| Selector::of(features, &app.declare(&app.entries[0]).object));
        app
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    pub fn target_namespace(&self) -> Option<&'static str> {
        match (self.has(TargetNamespace), self.has(Retarget)) {
            (false, false) => None,
            (true, true) => Some("app"),
            _ => Some("elsewhere"),
        }
    }

    pub fn prefix(&self) -> Option<&'static str> {
        self.features.choose([(NewPrefix, "new-"), (NamePrefix, "prod-")])
    }

    pub fn suffix(&self) -> Option<&'static str> {
        self.has(NameSuffix).then_some("-eu")
    }

    pub fn declared(&self) -> Vec<Declared> {
        let is_built = |entry: &&Entry| !matches!(entry.place, Place::Unread | Place::PatchedAway);
        self.entries.iter().filter(is_built).map(|entry| self.declare(entry)).collect()
    }

    pub fn find(&self, role: &str) -> Option<Declared> {
        self.entries.iter().find(|entry| entry.role == role).map(|entry| self.declare(entry))
    }

    fn declare(&self, entry: &Entry) -> Declared {
        let mut object = entry.manifest.clone();
        if self.patched.as_ref().is_some_and(|selector| selector.matches(&object)) {
            object["metadata"]["annotations"]["patched"] = "by-flux".into();
        }
        if let Some(image) = object.pointer_mut(IMAGE_FIELD) {
            *image = self.image().into();
        }
        let metadata = &mut object["metadata"];
        let hash = (entry.place == Place::InGenerator).then_some("-*");
        let name: String =
            [self.prefix(), metadata["name"].as_str(), self.suffix(), hash].into_iter().flatten().collect();
        metadata["name"] = name.into();
        if let Some(target) = self.target_namespace().filter(|_| metadata["namespace"].is_string()) {
            metadata["namespace"] = target.into();
        }
        if self.has(CommonMetadata) {
            json_patch::merge(metadata, &common_metadata());
        }
        if (self.features.has_any(VALUES) || self.has(SubstituteAlways)) && !says(&object, "substitute", "disabled") {
            object = serde_json::from_str(&expanded(&object.to_string())).unwrap_or_default();
        }
        Declared { id: Object::from(object.clone()).id(), object, watched: entry.watched.clone() }
    }

    fn image(&self) -> String {
        let name = self.features.choose([(ImageName, MIRROR), (OwnImage, OWN_MIRROR)]).unwrap_or(IMAGE);
        let version = self.features.choose([(ImageDigest, format!("@{DIGEST}")), (ImageTag, ":2".into())]);
        format!("{name}{}", version.as_deref().unwrap_or(":1"))
    }
}

pub fn common_metadata() -> Value {
    json!({"labels": {"team": "shop"}, "annotations": {"contact": "on-call"}})
}

pub fn expanded(text: &str) -> String {
    EXPANSIONS.iter().fold(text.into(), |text, (expression, result)| text.replace(expression, result))
}

/// Whether the object has this policy of Flux's, as a label or an annotation.
pub fn says(object: &Value, key: &str, value: &str) -> bool {
    ["labels", "annotations"].iter().any(|place| object["metadata"][place][format!("{POLICY_PREFIX}{key}")] == value)
}
