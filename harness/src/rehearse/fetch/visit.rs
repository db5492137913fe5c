//! The requests for one remote. It logs in when a server asks for that.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use reqwest::StatusCode;
use reqwest::header::WWW_AUTHENTICATE;
use serde_json::Value;
use url::Url;

use super::logins::Logins;
use super::web::{Authorization, Expected, Reply, Step, Web};

const TOKEN: Expected = Expected { media_types: "application/json", max_bytes: 1 << 20 };

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(\w+)="([^"]*)""#).unwrap());

pub struct Visit<'a> {
    web: &'a mut Web,
    /// The server of the repository.
    home: Step,
    /// What logs in there.
    login: Option<String>,
    /// What a token is asked for, unless the server says.
    pub scope: Option<String>,
    pub authorization: Option<Authorization>,
}

impl<'a> Visit<'a> {
    /// `logins` are `None` for a repository that the base does not name.
    pub async fn new(web: &'a mut Web, location: &Url, logins: Option<&Logins>) -> Result<Self> {
        let home = web.step(location, None).await?;
        let login = logins.and_then(|logins| logins.at(&home.url)).map(String::from);
        Ok(Self { web, home, login, scope: None, authorization: None })
    }

    /// To a repository that another has pointed to. It gets no login, and may lead only where that one may.
    pub async fn referred(web: &'a mut Web, location: &Url, named_by: &Step) -> Result<Self> {
        let home = web.step(location, Some(named_by)).await?;
        Ok(Self { web, home, login: None, scope: None, authorization: None })
    }

    /// Something that the repository has.
    pub async fn get(&mut self, url: &Url, expected: Expected) -> Result<Reply> {
        self.follow(url, &self.home.clone(), expected).await
    }

    /// Something that the reply from `named_by` has pointed to.
    pub async fn follow(&mut self, url: &Url, named_by: &Step, expected: Expected) -> Result<Reply> {
        let step = self.web.step(url, Some(named_by)).await?;
        let mut reply = self.web.get(step.clone(), expected, self.authorization.as_ref()).await?;
        if reply.status == StatusCode::UNAUTHORIZED
            && let Some(value) = self.answer(&reply).await?
        {
            self.authorization = Some(Authorization { origin: reply.step.url.origin(), value });
            reply = self.web.get(step, expected, self.authorization.as_ref()).await?;
        }
        self.checked(reply)
    }

    /// The header that the server asks for, if there can be one.
    async fn answer(&mut self, refusal: &Reply) -> Result<Option<String>> {
        let login = self.login.clone().filter(|_| refusal.step.url.origin() == self.home.url.origin());
        let challenge = refusal.headers.get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !challenge.to_lowercase().starts_with("bearer ") {
            return Ok(login);
        }
        let parameters = PARAMETER.captures_iter(challenge).map(|found| found.extract());
        let parameters: HashMap<_, _> = parameters.map(|(_, [name, value])| (name, value)).collect();
        let Some(mut realm) = parameters.get("realm").and_then(|realm| Url::parse(realm).ok()) else {
            return Ok(login);
        };
        let scope = parameters.get("scope").copied().or(self.scope.as_deref());
        let query = [("service", parameters.get("service").copied()), ("scope", scope)];
        realm.query_pairs_mut().extend_pairs(query.into_iter().filter_map(|(name, value)| Some((name, value?))));

        let step = self.web.step(&realm, Some(&refusal.step)).await?;
        let login = login.filter(|_| issues_tokens_for(&step.url, &self.home.url));
        let login = login.map(|value| Authorization { origin: step.url.origin(), value });
        let reply = self.web.get(step, TOKEN, login.as_ref()).await?;
        let granted: Value = serde_json::from_slice(&self.checked(reply)?.body).unwrap_or_default();
        let token = granted["token"].as_str().or(granted["access_token"].as_str());
        Ok(Some(format!("Bearer {}", token.context("the registry gives no token")?)))
    }

    fn checked(&self, reply: Reply) -> Result<Reply> {
        let (place, status) = (reply.step.place(), reply.status);
        match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if self.login.is_none() => bail!(
                "{place} answers {status}. If it needs a login, pass --registry-config, which counts for the \
                 repositories that the base names"
            ),
            _ if !status.is_success() => bail!("{place} answers {status}"),
            _ => Ok(reply),
        }
    }
}

/// Docker Hub and GitLab issue tokens on another host of the registry's domain.
fn issues_tokens_for(realm: &Url, registry: &Url) -> bool {
    let parent = registry.domain().and_then(|name| name.split_once('.')).map(|(_, parent)| parent);
    let is_within = |parent: &str| format!(".{}", realm.domain().unwrap_or_default()).ends_with(&format!(".{parent}"));
    let is_related =
        realm.scheme() == "https" && parent.is_some_and(|parent| parent.contains('.') && is_within(parent));
    realm.origin() == registry.origin() || is_related
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("https://auth.docker.io", "https://registry-1.docker.io", true)]
    #[case("https://gitlab.com", "https://registry.gitlab.com", true)]
    #[case("http://auth.docker.io", "https://registry-1.docker.io", false)]
    #[case("https://notdocker.io", "https://registry-1.docker.io", false)]
    #[case("https://other.io", "https://ghcr.io", false)]
    #[case("http://127.0.0.1:2", "http://127.0.0.1:1", false)]
    fn a_login_stays_in_the_domain_of_its_registry(#[case] realm: &str, #[case] registry: &str, #[case] gets_it: bool) {
        assert_eq!(super::issues_tokens_for(&realm.parse().unwrap(), &registry.parse().unwrap()), gets_it);
    }
}
