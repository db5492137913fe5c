//! `*` in an expectation, for names that end in a hash.

use anyhow::Result;
use itertools::Itertools;

use crate::lab::Lab;
use crate::model::object::{ObjectId, ObjectPattern, Objects};

/// Replaces each name that has a `*` by the `candidates` that it matches. One that matches none stays as it is, and
/// so stands for an object that is not there.
pub async fn expand<'a>(
    names: impl IntoIterator<Item = &'a Objects>,
    candidates: impl Fn() -> Vec<ObjectId>,
    lab: &Lab,
) -> Result<Vec<ObjectId>> {
    let mut expanded = Vec::new();
    for id in lab.recorder.resolve_all(names.into_iter().map(|it| &it.0).collect::<Vec<_>>()).await? {
        let pattern = id.to_string().contains('*').then(|| ObjectPattern::try_from(&id)).transpose()?;
        let matches =
            pattern.map(|pattern| candidates().into_iter().filter(|it| pattern.matches(it)).collect::<Vec<_>>());
        expanded.extend(matches.filter(|matches| !matches.is_empty()).unwrap_or_else(|| vec![id]));
    }
    Ok(expanded.into_iter().unique().collect_vec())
}
