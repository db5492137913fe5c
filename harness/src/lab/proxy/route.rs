//! Reads what a request asks for from its method, its URL and its options.

use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{Method, Uri};
use percent_encoding::percent_decode_str;

use crate::model::history::Verb;

#[derive(Debug, PartialEq, Eq)]
pub struct Route {
    pub verb: Verb,
    pub api_version: String,
    pub plural: String,
    pub namespace: String,
    pub name: String,
}

impl Route {
    /// `None` for discovery, health and other paths that name no resource.
    pub fn of(head: &Parts, body: &[u8]) -> Option<Self> {
        let decoded: Vec<_> =
            head.uri.path().split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
        let parts: Vec<&str> = decoded.iter().map(AsRef::as_ref).filter(|part: &&str| !part.is_empty()).collect();
        let (api_version, rest) = match &parts[..] {
            ["api", version, rest @ ..] => ((*version).to_owned(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", rest),
            ["namespaces", namespace, rest @ ..] => (*namespace, rest),
            _ => ("", rest),
        };
        let (plural, name) = (*rest.first()?, rest.get(1).copied().unwrap_or_default());
        let is_apply =
            head.headers.get(CONTENT_TYPE).is_some_and(|t| t.as_bytes().starts_with(b"application/apply-patch"));
        let verb = match head.method {
            Method::GET if is_switched_on(&head.uri, "watch") => Verb::Watch,
            Method::GET if name.is_empty() => Verb::List,
            Method::GET => Verb::Get,
            _ if query(&head.uri, "dryRun").is_some() => Verb::DryRun,
            Method::DELETE if is_dry_delete(body) => Verb::DryRun,
            _ if rest.get(2) == Some(&"status") => Verb::Status,
            Method::PATCH if is_apply => Verb::Apply,
            Method::PATCH => Verb::Patch,
            Method::POST => Verb::Create,
            Method::PUT => Verb::Update,
            Method::DELETE => Verb::Delete,
            _ => return None,
        };
        Some(Self { verb, api_version, plural: plural.into(), namespace: namespace.into(), name: name.into() })
    }
}

/// client-go puts a DELETE's options into its body, as JSON or as protobuf.
fn is_dry_delete(options: &[u8]) -> bool {
    /// Field 5, `dryRun`, with its only value.
    const IN_PROTOBUF: &[u8] = b"\x2a\x03All";
    match serde_json::from_slice::<serde_json::Value>(options) {
        Ok(options) => options["dryRun"].as_array().is_some_and(|stages| !stages.is_empty()),
        Err(_) => options.windows(IN_PROTOBUF.len()).any(|bytes| bytes == IN_PROTOBUF),
    }
}

pub fn is_switched_on(uri: &Uri, key: &str) -> bool {
    matches!(query(uri, key).as_deref(), Some("true" | "1"))
}

pub fn query(uri: &Uri, key: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(name, _)| name == key).map(|(_, value)| value.into_owned())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("GET /api/v1/namespaces/app/configmaps/x", Some("GET v1 configmaps app/x"))]
    #[case("GET /api/v1/namespaces/app/configmaps", Some("LIST v1 configmaps app/"))]
    #[case("GET /api/v1/namespaces", Some("LIST v1 namespaces /"))]
    #[case("GET /apis/apps/v1/deployments?watch=true", Some("WATCH apps/v1 deployments /"))]
    #[case("DELETE /api/v1/namespaces/app", Some("DELETE v1 namespaces /app"))]
    #[case("PUT /api/v1/namespaces/app/finalize", Some("UPDATE v1 namespaces /app"))]
    #[case("PATCH /api/v1/namespaces/app/configmaps/x?force=true", Some("APPLY v1 configmaps app/x"))]
    #[case("PATCH /api/v1/namespaces/app/configmaps/x?dryRun=All", Some("DRY-RUN v1 configmaps app/x"))]
    #[case("PATCH /apis/g/v1/namespaces/app/things/x/status", Some("STATUS g/v1 things app/x"))]
    #[case("PATCH /apis/g/v1/namespaces/app/things/status", Some("APPLY g/v1 things app/status"))]
    #[case("GET /apis/g/v1/roles/a%3Ab", Some("GET g/v1 roles /a:b"))]
    #[case("GET /apis/apps/v1", None)]
    #[case("GET /livez/ping", None)]
    fn reads(#[case] line: &str, #[case] expected: Option<&str>) {
        let (method, uri) = line.split_once(' ').unwrap();
        let request =
            http::Request::builder().method(method).uri(uri).header(CONTENT_TYPE, "application/apply-patch+yaml");
        let route = Route::of(&request.body(()).unwrap().into_parts().0, b"");
        let shown = route.map(|r| format!("{} {} {} {}/{}", r.verb, r.api_version, r.plural, r.namespace, r.name));
        assert_eq!(shown.as_deref(), expected);
    }

    #[rstest]
    #[case(br#"{"propagationPolicy":"Background","dryRun":["All"]}"#, Verb::DryRun)]
    #[case(b"k8s\0\n\x13\n\x02v1\x12\rDeleteOptions\x12\x05\x2a\x03All", Verb::DryRun)]
    #[case(br#"{"dryRun":[]}"#, Verb::Delete)]
    #[case(b"", Verb::Delete)]
    fn a_delete_may_be_marked_as_dry_in_its_body(#[case] body: &[u8], #[case] expected: Verb) {
        let head = http::Request::delete("/api/v1/namespaces/app").body(()).unwrap().into_parts().0;
        assert_eq!(Route::of(&head, body).unwrap().verb, expected);
    }
}
