//! The API server calls a CRD established a moment before its discovery lists the kind. Flux then fails on the first
//! resource, and recovers only with a retry that steps do not wait for. So the news is kept back for that moment.

use std::time::Duration;

use crate::lab::activity::Activity;
use crate::lab::api::discovery::Discovery;
use crate::model::object::Object;

/// A kind is never listed if its CRD goes meanwhile, or if another server has its group.
const PATIENCE: Duration = Duration::from_secs(10);

/// Ends once discovery lists all that this CRD claims to serve, or turns out not to.
pub async fn until_discoverable(crd: &Object, discovery: &Discovery) {
    if crd.holds("Established") && !crd.is_terminating() {
        let unwatched = Activity::default();
        // The reply is true either way, and its receiver meets any trouble of discovery for itself.
        let _ = unwatched.bound(PATIENCE, unwatched.until(|| discovery.unserved(crd))).await;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use http::StatusCode;
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::lab::net::http::{Network, Server, reply_json};

    #[rstest]
    #[case::until_it_is_listed("True", 3)]
    #[case::not_before_it_is_established("False", 0)]
    #[tokio::test]
    async fn discovery_is_asked(#[case] established: &str, #[case] times: usize) {
        let asked = Arc::new(AtomicUsize::new(0));
        let counted = asked.clone();
        let lagging = move |_| {
            let kind = if counted.fetch_add(1, Ordering::Relaxed) < 2 { "Gadget" } else { "Widget" };
            async move {
                Ok(reply_json(
                    StatusCode::OK,
                    &json!({"resources": [{"name": "any", "kind": kind}], "groupVersion": "example.com/v1"}),
                ))
            }
        };
        let server = Server::start(&Network::loopback(), None, lagging).await.unwrap();
        crate::tools::tls::provider();
        let mut config = kube::Config::new(format!("http://{}", server.address).parse().unwrap());
        config.root_cert = Some(Vec::new());
        let versions = json!([{"name": "v1", "served": true}, {"name": "v0", "served": false}]);
        let crd = json!({
            "spec": {"group": "example.com", "names": {"kind": "Widget"}, "versions": versions},
            "status": {"conditions": [{"type": "Established", "status": established}]},
        });
        until_discoverable(&crd.into(), &Discovery::new(config.try_into().unwrap())).await;
        assert_eq!(asked.load(Ordering::Relaxed), times);
    }
}
