//! Controllers and bare hands. The plugin moves the body and closes the hands.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_handfast::BodyTracking;
use bevy_handfast::handfast::ik::Isometry;
use bevy_handfast::prelude::*;
use bevy_handfast::xr::{HeadsetStatus, XrHand};

use crate::base::{Eyes, InputSource, MoveIntent, Notices, Stage};
use crate::ui::{Laser, PointerOnUi};

/// A stick or trigger engages above the first value, and lets go below the second.
const ENGAGE: [f32; 2] = [0.7, 0.3];
const DEAD_ZONE: f32 = 0.15;

pub fn plugin(app: &mut App) {
    let worn = |source: Res<InputSource>| *source == InputSource::Headset;
    app.init_resource::<Controllers>().add_systems(
        Update,
        (
            (read, aim_laser).chain().run_if(worn).in_set(Stage::Read),
            travel.run_if(worn).in_set(Stage::Control),
            heed_runtime.in_set(Stage::Act),
        ),
    );
}

/// The headset's hands as the app needs them, in the tracking space at the avatar's scale.
#[derive(Resource, Default)]
pub(super) struct Controllers {
    pub hands: [Controller; 2],
    /// Whether the laser is in the left hand, which is so if that was the last to pull its trigger.
    is_left_handed: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Controller {
    pub aim: Option<Isometry>,
    pub stick: Vec2,
    pub menu: Switch,
    trigger: Switch,
    teleport: Switch,
    turn: Switch,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Switch {
    pub is_on: bool,
    pub just_on: bool,
}

impl Switch {
    fn follow(&mut self, value: f32) {
        let is_on = value > ENGAGE[usize::from(self.is_on)];
        *self = Self { is_on, just_on: is_on && !self.is_on };
    }
}

impl Controller {
    /// A bare hand has no buttons, so it pinches: with the palm up for the menu, and with the palm
    /// down to teleport.
    fn follow(&mut self, hand: &XrHand, aim: Option<Isometry>) {
        let pinch = if hand.is_bare && hand.squeeze < ENGAGE[1] { hand.trigger } else { 0.0 };
        let upwards = hand.palm.map_or(0.0, |palm| (palm.rotation * Vec3::NEG_Y).y);
        let pinch_if = |is_meant: bool| if is_meant { pinch } else { 0.0 };
        (self.aim, self.stick) = (aim, hand.stick);
        self.menu.follow(f32::from(hand.secondary) + pinch_if(self.menu.is_on || upwards > 0.6));
        self.teleport.follow(hand.stick.y + pinch_if(self.teleport.is_on || upwards < -0.6));
        self.turn.follow(if self.teleport.is_on { 0.0 } else { hand.stick.x.abs() });
        self.trigger.follow(hand.trigger);
    }

    fn ray(&self) -> Option<Ray3d> {
        self.aim.map(|aim| Ray3d::new(aim.position, aim.rotation * Dir3::NEG_Z))
    }
}

fn read(
    headset: Res<Headset>,
    tracking: Res<BodyTracking>,
    mut controllers: ResMut<Controllers>,
    mut eyes: ResMut<Eyes>,
) {
    let fit = tracking.fit();
    let fitted = |pose: Isometry| {
        Isometry::new(pose.position * fit.scale + Vec3::Y * fit.lift, pose.rotation)
    };
    eyes.0 = headset.eyes.map_or(eyes.0, fitted);
    for side in Side::BOTH {
        controllers.hands[side].follow(&headset.hands[side], headset.hands[side].aim.map(fitted));
        if controllers.hands[side].trigger.just_on {
            controllers.is_left_handed = side == Side::Left;
        }
    }
}

/// Exits when the runtime's menu says so, and shows once what it refuses and why.
fn heed_runtime(
    headset: Res<Headset>,
    mut notices: ResMut<Notices>,
    mut exit: MessageWriter<AppExit>,
    mut told: Local<HashSet<String>>,
) {
    if headset.status == HeadsetStatus::Quit {
        exit.write(AppExit::Success);
    }
    let trackers =
        headset.devices.iter().filter_map(|it| Some(format!("{} {}", it.serial, it.advice?)));
    for news in headset.refusal.iter().cloned().chain(trackers) {
        if told.insert(news.clone()) {
            notices.warn(news);
        }
    }
}

fn aim_laser(controllers: Res<Controllers>, peer: Res<LocalPeer>, mut laser: ResMut<Laser>) {
    let side = if controllers.is_left_handed { Side::Left } else { Side::Right };
    let (hand, is_holding) =
        (controllers.hands[side], peer.own_holds()[side].hold.held().is_some());
    let is_busy = hand.teleport.is_on || hand.menu.is_on || is_holding;
    *laser = Laser { ray: hand.ray(), is_down: hand.trigger.is_on, is_busy };
}

fn travel(
    controllers: Res<Controllers>,
    pointer: Res<PointerOnUi>,
    mut intent: ResMut<MoveIntent>,
) {
    let [left, right] = controllers.hands;
    let is_in_menu = left.menu.is_on || right.menu.is_on;
    let is_clicking = pointer.0 && right.trigger.is_on;
    intent.is_aim_cancelled = right.aim.is_none() || is_in_menu || is_clicking;
    if is_in_menu {
        return;
    }
    let tilt = (left.stick.length().min(1.0) - DEAD_ZONE).max(0.0) / (1.0 - DEAD_ZONE);
    intent.walk = left.stick.normalize_or_zero() * tilt;
    intent.turns = if right.turn.just_on { -right.stick.x.signum() } else { 0.0 };
    intent.aim = right.ray().filter(|_| right.teleport.is_on && !is_clicking);
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;
    use bevy_handfast::PeerPlugin;

    use super::*;

    fn can_answer(change: impl Fn(&mut XrHand)) -> bool {
        let mut app = App::new();
        app.add_plugins(PeerPlugin::default()).init_resource::<Laser>();
        let (mut hand, mut controllers) = (XrHand::default(), Controllers::default());
        change(&mut hand);
        controllers.hands[Side::Right].follow(&hand, Some(Isometry::IDENTITY));
        app.insert_resource(controllers).world_mut().run_system_once(aim_laser).unwrap();
        let laser = app.world().resource::<Laser>();
        laser.is_down && !laser.is_busy
    }

    #[test]
    fn no_way_of_moving_can_answer_a_question() {
        assert!(can_answer(|it| it.trigger = 1.0));
        assert!(!can_answer(|it| (it.primary, it.stick) = (true, Vec2::Y)), "a wand's trackpad");
        assert!(!can_answer(|it| (it.trigger, it.stick) = (1.0, Vec2::Y)));
        let palm_down = Some(Isometry::IDENTITY);
        assert!(!can_answer(|it| (it.is_bare, it.trigger, it.palm) = (true, 1.0, palm_down)));
    }
}
