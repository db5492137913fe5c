//! The optional file in which a repository says what its real cluster has, and what is assumed without it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::model::format::Format;
use crate::model::object::ObjectId;
use crate::model::text::sha256;
use crate::model::tree::Tree;
use crate::model::yaml;

pub const FILE: &str = ".fluxquake.yaml";
/// Made-up values and names have this in them, so that a failure which one causes can be told from a real one.
pub const MADE_UP: &str = "stand-in";
/// Their operators erase a database, a bucket or a pool when they are deleted.
const DATA_KINDS: &str = "Cluster.postgresql.cnpg.io postgresql.acid.zalan.do \
    PostgresCluster.postgres-operator.crunchydata.com MariaDB.k8s.mariadb.com Database.k8s.mariadb.com \
    Elasticsearch.elasticsearch.k8s.elastic.co RabbitmqCluster.rabbitmq.com KafkaTopic.kafka.strimzi.io \
    ObjectBucketClaim.objectbucket.io CephCluster.ceph.rook.io CephBlockPool.ceph.rook.io CephFilesystem.ceph.rook.io \
    CephObjectStore.ceph.rook.io Volume.longhorn.io VolumeSnapshot.snapshot.storage.k8s.io";

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// By `Kind.group`.
    #[serde(default)]
    pub crds: BTreeMap<String, Scope>,
    /// By the name of the storage class.
    #[serde(default)]
    pub reclaim_policies: BTreeMap<String, ReclaimPolicy>,
    #[serde(default)]
    data_kinds: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
pub enum Scope {
    Namespaced,
    Cluster,
}

#[derive(Clone, Copy, Deserialize, strum::Display)]
pub enum ReclaimPolicy {
    Delete,
    Retain,
}

impl Settings {
    pub fn read(tree: &Tree) -> Result<Self> {
        let Some(content) = tree.file(FILE) else { return Ok(Self::default()) };
        let text = yaml::decode(content.to_vec()).map_err(anyhow::Error::msg);
        text.and_then(|text| Ok(yaml::parse(&text)?)).with_context(|| format!("cannot read {FILE}"))
    }

    pub fn holds_data(&self, id: &ObjectId) -> bool {
        let kind = format!("{}.{}", id.kind, id.group);
        let is_it = |listed: &str| listed == kind || listed == id.kind;
        DATA_KINDS.split_whitespace().chain(self.data_kinds.iter().map(String::as_str)).any(is_it)
    }

    pub fn is_given(&self, variable: &str) -> bool {
        self.variables.contains_key(variable)
    }

    /// The real value, or one of the form that the name suggests. It is the same at the base and at the head.
    pub fn value_of(&self, name: &str) -> String {
        let digest = sha256(name);
        let (word, number) =
            (format!("{MADE_UP}-{digest:.6}"), u8::from_str_radix(&digest[..2], 16).unwrap_or(0).max(1));
        let upper = name.to_uppercase();
        let made_up = upper.rsplit(|c: char| !c.is_alphanumeric()).find_map(|part| {
            Some(match part {
                // The values of a HelmRelease have to be a map.
                "YAML" | "YML" => format!("{{{word}: true}}"),
                "CIDR" | "SUBNET" => "192.0.2.0/24".into(),
                "IP" | "IPS" | "ADDR" | "ADDRESS" | "VIP" => format!("198.51.100.{number}"),
                "PORT" => format!("{}", 8000 + u16::from(number)),
                "SIZE" | "CAPACITY" | "MEMORY" => "1Gi".into(),
                "REPLICAS" | "COUNT" | "CPU" | "UID" | "GID" => "1".into(),
                "TZ" | "TIMEZONE" => "Etc/UTC".into(),
                "SCHEDULE" | "CRON" => "0 0 * * *".into(),
                "DOCKERCONFIGJSON" => "{}".into(),
                "URL" => format!("https://{word}.invalid"),
                "PATH" => format!("/{word}"),
                "DOMAIN" | "HOST" | "HOSTNAME" => format!("{word}.invalid"),
                "NAME" | "CLASS" | "PASSWORD" | "TOKEN" | "KEY" | "USER" => word.clone(),
                _ => return None,
            })
        });
        self.variables.get(name).cloned().or(made_up).unwrap_or(word)
    }
}
