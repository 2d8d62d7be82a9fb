//! Trackers: calibrating them, their ports, and those that carry a prop or the camera.

use std::mem::discriminant;

use bevy::color::palettes::tailwind::{AMBER_500, EMERALD_600};
use bevy::prelude::*;
use bevy::window::ExitSystems;
use bevy_handfast::handfast::tracking::{
    self, Calibration, CalibrationState, DeviceKind, DeviceStatus, Tracking, TrackingSettings,
};
use bevy_handfast::prelude::*;
use bevy_handfast::transport::{TrackerPort, VmcOutput};
use bevy_handfast::{
    BodyTracking, NetworkTrackers, ObjectState, OnDevice, VmcSender, to_isometry, to_transform,
};

use super::camera::{CameraMount, WindowCamera};
use crate::base::notices::Topic;
use crate::base::settings::{self, Carries, Scaling};
use crate::base::{
    Action, Eyes, InputSource, MoveIntent, Notices, Profile, Settings, Stage, actions,
};
use crate::controls::DesktopBody;
use crate::ui::{self, Labels, Page, Scale, Sheet, Tab, Tone};
use crate::world;

const CALIBRATION: &str = "calibration.json";
/// Seconds to get into a T-pose, for someone who has nobody to press the button.
const COUNTDOWN: f32 = 5.0;

pub fn plugin(app: &mut App) {
    let act = (
        reset_tracking
            .run_if(resource_changed::<InputSource>.or_else(settings::changed(|it| it.scaling))),
        listen.run_if(settings::changed(|it| {
            ([&it.vmc_in, &it.osc_in, &it.osc_out].map(String::clone), it.oscquery)
        })),
        send.run_if(settings::changed(|it| it.vmc_out.clone())),
        calibrate.run_if(actions::on(Action::Calibrate)),
        (set_floor, guard, follow_calibration, mount, keep_props),
    );
    let page = ui::page(Tab::Trackers, (write_calibration, write_devices, write_ports));
    let is_calibrating = |tracking: Res<BodyTracking>| {
        matches!(tracking.state(), CalibrationState::Countdown(_) | CalibrationState::Waiting(_))
    };
    let draw = draw.run_if(ui::shows(Tab::Trackers).or_else(is_calibrating)).in_set(Stage::Draw);
    app.add_systems(Update, (act.chain().in_set(Stage::Act), page, draw));
    app.add_systems(Last, save_refinements.after(ExitSystems).run_if(on_message::<AppExit>));
}

/// Another input source means other devices in another space. The desktop's need no saved calibration.
fn reset_tracking(
    (source, settings, profile, peer): (
        Res<InputSource>,
        Res<Settings>,
        Res<Profile>,
        Res<LocalPeer>,
    ),
    mut tracking: ResMut<BodyTracking>,
    mut notices: ResMut<Notices>,
) {
    let mut choices = TrackingSettings::default();
    choices.scaling = match settings.scaling {
        _ if *source == InputSource::Desktop => tracking::Scaling::Off,
        Scaling::Height => tracking::Scaling::Height,
        Scaling::Arms => tracking::Scaling::ArmSpan,
        Scaling::Off => tracking::Scaling::Off,
    };
    **tracking = Tracking::new(peer.skeleton(), choices);
    if *source == InputSource::Desktop {
        return;
    }
    match saved_calibration(&profile) {
        Ok(None) => {}
        Ok(saved) => {
            tracking.set_calibration(saved);
            notices.say("Using your last calibration");
        }
        Err(error) => notices.warn(format!("{}: {error}", profile.path(CALIBRATION).display())),
    }
}

/// The desktop's floor is always right.
fn set_floor(
    settings: Res<Settings>,
    source: Res<InputSource>,
    mut tracking: ResMut<BodyTracking>,
) {
    let mut choices = tracking.settings();
    let floor = if *source == InputSource::Desktop { 0.0 } else { settings.floor as f32 / 100.0 };
    if std::mem::replace(&mut choices.floor, floor) != floor {
        tracking.set_settings(choices);
    }
}

/// A mouse moves a hand faster than an arm can.
fn guard(source: Res<InputSource>, mut peer: ResMut<LocalPeer>) {
    peer.set_glitch_guard(*source != InputSource::Desktop);
}

fn saved_calibration(profile: &Profile) -> Result<Option<Calibration>, Box<dyn std::error::Error>> {
    Ok(profile.read(CALIBRATION)?.map(|text| Calibration::from_json(&text)).transpose()?)
}

/// A file that cannot be read may be a newer version's, and is left alone.
fn save_calibration(
    calibration: &Calibration,
    source: InputSource,
    profile: &Profile,
    notices: &mut Notices,
) {
    match saved_calibration(profile) {
        _ if source == InputSource::Desktop => {}
        Ok(saved) if saved.as_ref() == Some(calibration) => {}
        Ok(_) => profile
            .write(CALIBRATION, &calibration.to_json())
            .unwrap_or_else(|error| notices.warn(error)),
        Err(_) => {
            notices.warn(format!("Not saved: remove {} first", profile.path(CALIBRATION).display()))
        }
    }
}

/// Mixed sources go on being aligned after the T-pose.
fn save_refinements(
    (tracking, source, profile): (Res<BodyTracking>, Res<InputSource>, Res<Profile>),
    mut notices: ResMut<Notices>,
) {
    if let Some(calibration) = tracking.calibration() {
        save_calibration(calibration, *source, &profile, &mut notices);
    }
}

fn listen(
    settings: Res<Settings>,
    mut input: ResMut<NetworkTrackers>,
    mut notices: ResMut<Notices>,
) {
    input.close();
    for address in [&settings.vmc_in, &settings.osc_in].into_iter().filter(|it| !it.is_empty()) {
        match input.listen(address) {
            Ok(address) => notices.say(format!("Listening for trackers on {address}")),
            Err(error) => notices.warn(error),
        }
    }
    if !settings.osc_out.is_empty() {
        input.report_to(&settings.osc_out).unwrap_or_else(|error| notices.warn(error));
    }
    match settings.oscquery.then(|| input.announce()) {
        Some(Ok(address)) => {
            notices.say(format!("SlimeVR can find the tracker port {}", address.port()))
        }
        Some(Err(error)) => notices.warn(error),
        None => {}
    }
}

fn send(settings: Res<Settings>, mut notices: ResMut<Notices>, mut commands: Commands) {
    commands.remove_resource::<VmcSender>();
    if !settings.vmc_out.is_empty() {
        match VmcOutput::new(&settings.vmc_out) {
            Ok(output) => commands.insert_resource(VmcSender(output)),
            Err(error) => notices.warn(error),
        }
    }
}

fn calibrate(mut tracking: ResMut<BodyTracking>, mut intent: ResMut<MoveIntent>) {
    if let CalibrationState::Countdown(_) = tracking.state() {
        return tracking.cancel_calibration();
    }
    tracking.calibrate_in(COUNTDOWN);
    intent.destination = Some(world::BEFORE_MIRROR);
}

fn follow_calibration(
    (tracking, source, profile): (Res<BodyTracking>, Res<InputSource>, Res<Profile>),
    mut notices: ResMut<Notices>,
    mut last: Local<Option<CalibrationState>>,
) {
    let state = tracking.state();
    let is_news =
        last.replace(state).is_some_and(|last| discriminant(&last) != discriminant(&state));
    match (state, tracking.calibration()) {
        (CalibrationState::Countdown(left), _) => {
            notices.show(Topic::Calibration, format!("Stand in a T-pose: {:.0}", left.ceil()));
        }
        (CalibrationState::Waiting(advice), _) => {
            notices.show(Topic::Calibration, format!("Calibrating: {advice}"))
        }
        (CalibrationState::Calibrated, Some(calibration)) if is_news && !source.is_changed() => {
            save_calibration(calibration, *source, &profile, &mut notices);
            let roles: Vec<_> =
                tracking.devices().iter().filter_map(|it| Some(it.role?.name())).collect();
            notices.say(format!("Calibrated: {}", roles.join(", ")));
        }
        _ => {}
    }
}

/// A prop is a spawned object, so everyone sees it. It is spawned anew in each room.
fn mount(
    mounts: Query<(Entity, &OnDevice, &Carries)>,
    settings: Res<Settings>,
    mut commands: Commands,
) -> Result {
    for (entity, device, carries) in mounts {
        if settings.carries.get(&*device.serial) != Some(carries) {
            commands.entity(entity).despawn();
        }
    }
    for (serial, &carries) in &settings.carries {
        if mounts.iter().all(|(_, device, _)| *device.serial != **serial) {
            // Out of sight until its tracker is heard from.
            let mut mount = commands.spawn((
                OnDevice::new(&**serial),
                carries,
                Transform::from_xyz(0.0, -1.0, 0.0),
            ));
            match carries {
                Carries::Prop => {
                    mount.insert(Grabbable::spawned("prop", Shape::capsule(0.02, 0.5)?))
                }
                Carries::Camera => mount.insert(CameraMount),
            };
        }
    }
    Ok(())
}

/// Whoever has held a prop owns it, and its tracker would move it no more.
fn keep_props(props: Query<&ObjectState, With<Carries>>, mut peer: ResMut<LocalPeer>) {
    for prop in props.iter().filter(|prop| !prop.is_held && !prop.is_simulated) {
        // It is tried again in the next frame.
        _ = peer.objects_mut().claim(prop.id);
    }
}

fn role_of(status: &DeviceStatus) -> &'static str {
    status.role.map_or(
        if status.device.kind == DeviceKind::Prop { "off the body" } else { "no role" },
        |role| role.name(),
    )
}

/// Labels stand beside the body, for reading in the mirror, or else in the window.
fn draw(
    origin: Single<&Transform, With<LocalPlayer>>,
    window: Single<(&Transform, Has<FirstPerson>), With<WindowCamera>>,
    (tracking, eyes, source): (Res<BodyTracking>, Res<Eyes>, Res<InputSource>),
    mut labels: ResMut<Labels>,
    mut gizmos: Gizmos,
) {
    let origin = to_isometry(&origin);
    let is_filmed = !window.1 && *source != InputSource::Headset;
    let facing = if is_filmed { window.0.rotation } else { Quat::IDENTITY };
    for status in tracking.devices().iter().filter(|it| is_tracker(it)) {
        let Some(pose) = status.pose.map(|pose| origin * pose) else { continue };
        let color = if status.role.is_some() { EMERALD_600 } else { AMBER_500 };
        gizmos.cube(to_transform(pose).with_scale(Vec3::splat(0.05)), color);
        let right = facing * Vec3::X;
        let outwards = right * (pose.position - origin * eyes.position).dot(right).signum();
        labels.fixed(role_of(status), pose.position + outwards * 0.36, facing, 0.09);
    }
}

fn is_tracker(status: &DeviceStatus) -> bool {
    !matches!(status.device.kind, DeviceKind::Headset | DeviceKind::Palm(_))
}

fn write_calibration(
    mut page: Page,
    (tracking, source): (Res<BodyTracking>, Res<InputSource>),
    mut settings: ResMut<Settings>,
    mut body: ResMut<DesktopBody>,
    mut actions: MessageWriter<Action>,
) {
    page.heading(if tracking.calibration().is_some() { "Calibrated" } else { "Not calibrated" });
    page.row(|row| {
        if row.lit_button(
            "Calibrate at the mirror",
            matches!(tracking.state(), CalibrationState::Countdown(_)),
        ) {
            actions.write(Action::Calibrate);
        }
        if *source == InputSource::Desktop
            && row.lit_button("Emulate trackers", body.trackers.is_some())
        {
            body.trackers = body.trackers.xor(Some(default()));
        }
    });
    let scalings = [
        (Scaling::Height, "Fit by height"),
        (Scaling::Arms, "By arm span"),
        (Scaling::Off, "True size"),
    ];
    page.choice(&mut settings.scaling, &scalings);
    page.slider("Raise floor", &mut settings.floor, Scale(Settings::FLOORS, 1.0, "cm"));
}

fn write_devices(
    mut page: Page,
    (tracking, headset): (Res<BodyTracking>, Res<Headset>),
    mut settings: ResMut<Settings>,
    mut page_index: Local<usize>,
) {
    for (serial, advice) in headset.devices.iter().filter_map(|it| Some((&it.serial, it.advice?))) {
        page.text(format!("{serial} {advice}"), Tone::Warning);
    }
    let trackers: Vec<_> = tracking.devices().iter().filter(|it| is_tracker(it)).collect();
    for status in page.paged(&trackers, 4, &mut page_index) {
        let serial = &*status.device.serial;
        match status.trouble {
            Some(trouble) => page.text(format!("{serial} {trouble}"), Tone::Warning),
            None => page.text(format!("{serial}: {}", role_of(status)), Tone::Plain),
        }
        let mut carries = settings.carries.get(serial).copied();
        let uses =
            [(None, "Body"), (Some(Carries::Prop), "Prop"), (Some(Carries::Camera), "Camera")];
        page.scope(serial, |page| page.choice(&mut carries, &uses));
        // There is one camera, and yesterday's tracker may not be here to be taken off it.
        if carries == Some(Carries::Camera) && settings.carries.get(serial).copied() != carries {
            settings.carries.retain(|_, it| *it != Carries::Camera);
        }
        match carries {
            Some(carries) => settings.carries.insert(serial.to_owned(), carries),
            None => settings.carries.remove(serial),
        };
    }
}

fn write_ports(
    mut page: Page,
    input: Res<NetworkTrackers>,
    time: Res<Time<Real>>,
    mut settings: ResMut<Settings>,
) {
    page.heading("Over the network");
    page.field("VMC in", &mut settings.vmc_in);
    page.field("OSC in", &mut settings.osc_in);
    page.field("VMC out", &mut settings.vmc_out);
    page.field("Head to SlimeVR", &mut settings.osc_out);
    page.toggle("Let SlimeVR find me", &mut settings.oscquery);
    page.note(
        "A port alone, such as 39539 or 9000, is on this machine. 0.0.0.0:PORT lets others in.",
    );
    input.ports().iter().for_each(|port| write_port(&mut page, port, time.elapsed_secs_f64()));
}

fn write_port(page: &mut Sheet, port: &TrackerPort, now: f64) {
    let TrackerPort { address, counts, .. } = port;
    match port.last_pose {
        Some(last) if now - last < 2.0 => {
            page.note(format!("{address}: receiving, {} dropped", counts.dropped))
        }
        Some(_) => page.text(format!("{address} has gone silent"), Tone::Warning),
        None if counts.ignored + counts.dropped > 0 => {
            page.text(format!("{address} gets messages, but no tracker poses"), Tone::Warning)
        }
        None => page
            .text(format!("Nothing has come to {address}. Point the sender at it."), Tone::Warning),
    }
}
