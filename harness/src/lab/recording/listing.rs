//! All objects of one kind as the API server has them, and how the journal differs from that.

use std::collections::HashSet;

use anyhow::Result;

use super::journal::State;
use crate::lab::api::discovery::Resource;
use crate::lab::api::{Api, found, get, items, version_of};
use crate::model::object::{Kind, Object, ObjectId};

pub struct Listing {
    pub resource: Resource,
    /// `None` if the kind's CRD has gone, and its objects with it.
    pub version: Option<u64>,
    pub items: Vec<(ObjectId, Object)>,
}

impl Listing {
    /// Asks the CRD for another version if this one is no longer served. `None` if none of them is.
    pub async fn in_any_version(api: &Api, resource: &Resource, accept: &str) -> Result<Option<Self>> {
        if let Some(listing) = Self::fetch(api, resource.clone(), accept).await? {
            return Ok(Some(listing));
        }
        let Some(crd) = found(api.get(&Kind::CRD.id("", &format!("{}.{}", resource.plural, resource.group))).await)?
        else {
            return Ok(Some(Self { resource: resource.clone(), version: None, items: Vec::new() }));
        };
        for api_version in crd.served_versions() {
            if let Some(listing) = Self::fetch(api, Resource { api_version, ..resource.clone() }, accept).await? {
                return Ok(Some(listing));
            }
        }
        Ok(None)
    }

    async fn fetch(api: &Api, resource: Resource, accept: &str) -> Result<Option<Self>> {
        let Some(list) = found(get(api.client(), &resource.path(""), accept).await)? else { return Ok(None) };
        let version = version_of(&list);
        let items = items(list).into_iter().map(|item| (resource.id_of(&item), item)).collect();
        Ok(Some(Self { resource, version, items }))
    }

    /// The objects that the journal takes for live, though this list was made after their last change and lacks them.
    pub fn gone(&self, state: &State) -> Vec<Object> {
        let listed: HashSet<_> = self.items.iter().map(|(_, item)| item.uid()).collect();
        let is_gone = |live: &&Object| {
            !listed.contains(live.uid()) && self.version.is_none_or(|version| live.resource_version() <= version)
        };
        state.world.of_kind(&self.resource.kind, &self.resource.group).filter(is_gone).cloned().collect()
    }

    /// The objects of which this list has a version, or an end, that the journal lacks.
    pub fn unrecorded(&self, state: &State) -> Vec<ObjectId> {
        let is_news = |(id, item): &&(ObjectId, Object)| {
            !state.has_seen(state.world.get(id), item.uid(), item.resource_version())
        };
        let news = self.items.iter().filter(is_news).map(|(id, _)| id.clone());
        news.chain(self.gone(state).iter().map(Object::id)).collect()
    }
}
