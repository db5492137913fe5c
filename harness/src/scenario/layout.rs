//! Writes a scenario the way people do: files as blocks of text, and every other step on one line if it fits.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};
use serde_saphyr::{FlowMap, FlowSeq};

use crate::model::format::ScenarioFormat;

/// These say what a step is about, and so come first. Other keys follow in alphabetical order.
const LEADING_KEYS: [&str; 13] = [
    "apiVersion",
    "kind",
    "name",
    "metadata",
    "id",
    "kustomization",
    "reason",
    "controller",
    "from",
    "verb",
    "object",
    "containing",
    "nth",
];

/// A longer step gets a line for each of its keys.
const WIDTH: usize = 110;

#[derive(Serialize)]
#[serde(untagged)]
enum Node<'a> {
    AsItIs(&'a Value),
    Text(&'a str),
    Number(u32),
    Entries(Entries<'a>),
    Items(Vec<Node<'a>>),
    EntriesInLine(FlowMap<Entries<'a>>),
    ItemsInLine(FlowSeq<Vec<Node<'a>>>),
}

struct Entries<'a>(Vec<(&'a str, Node<'a>)>);

impl Serialize for Entries<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

pub fn scenario<'a>(
    title: &'a str,
    setting: &'a Map<String, Value>,
    steps: impl Iterator<Item = &'a Value>,
) -> Result<String> {
    let mut document = vec![("format", Node::Number(ScenarioFormat::NEWEST.into())), ("title", Node::Text(title))];
    document.extend(setting.iter().map(|(key, value)| (key.as_str(), in_line(value))));
    document.push(("steps", Node::Items(steps.map(step).collect())));
    write(&Entries(document))
}

/// A YAML document of one line.
pub fn line(value: &Value) -> String {
    write(&in_line(value)).expect("all JSON is YAML")
}

fn write(node: &impl Serialize) -> Result<String> {
    let options = serde_saphyr::ser_options! { compact_list_indent: false, folded_wrap_chars: usize::MAX };
    Ok(serde_saphyr::to_string_with_options(node, options)?)
}

fn step(step: &Value) -> Node<'_> {
    let entries = step.as_object().into_iter().flatten().map(|(kind, value)| match kind.as_str() {
        "commit" | "serve" => (kind.as_str(), Node::AsItIs(value)),
        kind => (kind, fitting(value)),
    });
    Node::Entries(Entries(entries.collect()))
}

fn fitting(value: &Value) -> Node<'_> {
    match value {
        Value::Object(fields) if value.to_string().len() > WIDTH => Node::Entries(entries(fields, fitting)),
        _ => in_line(value),
    }
}

/// Only the outermost collection is marked. The style reaches all that it holds.
fn in_line(value: &Value) -> Node<'_> {
    match ordered(value) {
        Node::Entries(entries) => Node::EntriesInLine(FlowMap(entries)),
        Node::Items(items) => Node::ItemsInLine(FlowSeq(items)),
        scalar => scalar,
    }
}

fn ordered(value: &Value) -> Node<'_> {
    match value {
        Value::Object(fields) => Node::Entries(entries(fields, ordered)),
        Value::Array(items) => Node::Items(items.iter().map(ordered).collect()),
        scalar => Node::AsItIs(scalar),
    }
}

fn entries<'a>(fields: &'a Map<String, Value>, node: fn(&'a Value) -> Node<'a>) -> Entries<'a> {
    let mut entries: Vec<_> = fields.iter().map(|(key, value)| (key.as_str(), node(value))).collect();
    entries.sort_by_key(|(key, _)| LEADING_KEYS.iter().position(|it| it == key).unwrap_or(usize::MAX));
    Entries(entries)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn it_reads_like_a_scenario_that_a_person_wrote() {
        let steps = [
            json!({"commit": {"a.yaml": "kind: A\n", "b.yaml": null}}),
            json!({"inject": {"api": {"respond": 500, "object": "A/a", "verb": "get"}, "name": "fault"}}),
            json!({"reconcile": "apps"}),
        ];
        let setting = Map::from_iter([("namespaces".into(), json!(["app"]))]);
        let expected = "\
format: 2
title: It holds
namespaces: [app]
steps:
  - commit:
      a.yaml: |
        kind: A
      b.yaml: null
  - inject: {name: fault, api: {verb: get, object: A/a, respond: 500}}
  - reconcile: apps
";
        assert_eq!(scenario("It holds", &setting, steps.iter()).unwrap(), expected);
    }

    proptest! {
        #![proptest_config(crate::model::properties::seeded())]

        #[test]
        fn any_text_comes_back_unchanged(text in "([ a1:#,{\\[\"'|é\t\r\n-]|null|true|\\PC){0,8}") {
            let steps = [json!({"commit": {"a": text}}), json!({"apply": text}), json!({"run": {"command": [text]}})];
            let written = scenario("It holds", &Map::new(), steps.iter()).unwrap();
            let read: Value = crate::model::yaml::parse(&crate::model::yaml::decode(written.into()).unwrap()).unwrap();
            prop_assert_eq!(&read["steps"], &json!(steps));
        }
    }
}
