//! Copies the runtime's state into [`Headset`], and vibrations back.

use bevy::prelude::*;
use bevy_mod_openxr::action_binding::{OxrSendActionBindings, OxrSuggestActionBinding};
use bevy_mod_openxr::action_set_attaching::OxrAttachActionSet;
use bevy_mod_openxr::action_set_syncing::{OxrActionSetSyncSet, OxrSyncActionSet};
use bevy_mod_openxr::exts::OxrEnabledExtensions;
use bevy_mod_openxr::openxr_session_running;
use bevy_mod_openxr::poll_events::{OxrEventHandlerExt, OxrEventIn};
use bevy_mod_openxr::resources::OxrFrameState;
use bevy_mod_openxr::session::OxrSession;
use bevy_mod_xr::session::XrPreDestroySession;
use bevy_mod_xr::spaces::XrPrimaryReferenceSpace;
use handfast::ik::{Isometry, Side};
use openxr::{Action, ActionInput, Event, HandTracker, Posef, ReferenceSpaceType, Space};
use openxr_mndx_xdev_space::XR_MNDX_XDEV_SPACE_EXTENSION_NAME;

use super::actions::Actions;
use super::drive::DriveSystems;
use super::htcx::Htcx;
use super::locate::{self, Locator};
use super::vive::ViveTrackers;
use super::xdev::XDevices;
use super::{Headset, HeadsetStatus, Recentred, Vibrate, XrHand, hands, stage};
use crate::HandfastSystems;

pub(super) fn plugin(app: &mut App) {
    let live = || openxr_session_running.and_then(resource_exists::<Sources>);
    app.add_systems(OxrSendActionBindings, open)
        .add_systems(XrPreDestroySession, close)
        .add_oxr_event_handler(note_event)
        .add_systems(
            PreUpdate,
            (
                sync.before(OxrActionSetSyncSet),
                read.in_set(HandfastSystems::Input).before(DriveSystems),
            )
                .run_if(live()),
        )
        .add_systems(Last, vibrate.run_if(live()));
}

/// All that is read from one session.
#[derive(Resource)]
struct Sources {
    actions: Actions,
    view: Space,
    hands: [HandSources; 2],
    vive: Option<ViveTrackers<Htcx>>,
    xdev: Option<XDevices>,
    /// A move of the stage that is still to come: when, and where to, if the runtime says.
    pending: Option<(openxr::Time, Option<Isometry>)>,
}

struct HandSources {
    grip: Space,
    aim: Space,
    palm: Space,
    joints: Option<HandTracker>,
}

impl Sources {
    fn new(session: &OxrSession, extensions: &OxrEnabledExtensions) -> openxr::Result<Self> {
        let actions = Actions::new(session.instance())?;
        let hand = |side: Side, hand: openxr::Hand| -> openxr::Result<HandSources> {
            let space = |action: &Action<Posef>| {
                action.create_space(session, actions.hands[side], Posef::IDENTITY)
            };
            Ok(HandSources {
                grip: space(&actions.grip)?,
                aim: space(&actions.aim)?,
                palm: space(&actions.palm)?,
                joints: session.create_hand_tracker(hand).ok(),
            })
        };
        let vive = extensions.htcx_vive_tracker_interaction.then(|| {
            ViveTrackers::new(Htcx::new(session, &actions.set))
                .inspect_err(|error| warn!("The OpenXR runtime refused Vive trackers: {error}"))
        });
        let xdev_name = XR_MNDX_XDEV_SPACE_EXTENSION_NAME.as_bytes();
        let has_xdev = extensions.other.iter().any(|name| name.starts_with(xdev_name));
        Ok(Self {
            view: (**session).create_reference_space(ReferenceSpaceType::VIEW, Posef::IDENTITY)?,
            hands: [hand(Side::Left, openxr::Hand::LEFT)?, hand(Side::Right, openxr::Hand::RIGHT)?],
            vive: vive.and_then(Result::ok),
            xdev: has_xdev.then(XDevices::default),
            pending: None,
            actions,
        })
    }

    fn hand(&self, side: Side, locator: &Locator) -> XrHand {
        let (actions, sources) = (&self.actions, &self.hands[side]);
        let Locator { session, base, stage, time } = locator;
        let path = actions.hands[side];
        let joints = sources.joints.as_ref().and_then(|tracker| {
            let found = session.locate_hand_joints(tracker, base, *time).ok()??;
            let mut joints = [Isometry::IDENTITY; openxr::HAND_JOINT_COUNT];
            for (joint, found) in joints.iter_mut().zip(found) {
                *joint = *stage * locate::valid(found.pose, found.location_flags)?;
            }
            Some(joints)
        });
        let [surface, grip] = [&sources.palm, &sources.grip].map(|space| locator.estimate(space));
        let force = actions.force.state(session, path).ok().filter(|it| it.is_active);
        let stick = state(&actions.stick, session, path);
        let controller = XrHand {
            palm: hands::palm(side, surface, grip),
            aim: locator.estimate(&sources.aim),
            squeeze: hands::squeeze(
                state(&actions.squeeze, session, path),
                force.map(|it| it.current_state),
            ),
            trigger: state(&actions.trigger, session, path),
            // Of the profiles that are bound, only the simple controller has no stick.
            has_own_trigger: actions.stick.state(session, path).is_ok_and(|it| it.is_active),
            stick: Vec2::new(stick.x, stick.y),
            primary: state(&actions.primary, session, path),
            secondary: state(&actions.secondary, session, path),
            ..default()
        };
        hands::combine(side, controller, joints.as_ref())
    }
}

/// An inactive action reads as zero.
fn state<T: ActionInput + Default>(
    action: &Action<T>,
    session: &OxrSession,
    hand: openxr::Path,
) -> T {
    action.state(session, hand).map(|state| state.current_state).unwrap_or_default()
}

fn open(
    session: Res<OxrSession>,
    extensions: Res<OxrEnabledExtensions>,
    mut suggest: MessageWriter<OxrSuggestActionBinding>,
    mut attach: MessageWriter<OxrAttachActionSet>,
    mut commands: Commands,
) {
    match Sources::new(&session, &extensions) {
        Ok(sources) => {
            suggest.write_batch(sources.actions.bindings());
            attach.write(OxrAttachActionSet(sources.actions.set.clone()));
            commands.insert_resource(sources);
        }
        Err(error) => error!("The OpenXR runtime gives no input: {error}"),
    }
}

fn close(mut headset: ResMut<Headset>, mut commands: Commands) {
    *headset = Headset { status: headset.status, stage: headset.stage, ..default() };
    commands.remove_resource::<Sources>();
}

fn note_event(
    event: OxrEventIn,
    sources: Option<ResMut<Sources>>,
    mut recentred: MessageWriter<Recentred>,
) {
    let Some(mut sources) = sources else { return };
    match *event {
        Event::ViveTrackerConnectedHTCX(_) | Event::InteractionProfileChanged(_) => {
            sources.vive.iter_mut().for_each(ViveTrackers::changed);
        }
        Event::ReferenceSpaceChangePending(change) => match change.reference_space_type() {
            ReferenceSpaceType::STAGE => {
                let moved = locate::isometry(change.pose_in_previous_space());
                let moved = moved.filter(|_| change.pose_valid());
                sources.pending = Some((change.change_time(), moved));
            }
            ReferenceSpaceType::LOCAL => _ = recentred.write(Recentred),
            _ => {}
        },
        _ => {}
    }
}

fn sync(sources: Res<Sources>, mut sync: MessageWriter<OxrSyncActionSet>) {
    sync.write(OxrSyncActionSet(sources.actions.set.clone()));
}

fn read(
    mut sources: ResMut<Sources>,
    session: Res<OxrSession>,
    base: Res<XrPrimaryReferenceSpace>,
    frame: Res<OxrFrameState>,
    mut headset: ResMut<Headset>,
) {
    let time = frame.predicted_display_time;
    let mut locator =
        Locator { session: session.clone(), base: base.0.0, stage: Isometry::IDENTITY, time };
    if let Some((_, moved)) = sources.pending.take_if(|(at, _)| at.as_nanos() <= time.as_nanos()) {
        let eyes = headset.eyes.zip(locator.estimate(&sources.view));
        headset.stage = stage::after_move(headset.stage, moved, eyes);
    }
    locator.stage = headset.stage;

    headset.eyes = locator.estimate(&sources.view);
    let focused = headset.status == HeadsetStatus::Focused;
    headset.hands =
        Side::BOTH.map(|side| if focused { sources.hand(side, &locator) } else { default() });

    let Sources { vive, xdev, .. } = &mut *sources;
    let listed = xdev.as_mut().map_or(&[][..], |xdev| xdev.update(&locator));
    // A runtime with both extensions shows each tracker through both.
    let vive = vive.as_mut().filter(|_| !listed.iter().any(|device| device.wearable));
    let by_role = vive.map_or(&[][..], |vive| {
        vive.runtime.locator = Some(locator);
        vive.update()
    });
    headset.devices.truncate(listed.len() + by_role.len());
    for (index, device) in listed.iter().chain(by_role).enumerate() {
        match headset.devices.get_mut(index) {
            Some(known) if known.serial == device.serial && known.name == device.name => {
                (known.pose, known.advice) = (device.pose, device.advice);
            }
            Some(known) => *known = device.clone(),
            None => headset.devices.push(device.clone()),
        }
    }
}

fn vibrate(mut requests: MessageReader<Vibrate>, sources: Res<Sources>, session: Res<OxrSession>) {
    for &Vibrate { side, strength, seconds } in requests.read() {
        let vibration = openxr::HapticVibration::new()
            .amplitude(strength.clamp(0.0, 1.0))
            .duration(openxr::Duration::from_nanos((seconds * 1e9) as i64));
        let Actions { haptic, hands, .. } = &sources.actions;
        if let Err(error) = haptic.apply_feedback(&session, hands[side], &vibration) {
            warn_once!("The controller would not vibrate: {error}");
        }
    }
}
