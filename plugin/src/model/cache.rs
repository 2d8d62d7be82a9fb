//! Decodes each avatar once, in the background, and keeps it while it is in use.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use handfast::avatars::Avatar;

use super::DecodedModel;
use crate::Wears;

/// A model is unloaded when nobody has asked for it in this many frames.
const IDLE_FRAMES: u32 = 30;

pub(crate) fn plugin(app: &mut App) {
    let assets = app.world().resource::<AssetServer>().clone();
    // The asset server stores what a task has added in `PreUpdate`, so all of a model that is
    // ready in `First` can be drawn in that frame.
    app.insert_resource(Models { assets, entries: Vec::new() }).add_systems(First, update);
}

#[derive(Resource)]
pub(crate) struct Models {
    assets: AssetServer,
    /// Decoded models are in the order in which they became ready.
    entries: Vec<Entry>,
}

struct Entry {
    avatar: Weak<Avatar>,
    state: State,
    idle_frames: u32,
}

enum State {
    Decoding(Task<Result<DecodedModel, String>>),
    Ready(Arc<DecodedModel>),
    Failed(String),
}

impl Models {
    /// The avatar's model once it is decoded, or why it cannot be. Ask in every frame that needs it.
    pub fn request(&mut self, Wears(avatar): &Wears) -> Option<Result<Arc<DecodedModel>, String>> {
        let key = Arc::downgrade(avatar);
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.avatar.ptr_eq(&key)) else {
            let task = decode(avatar.clone(), self.assets.clone());
            let state = State::Decoding(AsyncComputeTaskPool::get().spawn(task));
            self.entries.push(Entry { avatar: key, state, idle_frames: 0 });
            return None;
        };
        entry.idle_frames = 0;
        match &entry.state {
            State::Decoding(_) => None,
            State::Ready(model) => Some(Ok(model.clone())),
            State::Failed(reason) => Some(Err(reason.clone())),
        }
    }

    /// Unloads the newest model for good, unless it is [`retry`](Self::retry)ed. Returns its avatar.
    pub fn reject_newest(&mut self, reason: &str) -> Option<Weak<Avatar>> {
        let entry =
            self.entries.iter_mut().rfind(|entry| matches!(entry.state, State::Ready(_)))?;
        entry.state = State::Failed(reason.to_owned());
        Some(entry.avatar.clone())
    }

    pub fn retry(&mut self, avatar: &Weak<Avatar>) {
        self.entries.retain(|entry| !entry.avatar.ptr_eq(avatar));
    }
}

async fn decode(avatar: Arc<Avatar>, assets: AssetServer) -> Result<DecodedModel, String> {
    let model = avatar.model().ok_or("it has no mesh")?;
    // Image decoders and tangent generation are other crates' code, run on a stranger's file.
    let outcome = catch_unwind(AssertUnwindSafe(|| DecodedModel::decode(&avatar, model, &assets)));
    outcome.or(Err("its decoder failed"))?.map_err(|error| error.to_string())
}

fn update(mut models: ResMut<Models>) {
    models.entries.retain_mut(|entry| {
        entry.idle_frames = entry.idle_frames.saturating_add(1);
        let is_failed = matches!(entry.state, State::Failed(_));
        entry.avatar.strong_count() > 0 && (is_failed || entry.idle_frames <= IDLE_FRAMES)
    });
    // A stable sort keeps those that finish now behind those that were ready before.
    models.entries.sort_by_key(|entry| matches!(entry.state, State::Decoding(_)));
    for entry in &mut models.entries {
        if let State::Decoding(task) = &mut entry.state
            && let Some(outcome) = check_ready(task)
        {
            entry.state = outcome.map(Arc::new).map_or_else(State::Failed, State::Ready);
        }
    }
}
