//! The flags that a scenario has given a controller, and what those that all controllers share mean.

use std::time::Duration;

use super::NAMESPACE;
use crate::model::history::{ControllerChange, Event, History};
use crate::model::object::{Object, selector};
use crate::model::version::Controller;

#[derive(Clone, Copy, Default)]
pub struct Flags<'a>(pub &'a [String]);

impl<'a> Flags<'a> {
    /// The last one counts. `name` is without its dashes.
    pub fn value(self, name: &str) -> Option<&'a str> {
        self.values(name).last()
    }

    pub fn duration(self, name: &str) -> Option<Duration> {
        humantime::parse_duration(self.value(name)?).ok()
    }

    /// `None` if the switch is left at its default.
    pub fn switch(self, name: &str) -> Option<bool> {
        let setting = |word: &'a String| match word.strip_prefix("--")?.strip_prefix(name)? {
            "" => Some(true),
            value => value.strip_prefix('=').map(is_true),
        };
        self.0.iter().rev().find_map(setting)
    }

    /// Whether a feature gate that is off by default has been turned on.
    pub fn has_gate(self, gate: &str) -> bool {
        let settings =
            self.values("feature-gates").flat_map(|list| list.split(',')).filter_map(|it| it.split_once('='));
        settings.filter(|(name, _)| name.trim() == gate).last().is_some_and(|(_, value)| is_true(value.trim()))
    }

    /// Whether the controller hears of the object at all. Its label selector applies only to what it `reconciles`.
    pub fn let_it_see(self, object: &Object, reconciles: bool) -> bool {
        let is_selected = |selector| selector::matches(selector, &object["metadata"]["labels"]);
        (self.switch("watch-all-namespaces") != Some(false) || object.namespace() == NAMESPACE)
            && (!reconciles || self.value("watch-label-selector").is_none_or(is_selected))
    }

    /// Both `--name=value` and `--name value`.
    fn values(self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| {
            match word.strip_prefix("--")?.strip_prefix(name)? {
                "" => self.0.get(index + 1).map(String::as_str),
                value => value.strip_prefix('='),
            }
        })
    }
}

/// As Go reads it.
fn is_true(value: &str) -> bool {
    ["1", "t", "true"].contains(&value.to_lowercase().as_str())
}

/// Each start of a controller in a history.
pub struct Starts<'h>(Vec<(usize, Controller, Flags<'h>)>);

impl<'h> Starts<'h> {
    pub fn of(history: &'h History) -> Self {
        let start = |(position, event): (usize, &'h Event)| match event {
            Event::Controller { controller, change: ControllerChange::Started { flags, .. } } => {
                Some((position, *controller, Flags(flags)))
            }
            _ => None,
        };
        Self(history.events().filter_map(start).collect())
    }

    /// Those that the controller ran with at this position.
    pub fn flags(&self, controller: Controller, now: usize) -> Flags<'h> {
        let last = self.0.iter().rfind(|(position, started, _)| *position <= now && *started == controller);
        last.map(|(.., flags)| *flags).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    #[test]
    fn reads_flags_as_go_does() {
        let words =
            words("--a=1 --a 2 --ab=3 --on --off --off=false --feature-gates=A=true,B=true --feature-gates B=false");
        let flags = Flags(&words);
        assert_eq!([flags.value("a"), flags.value("b")], [Some("2"), None]);
        assert_eq!(["on", "off", "o"].map(|name| flags.switch(name)), [Some(true), Some(false), None]);
        assert_eq!(["A", "B", "C"].map(|gate| flags.has_gate(gate)), [true, false, false]);
    }

    #[rstest]
    #[case("--concurrent=1", true, true)]
    #[case("--watch-all-namespaces=false", false, false)]
    #[case("--watch-label-selector=shard=a", true, true)]
    #[case("--watch-label-selector=shard=b", true, false)]
    #[case("--watch-label-selector=shard=b", false, true)]
    fn a_controller_sees_only_its_share(#[case] flag: &str, #[case] reconciles: bool, #[case] expected: bool) {
        let object = json!({"metadata": {"namespace": "team", "labels": {"shard": "a"}}}).into();
        assert_eq!(Flags(&words(flag)).let_it_see(&object, reconciles), expected);
    }
}
