//! The sentences that say how old a snapshot is, and which of its facts have decided something.

use crate::model::rehearsal::{Fact, SnapshotUse};
use crate::model::text::{count, some_of};

const UNITS: [(u64, &str); 3] = [(86_400, "day"), (3_600, "hour"), (60, "minute")];

pub fn lines(SnapshotUse { context, taken_at, age_in_seconds, commits_since, facts }: &SnapshotUse) -> Vec<String> {
    let unit = UNITS.iter().find(|(seconds, _)| age_in_seconds >= seconds);
    let age =
        unit.map_or("less than a minute".into(), |(seconds, name)| count((age_in_seconds / seconds) as usize, name));
    let standing = match commits_since {
        Some(0) => "The cluster had fetched the base.".into(),
        Some(commits) => format!("The base is {} ahead of the cluster.", count(*commits, "commit")),
        None => "The base does not have the commit that the cluster had fetched.".into(),
    };
    let first = format!("The snapshot of {context} is {age} old ({taken_at}). {standing}");
    [first].into_iter().chain(facts.iter().map(sentence)).collect()
}

fn sentence(fact: &Fact) -> String {
    match fact {
        Fact::ReclaimPolicy { object, policy } => format!("The volume of {object} has the reclaim policy {policy}."),
        Fact::Owns { object, claim } => format!("{object} owns {claim}."),
        Fact::Holds { object, objects } => {
            format!("Deleting {object} also deletes {} that only the real cluster has.", count(*objects, "object"))
        }
        Fact::Protected { object, by } => format!("{object} has `{by}`, which is not in git."),
        Fact::OnlyByKubectl { object, setting } => format!(
            "{object} has `{setting}` from kubectl, which Flux undoes at its next reconcile, so the setting does not \
             count. Put it into git, or set it with --field-manager=flux-client-side-apply."
        ),
        Fact::Unprotected { object, lacks } => {
            format!(
                "The snapshot and the base disagree: {object} lacks `{lacks}` in the cluster, so the setting does not \
                 count."
            )
        }
        Fact::Dropped { object, setting } => {
            format!(
                "The snapshot and the base disagree: git no longer gives {object} `{setting}`, so the setting does \
                 not count."
            )
        }
        Fact::Forced { object } => {
            format!("The snapshot and the base disagree: {object} has `force` in the cluster, so `force` counts.")
        }
        Fact::MayBeNewer { object, had } => format!(
            "{object} had `{had}`, but a later commit may have recreated the object, so the setting does not count. A \
             new snapshot would tell."
        ),
        Fact::Scaled { object, replicas } => {
            format!("{object} has {}, which Flux has not set.", count((*replicas).into(), "replica"))
        }
        Fact::Suspended { object } => format!("{object} is suspended, and git does not say so."),
        Fact::Behind { object, commit } => {
            format!("{object} is behind, and was played from its own commit {commit:.12}.")
        }
        Fact::OnlyInCluster { object } => format!("{object} is not in git, and was played as the cluster has it."),
        Fact::Variables { object } => format!("{object} has values that are not in git."),
        Fact::OtherValues { object, keys } => {
            format!("The snapshot and the base disagree about {} in {object}.", some_of(keys))
        }
        Fact::Schema { object } => format!("Objects were checked against the cluster's {object}."),
        Fact::Unread { kinds } => format!(
            "The snapshot could not read {}, so nothing is known of those \
                                           kinds.",
            some_of(kinds)
        ),
    }
}
