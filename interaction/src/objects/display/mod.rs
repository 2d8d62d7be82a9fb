//! An object on one screen, where it never jumps, whoever decides where it is.

pub(super) mod fit;
pub(super) mod flight;

use glam::{Quat, Vec3};
use handfast_ik::{Isometry, smoothstep};

use crate::PlayerId;
use fit::ScaledPose;
use flight::Swing;

/// How long an object takes to go from where it was shown to where it now belongs, in seconds.
const BLEND_TIME: f32 = 0.3;
/// An object shown moving faster than this, in m/s, was teleported, and does not coast on.
const FASTEST_COAST: f32 = 15.0;
/// One that is slower than this lies still.
const RESTING_SPEED: f32 = 0.05;

/// What decides where an object is shown. Each change of it is blended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::objects) enum Source {
    /// Hands, by a digest of who they are and where they grip, and their number.
    Hands(u64, usize),
    /// It is held, but no hand that we see moves it.
    Waiting,
    /// This peer's physics.
    Ours,
    /// The reports of its owner.
    Owner,
}

#[derive(Clone, Debug)]
pub(in crate::objects) struct Display {
    pub shown: ScaledPose,
    /// The pose and scale that it has, or is blending to.
    pub goal: Isometry,
    pub scale: f32,
    /// Whether any closed hand is on it.
    pub held: bool,
    /// The time on the owner's clock that was shown last.
    pub played: f64,
    /// Our hands have it by a claim of their own, which they can lose.
    pub claimed: bool,
    /// Our hands have lost it, and have yet to open.
    pub lost: bool,
    /// The one player who moves an object that is not carried together.
    pub carrier: Option<PlayerId>,
    pub source: Option<Source>,
    pub swing: Swing,
    velocity: Vec3,
    blend: Option<Blend>,
}

/// The difference between what was shown and what should be, fading.
#[derive(Clone, Copy, Debug)]
struct Blend {
    shift: Vec3,
    /// How fast the shift changes at first. A blend that cuts another short keeps its pace.
    drift: Vec3,
    turn: Quat,
    growth: f32,
    /// From 0 to 1.
    done: f32,
}

impl Display {
    pub fn is_moving(&self) -> bool {
        self.velocity.length_squared() > RESTING_SPEED * RESTING_SPEED
    }

    pub fn new(shown: ScaledPose) -> Self {
        Self {
            shown,
            goal: shown.pose,
            scale: shown.scale,
            held: false,
            played: 0.0,
            claimed: false,
            lost: false,
            carrier: None,
            source: Some(Source::Owner),
            swing: Swing::default(),
            velocity: Vec3::ZERO,
            blend: None,
        }
    }

    pub fn is_blending(&self) -> bool {
        self.blend.is_some()
    }

    /// Forgets its velocity, before it goes to sleep.
    pub fn halt(&mut self) {
        self.velocity = Vec3::ZERO;
    }

    /// The owner's report differs from what was shown, so the next frame blends to it.
    pub fn correct(&mut self) {
        self.source.take_if(|source| *source == Source::Owner);
    }

    /// The application has put it here.
    pub fn cut_to(&mut self, pose: Isometry) {
        self.shown = ScaledPose { pose, scale: self.scale };
        (self.goal, self.source, self.blend) = (pose, Some(Source::Ours), None);
    }

    pub fn show(&mut self, source: Source, goal: ScaledPose, dt: f32) {
        let before = self.shown.pose.position;
        if self.source.replace(source) != Some(source) && source != Source::Waiting {
            let drift = self.blend.map_or(Vec3::ZERO, |blend| blend.pace());
            self.blend = Some(Blend {
                shift: before + (self.velocity - drift) * dt - goal.pose.position,
                drift,
                turn: self.shown.pose.rotation * goal.pose.rotation.conjugate(),
                growth: self.shown.scale - goal.scale,
                done: 0.0,
            });
        }
        (self.shown, self.goal) = (goal, goal.pose);
        self.blend.take_if(|blend| blend.done + dt / BLEND_TIME >= 1.0);
        if let Some(blend) = &mut self.blend {
            blend.done += dt / BLEND_TIME;
            self.shown = blend.applied_to(goal);
        }
        let velocity = (self.shown.pose.position - before) / dt;
        self.velocity = if velocity.length() < FASTEST_COAST { velocity } else { Vec3::ZERO };
    }
}

impl Blend {
    /// By a cubic that ends at rest on `goal`.
    fn applied_to(&self, goal: ScaledPose) -> ScaledPose {
        let Self { shift, drift, turn, growth, done } = *self;
        let left = 1.0 - smoothstep(done);
        let shift = shift * left + drift * BLEND_TIME * done * (1.0 - done).powi(2);
        let rotation = (Quat::IDENTITY.slerp(turn, left) * goal.pose.rotation).normalize();
        let scale = (goal.scale + growth * left).max(0.5 * goal.scale);
        ScaledPose { pose: Isometry::new(goal.pose.position + shift, rotation), scale }
    }

    /// The slope of that cubic, in metres a second.
    fn pace(&self) -> Vec3 {
        let Self { shift, drift, done, .. } = *self;
        (drift * (1.0 - 3.0 * done) - shift * 6.0 * done / BLEND_TIME) * (1.0 - done)
    }
}
