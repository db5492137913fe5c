//! The lines in the messages of the change's commits that accept a harm.

use anyhow::Result;
use itertools::Itertools;

use super::git::Repository;
use crate::model::rehearsal::{Allowance, Note, Signature, TRAILER};
use crate::rehearse::sides::Sides;

#[derive(Default)]
pub struct Trailers {
    pub allowances: Vec<Allowance>,
    /// On those that name no object. A pushed message is hard to correct, so that is no error.
    pub notes: Vec<Note>,
}

/// Those of the commits that the head has and the base lacks, the oldest first.
pub async fn read(repository: &Repository, commits: &Sides<String>) -> Result<Trailers> {
    let range = format!("{}..{}", commits.base, commits.head);
    let format = "--format=%H%x00%P%x00%an%x00%B";
    let printed = repository.ask(&["log", "-z", "--no-show-signature", "--encoding=UTF-8", format, &range]).await?;
    let mut log = printed.split('\0').tuples::<(_, _, _, _)>().collect_vec();
    // Where a shallow clone ends, it cannot tell the commits of the change from those that were merged long ago.
    if log.iter().any(|(_, parents, ..)| parents.is_empty()) && repository.is_shallow().await {
        let (head, parents, ..) = log[0];
        log.retain(|(commit, ..)| *commit == head || parents.contains(commit));
    }

    let mut trailers = Trailers::default();
    for (commit, _, author, message) in log.into_iter().rev() {
        for named in objects_in(message) {
            let trailer = Some(Signature { commit: commit.into(), author: author.into() });
            match named.parse() {
                Ok(objects) => trailers.allowances.push(Allowance { objects, trailer }),
                Err(error) => trailers.notes.push(Note::BadTrailer { commit: commit.into(), why: error.to_string() }),
            }
        }
    }
    Ok(trailers)
}

/// Git looks only at the last paragraph, but a squash merge puts the messages of several commits into one.
fn objects_in(message: &str) -> impl Iterator<Item = &str> {
    let pairs = message.lines().skip(1).filter_map(|line| line.split_once(':'));
    let values = pairs.filter(|(key, _)| key.trim_end().eq_ignore_ascii_case(TRAILER)).map(|(_, value)| value);
    values.flat_map(|value| value.split(',')).map(|object| object.trim().trim_matches(['`', '"', '\''])).unique()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("Subject\n\nFluxquake-Allow: A/b\n", &["A/b"])]
    #[case("Subject\r\n\r\nfluxquake-allow:`A/b` , A/c\r\n\r\nSigned-off-by: someone", &["A/b", "A/c"])]
    #[case("Subject\n\nDo not write Fluxquake-Allow: A/b\n> Fluxquake-Allow: A/b\n    Fluxquake-Allow: A/b", &[])]
    fn a_trailer_begins_its_line(#[case] message: &str, #[case] expected: &[&str]) {
        assert_eq!(super::objects_in(message).collect::<Vec<_>>(), expected);
    }
}
