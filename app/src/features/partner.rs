//! Someone to dance with. They are a peer of their own behind the simulated link, and answer only
//! to what has reached them, as a person far away would.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_handfast::handfast::ik::{Fingers, Isometry, Role, Skeleton, Trackers};
use bevy_handfast::handfast::interaction::Consent;
use bevy_handfast::handfast::{self, Input, Peer};
use bevy_handfast::prelude::*;
use bevy_handfast::{Partner, ScenePlayback};

use crate::base::notices::Topic;
use crate::base::{InputSource, Notices, Stage};
use crate::controls::palm_rotation;

const ID: PlayerId = PlayerId(2);
/// Beside the line from the player to their reflection.
const WAITS_AT: Vec3 = Vec3::new(-0.55, 0.0, 0.2);
/// From the player while dancing, and the furthest at which a hand is offered, in metres.
const APART: f32 = 0.98;
const INVITING: f32 = 2.0;
/// In metres a second.
const PACE: f32 = 1.2;
/// Of a bar of four steps, in seconds.
const BAR: f32 = 3.2;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, invite.run_if(not(resource_exists::<ScenePlayback>))).add_systems(
        Update,
        (dance, prompt.run_if(any_with_component::<Dancer>)).in_set(Stage::Act),
    );
}

#[derive(Component)]
struct Dancer {
    /// On the floor, facing +Z, before the steps of the dance are added.
    stance: Isometry,
    /// From 0 while waiting to 1 while dancing.
    dance_weight: f32,
    /// Each palm in the dancer's own frame, and from 0 at ease to 1 when it is held out.
    palms: [(Vec3, f32); 2],
}

fn invite(mut commands: Commands) {
    let mut settings = handfast::Settings::default();
    settings.name = "Partner".into();
    // The dance is no attempt to get free.
    settings.interaction.shake_gesture = false;
    let mut peer = Peer::new(ID, &Skeleton::mannequin(), settings);
    peer.set_consent(Consent::all());
    let palms = Side::BOTH.map(|side| (offered(side), 0.0));
    commands.spawn((
        Partner::new(peer),
        Dancer { stance: Isometry::at(WAITS_AT), dance_weight: 0.0, palms },
    ));
}

fn offered(side: Side) -> Vec3 {
    Vec3::new(0.21 * side.sign(), 1.3, 0.45)
}

fn dance(
    dancer: Single<(&mut Partner, &mut Dancer)>,
    local: Res<LocalPeer>,
    time: Res<Time<Real>>,
) {
    let (mut partner, mut dancer) = dancer.into_inner();
    let (seconds, phase) =
        (time.delta_secs(), TAU * (time.elapsed_secs_f64() / f64::from(BAR)).fract() as f32);
    let (skeleton, player) = (partner.peer.skeleton(), partner.peer.player(local.id()));
    // For each of the dancer's hands, the player's hand that has it.
    let taken_by = Side::BOTH.map(|own| {
        let holds = player?.holds;
        Side::BOTH.into_iter().find(|&side| holds[side].held() == Some(Target::hand(ID, own)))
    });
    let is_dancing = taken_by != [None; 2];
    let head = player.map(|player| player.base[Bone::Head].position);
    dancer.walk(head, is_dancing, seconds);
    let is_invited =
        head.is_some_and(|head| head.xz().distance(dancer.stance.position.xz()) < INVITING);

    let steps = Vec3::new(
        0.22 * phase.sin(),
        -0.02 - 0.02 * (4.0 * phase).cos(),
        0.05 * (2.0 * phase).sin(),
    );
    let sway = Quat::from_euler(EulerRot::YXZ, -0.2 * dancer.dance_weight * phase.sin(), 0.0, 0.0);
    let body = dancer.stance * Isometry::new(steps * dancer.dance_weight, sway);
    let mut trackers = Trackers::default();
    let head =
        Isometry::new(skeleton.rest(Bone::Head) - Vec3::Y * 0.01, Quat::from_rotation_x(0.12));
    trackers[Role::Head] = Some(body * head);
    for side in Side::BOTH {
        let theirs =
            player.zip(taken_by[side]).map(|(it, hand)| it.base.palm(it.skeleton, hand).position);
        let is_out = is_dancing || (is_invited && side == Side::Left);
        let palm = dancer.palm(side, is_out, theirs.map(|it| body.local(it)), phase, seconds);
        trackers[Role::hand(side)] = Some(body * palm * Isometry::at(-skeleton.hand(side).palm));
    }

    let mut input = Input::trackers(trackers);
    input.hands = taken_by.map(|hand| {
        hand.map_or(HandInput::OPEN, |it| HandInput::holding(Target::hand(local.id(), it)))
    });
    input.fingers =
        Some(taken_by.map(|hand| Fingers::all(if hand.is_some() { 0.7 } else { 0.15 })));
    partner.input = input;
}

impl Dancer {
    /// Faces the player, and keeps with them while dancing.
    fn walk(&mut self, player: Option<Vec3>, is_dancing: bool, seconds: f32) {
        self.dance_weight.smooth_nudge(&f32::from(is_dancing), 2.0, seconds);
        let Some(player) = player.map(|head| head.with_y(0.0)) else { return };
        let towards = (player - self.stance.position).normalize_or(Vec3::Z);
        let goal = if is_dancing { player - towards * APART } else { WAITS_AT };
        let eased = self.stance.position.lerp(goal, 1.0 - (-3.0 * seconds).exp());
        self.stance.position = self.stance.position.move_towards(eased, PACE * seconds);
        self.stance.rotation.smooth_nudge(
            &Quat::from_rotation_y(towards.x.atan2(towards.z)),
            3.0,
            seconds,
        );
    }

    /// A hand that is held swings with the dance, and gives halfway to where `theirs` leads it.
    fn palm(
        &mut self,
        side: Side,
        is_out: bool,
        theirs: Option<Vec3>,
        phase: f32,
        seconds: f32,
    ) -> Isometry {
        let swing = Vec3::new(
            0.1 * phase.sin(),
            0.1 * (2.0 * phase + PI * f32::from(side == Side::Left)).sin(),
            -0.05,
        );
        let danced = offered(side) + swing * self.dance_weight;
        let goal = theirs
            .map_or(danced, |theirs| danced + (0.5 * (theirs - danced)).clamp_length_max(0.3));
        let (at, out) = &mut self.palms[side];
        at.smooth_nudge(&goal, 6.0, seconds);
        out.smooth_nudge(&f32::from(is_out), 3.0, seconds);

        let inwards = Vec3::NEG_X * side.sign();
        let held_out = Isometry::new(
            *at,
            palm_rotation(side, Vec3::new(0.0, 0.1, 1.0), Vec3::Y + 0.5 * inwards),
        );
        let hanging = Vec3::new(0.25 * side.sign(), 0.84, 0.08);
        Isometry::new(hanging, palm_rotation(side, Vec3::new(0.0, -1.0, 0.3), inwards))
            .lerp(held_out, *out)
    }
}

/// Leads a new user through the first ten seconds.
fn prompt(
    peer: Res<LocalPeer>,
    source: Res<InputSource>,
    mut notices: ResMut<Notices>,
    mut has_compared: Local<bool>,
) {
    let is_holding =
        peer.own_holds().iter().any(|it| it.hold.held().and_then(Target::player) == Some(ID));
    *has_compared |= is_holding && peer.interaction_settings().magnet == handfast::Magnet::Off;
    let advice = match (*source, is_holding) {
        _ if *has_compared || peer.player(ID).is_none() || peer.player(peer.id()).is_none() => {
            return;
        }
        (InputSource::Desktop, false) => "Click your partner's hand to dance",
        (InputSource::Headset, false) => "Take your partner's hand and squeeze the grip",
        (InputSource::Desktop, true) => {
            "Lead with the mouse. Press M to try it without magnetization"
        }
        (InputSource::Headset, true) => "Now switch magnetization off, on the panel or in the menu",
        (InputSource::Trackers, _) => return,
    };
    notices.show(Topic::Partner, advice);
}
