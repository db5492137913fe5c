//! Reads the name of an object that is sent as protobuf, as Helm sends its records.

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
}

pub fn name_in(body: &[u8]) -> Option<String> {
    Some(Envelope::decode(body.strip_prefix(MAGIC)?).ok()?.object?.metadata?.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_name_among_other_fields() {
        let secret = b"k8s\0\n\x0c\n\x02v1\x12\x06Secret\x12\x0e\n\x08\n\x01a\x1a\x03app\x1a\x02ty";
        assert_eq!([name_in(secret), name_in(b"{}")], [Some("a".into()), None]);
    }
}
