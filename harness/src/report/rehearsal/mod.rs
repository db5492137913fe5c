//! A rehearsal for the terminal, for a comment on a pull request, and as a page. Each shows the same `Page`.

mod comment;
mod doubts;
mod facts;
mod fields;
mod incident;
mod json;
mod page;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod words;

use anyhow::Result;

pub use self::json::render as json;
use self::page::Page;
use super::{html, junit};
use crate::flux::readable;
use crate::model::rehearsal::{Rehearsal, Role};

pub fn text(rehearsal: &Rehearsal) -> String {
    terminal::render(Page::of(rehearsal))
}

pub fn markdown(rehearsal: &Rehearsal) -> String {
    comment::render(Page::of(rehearsal))
}

pub fn html(rehearsal: &Rehearsal) -> Result<String> {
    html::fill(include_str!("page.html"), serde_json::to_value(Page::of(rehearsal))?)
}

/// One case, which fails unless the change passes.
pub fn junit(rehearsal: &Rehearsal) -> Result<String> {
    let details = console::strip_ansi_codes(&text(rehearsal)).into_owned();
    let name = format!("{}..{}", rehearsal.base, rehearsal.head);
    junit::single("rehearse", &name, rehearsal.exit(), &summary::verdict(rehearsal), &details)
}

/// Why a rehearsal of one cluster has no findings at all.
pub fn breakdown(rehearsal: &Rehearsal) -> Option<String> {
    let mut played = rehearsal.clusters.iter().filter(|result| result.cluster.role == Role::Played);
    let only = played.next().filter(|only| only.orders.is_empty() && played.next().is_none())?;
    only.error.as_deref().map(readable)
}
