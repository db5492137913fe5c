//! Reads the name and the version of an object that is sent as protobuf, as Helm sends its records.

use prost::Message;

const MAGIC: &[u8] = b"k8s\0";

/// Kubernetes calls it `runtime.Unknown`.
#[derive(Message)]
struct Envelope {
    #[prost(message, optional, tag = "2")]
    object: Option<AnyObject>,
}

#[derive(Message)]
struct AnyObject {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message)]
struct Metadata {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "6")]
    resource_version: String,
}

pub fn name_in(body: &[u8]) -> Option<String> {
    Some(metadata_in(body)?.name)
}

pub fn version_in(body: &[u8]) -> Option<u64> {
    metadata_in(body)?.resource_version.parse().ok()
}

fn metadata_in(body: &[u8]) -> Option<Metadata> {
    Envelope::decode(body.strip_prefix(MAGIC)?).ok()?.object?.metadata
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_and_the_version_among_other_fields() {
        let secret = b"k8s\0\n\x0c\n\x02v1\x12\x06Secret\x12\x11\n\x0b\n\x01a\x1a\x03app\x32\x017\x1a\x02ty";
        assert_eq!([name_in(secret), name_in(b"{}")], [Some("a".into()), None]);
        assert_eq!(version_in(secret), Some(7));
    }
}
