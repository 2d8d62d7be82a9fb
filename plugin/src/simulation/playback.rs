//! The controls of a scene that is played.

use std::collections::HashMap;

use bevy::prelude::*;
use handfast::avatars::Avatar;
use handfast::scene::{Actor, Scene, SceneFault};

use crate::Wears;

/// Insert this to play a scene over the [`SimulatedLink`](super::SimulatedLink), and remove it to
/// send its players away. The local player looks on, unless they [play a part](Self::played_as).
///
/// The scene's objects become entities with a [`Grabbable`](crate::Grabbable) or an
/// [`Attractor`](crate::Attractor), and no mesh.
///
/// A scene of 32 players or more meets by relay, which takes a new [`LocalPeer`](crate::LocalPeer).
/// As on joining a room, spawned objects and the room's state are then lost.
#[derive(Resource)]
pub struct ScenePlayback {
    pub(super) scene: Scene,
    /// By player. They outlast each cast, so that no avatar is decoded again.
    pub(super) avatars: Vec<Wears>,
    /// The local player's place among the scene's.
    pub(super) own_part: Option<usize>,
    pub(super) repeats: bool,
    /// How far the players have come; `None` until they are cast.
    pub(super) played: Option<f64>,
    /// The second that they are being wound on to.
    pub(super) goal: Option<f64>,
    /// Whether everything stands still, the packets on their way too.
    pub is_paused: bool,
    /// Seconds of the scene in each real one, from 0 to 1. The link slows down with it.
    pub speed: f64,
}

impl ScenePlayback {
    /// Plays `scene` once, and then holds its last frame.
    pub fn new(scene: Scene) -> Self {
        let mut distinct = HashMap::new();
        let wears = |avatar| {
            distinct
                .entry(std::ptr::from_ref(avatar))
                .or_insert_with(|| Wears::new(Avatar::clone(avatar)))
                .clone()
        };
        let avatars = scene.actors().iter().map(Actor::avatar).map(wears).collect();
        let (own_part, played, goal) = default();
        Self {
            scene,
            avatars,
            own_part,
            repeats: false,
            played,
            goal,
            is_paused: false,
            speed: 1.0,
        }
    }

    /// Starts again whenever it ends.
    pub fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Lets the scene move the [`LocalPlayer`](crate::LocalPlayer) as the player of this name, so
    /// that the screen is theirs. It has that player's name, avatar and consent meanwhile.
    pub fn played_as(self, name: &str) -> Result<Self, SceneFault> {
        Ok(Self { own_part: Some(self.index_of(name)?), ..self })
    }

    /// Shows the present moment on the screen of the player with this name, or for `None` on an
    /// onlooker's. The scene is played again up to it, as by [`seek`](Self::seek).
    pub fn switch_screen(&mut self, name: Option<&str>) -> Result<(), SceneFault> {
        let own_part = name.map(|name| self.index_of(name)).transpose()?;
        if std::mem::replace(&mut self.own_part, own_part) != own_part {
            self.replay();
        }
        Ok(())
    }

    /// The player whose screen this is, unless it is an onlooker's.
    pub fn screen(&self) -> Option<&Actor> {
        self.own_part.map(|index| &self.scene.actors()[index])
    }

    /// Goes to this second of the scene. What a screen shows depends on all that came before, so
    /// going back plays it again from the start, with a new [`LocalPeer`](crate::LocalPeer). In a
    /// long scene that takes several frames.
    pub fn seek(&mut self, seconds: f64) {
        let goal = seconds.max(0.0).min(self.scene.duration());
        self.played.take_if(|played| *played > goal);
        self.goal = Some(goal);
    }

    /// Plays the scene again up to the present moment, to show it under other settings or faults.
    pub fn replay(&mut self) {
        self.goal = Some(self.seconds());
        self.played = None;
    }

    /// Whether the players have not yet come to where they were sent.
    pub fn is_seeking(&self) -> bool {
        self.goal.is_some()
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// How far into it the players are, or are being sent, in seconds.
    pub fn seconds(&self) -> f64 {
        self.goal.or(self.played).unwrap_or(0.0)
    }

    pub(super) fn rate(&self) -> f64 {
        if self.is_paused || self.is_seeking() || self.speed.is_nan() {
            return 0.0;
        }
        self.speed.clamp(0.0, 1.0)
    }

    fn index_of(&self, name: &str) -> Result<usize, SceneFault> {
        let name = self.scene.actor(name)?.name();
        Ok(self.scene.actors().iter().take_while(|actor| actor.name() != name).count())
    }
}
