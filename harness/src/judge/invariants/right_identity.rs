//! `right-identity`: Flux must act for a tenant as its ServiceAccount, and follow no reference that its flags forbid.

use itertools::Itertools;

use crate::flux::Starts;
use crate::judge::reconciles::Reconciles;
use crate::judge::writes::{self, Write};
use crate::model::history::{Cause, Failure, Harm, History};
use crate::model::object::ObjectId;
use crate::model::text::count;

pub fn judge(history: &History) -> Option<Failure> {
    [as_someone_else(history), forbidden_references(history)].into_iter().flatten().reduce(Failure::and)
}

fn as_someone_else(history: &History) -> Option<Failure> {
    let writes = writes::all(history);
    let wrong = writes.iter().filter_map(|write| Some((write, unused_account(write)?)));
    let wrong = wrong.unique_by(|(write, _)| (&write.request.object, &write.owner)).collect_vec();
    let harms = wrong.iter().map(|(Write { request, owner, .. }, account)| {
        let user = request.impersonated.clone().unwrap_or_else(|| request.actor.to_string());
        let harm = Harm::new(request.object.clone(), Some(owner.clone()), Cause::NotImpersonated);
        (harm, format!("{} for {owner} as {user}, not as {account}", request.verb))
    });
    let summary = |changed| format!("Flux changed {} with rights that are not the tenant's", count(changed, "object"));
    Failure::of(harms, summary, || wrong.iter().map(|(write, _)| write.index).collect())
}

/// The account that it should have been made as, and was not.
fn unused_account(Write { request, specs, flags, .. }: &Write) -> Option<ObjectId> {
    let accounts: Option<Vec<_>> = specs.iter().map(|(_, spec)| spec.rules.account(spec, *flags)).collect();
    let is_used =
        |it: &ObjectId| request.impersonated == Some(format!("system:serviceaccount:{}:{}", it.namespace, it.name));
    accounts.filter(|accounts| !accounts.iter().any(is_used))?.pop()
}

fn forbidden_references(history: &History) -> Option<Failure> {
    let starts = Starts::of(history);
    let followed = Reconciles::of(history).builds().into_iter().filter_map(|(position, owner)| {
        let referent = owner.rules.forbidden_reference(&owner, starts.flags(owner.rules.controller(), position))?;
        Some((
            position,
            Harm::new(referent, Some(owner.id()), Cause::ForbiddenReference),
            format!("used by {}", owner.id()),
        ))
    });
    let followed = followed.unique_by(|(_, harm, _)| (harm.object.clone(), harm.owner.clone()));
    let (positions, harms): (Vec<_>, Vec<_>) =
        followed.map(|(position, harm, words)| (position, (harm, words))).unzip();
    Failure::of(harms, |used| format!("Flux followed {} that its flags forbid", count(used, "reference")), || positions)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    fn causes(story: &Story) -> Vec<Cause> {
        judge(&story.history).into_iter().flat_map(|failure| failure.objects).map(|harm| harm.cause).collect()
    }

    #[rstest]
    #[case(json!({}), "", None, false)]
    #[case(json!({"serviceAccountName": "tenant"}), "", Some("flux-system:tenant"), false)]
    #[case(json!({"serviceAccountName": "tenant"}), "", None, true)]
    #[case(json!({"serviceAccountName": "tenant"}), "", Some("app:tenant"), true)]
    #[case(json!({}), "--default-service-account=tenant", None, true)]
    #[case(json!({}), "--default-service-account=tenant", Some("flux-system:tenant"), false)]
    #[case(json!({"serviceAccountName": "own"}), "--default-service-account=tenant", Some("flux-system:tenant"), true)]
    fn an_apply_is_made_as_the_tenant(
        #[case] spec: Value,
        #[case] flag: &str,
        #[case] account: Option<&str>,
        #[case] fails: bool,
    ) {
        let mut story = Story::default();
        story.start(flag).kustomization("apps", spec).impersonate(account).sync("apps", "1", &[map("a")]);
        assert_eq!(causes(&story), Vec::from_iter(fails.then_some(Cause::NotImpersonated)));
    }

    #[rstest]
    fn so_is_finalizing(#[values(None, Some("flux-system:tenant"))] account: Option<&str>) {
        let mut story = Story::default();
        story.kustomization("apps", json!({"serviceAccountName": "tenant"})).impersonate(Some("flux-system:tenant"));
        story.sync("apps", "1", &[map("a")]).terminate(Actor::Admin, &kustomization_id("apps"));
        story.impersonate(account).delete(Actor::Kustomize, &map("a"));
        assert_eq!(causes(&story).is_empty(), account.is_some());
    }

    #[test]
    fn a_reconcile_keeps_the_spec_and_the_flags_that_it_began_with() {
        let mut story = Story::synced(&[map("a")]);
        story.attempt("apps", "2", Some(&[map("a")])).kustomization("apps", json!({"serviceAccountName": "tenant"}));
        story.apply("apps", &map("a"), json!({})).start("--default-service-account=tenant");
        assert_eq!(causes(&story), []);
    }

    #[rstest]
    #[case("--no-cross-namespace-refs", "other", true)]
    #[case("--no-cross-namespace-refs=true", "flux-system", false)]
    #[case("--no-cross-namespace-refs=false", "other", false)]
    fn a_source_in_another_namespace_can_be_forbidden(
        #[case] flag: &str,
        #[case] namespace: &str,
        #[case] fails: bool,
    ) {
        let mut story = Story::default();
        story.start(flag).kustomization("apps", json!({"sourceRef": {"namespace": namespace}})).sync("apps", "1", &[]);
        assert_eq!(causes(&story), Vec::from_iter(fails.then_some(Cause::ForbiddenReference)));
    }
}
