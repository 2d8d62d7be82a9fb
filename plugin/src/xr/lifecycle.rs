//! Keeps the app running whatever becomes of the headset.
//!
//! `bevy_mod_openxr` panics when it is asked for a session without a headset, and when a frame
//! call fails. So sessions are only asked for with a headset there, and its frame calls are taken
//! out of their sets and run where a panic is caught.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bevy::prelude::*;
use bevy::render::{Render, RenderApp, RenderSystems};
use bevy::time::common_conditions::on_real_timer;
use bevy::winit::{UpdateMode, WinitSettings};
use bevy_mod_openxr::init::should_run_frame_loop;
use bevy_mod_openxr::openxr_session_available;
use bevy_mod_openxr::poll_events::{OxrEventHandlerExt, OxrEventIn, poll_events};
use bevy_mod_openxr::render::{self, OxrWaitFrameSystem};
use bevy_mod_openxr::resources::{OxrInstance, OxrSessionStarted};
use bevy_mod_xr::session::*;
use openxr::{Event, FormFactor, SessionState};

use super::session::{self, Request};
use super::{Headset, HeadsetStatus};

/// Set once the runtime no longer answers. The main world and the render world share it.
#[derive(Resource, Clone, Default)]
struct RuntimeGone(Arc<AtomicBool>);

pub(super) struct LifecyclePlugin;

impl Plugin for LifecyclePlugin {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<OxrInstance>() {
            let status = why_unavailable();
            info!("{status}");
            app.insert_resource(Headset { status, ..default() });
            return;
        }
        let gone = RuntimeGone::default();
        guard_rendering(app.sub_app_mut(RenderApp).insert_resource(gone.clone()));
        let poll = (guarded(poll_events).run_if(openxr_session_available))
            .after(XrHandleEvents::Poll)
            .before(XrHandleEvents::ExitEvents);
        let wait =
            (guarded(render::wait_frame).run_if(should_run_frame_loop), give_up.run_if(is_gone))
                .chain()
                .in_set(OxrWaitFrameSystem)
                .in_set(XrHandleEvents::FrameLoop);
        app.insert_resource(gone)
            .insert_resource(Headset { status: HeadsetStatus::Idle, ..default() })
            .configure_sets(XrFirst, XrHandleEvents::Poll.run_if(|| false))
            .add_oxr_event_handler(follow_session)
            .add_message::<Request>()
            .add_systems(
                XrFirst,
                (poll, session::obey.in_set(XrHandleEvents::SessionStateUpdateEvents), wait),
            )
            .add_systems(Last, keep_pace)
            .add_systems(PreUpdate, resume.run_if(on_real_timer(Duration::from_secs(1))));
        app.world_mut().write_message(Request::Create);
    }
}

/// `bevy_mod_openxr` only logs its reason, so this retraces its steps.
fn why_unavailable() -> HeadsetStatus {
    #[cfg(windows)]
    let entry = openxr::Entry::linked();
    #[cfg(not(windows))]
    #[expect(unsafe_code, reason = "loading a library runs its code")]
    // SAFETY: this is the system's OpenXR loader, which `bevy_mod_openxr` has just tried too.
    let Ok(entry) = (unsafe { openxr::Entry::load() }) else {
        return HeadsetStatus::NoLoader;
    };
    let info = openxr::ApplicationInfo { application_name: "Handfast", ..default() };
    match entry.create_instance(&info, &default(), &[]) {
        Err(_) => HeadsetStatus::NoRuntime,
        Ok(instance) if has_headset(&instance) => HeadsetStatus::NoGraphics,
        Ok(_) => HeadsetStatus::NoHeadset,
    }
}

fn has_headset(instance: &openxr::Instance) -> bool {
    instance.system(FormFactor::HEAD_MOUNTED_DISPLAY).is_ok()
}

fn follow_session(event: OxrEventIn, mut headset: ResMut<Headset>, mut commands: Commands) {
    let Event::SessionStateChanged(change) = *event else { return };
    match change.state() {
        SessionState::READY => _ = commands.write_message(Request::Begin),
        SessionState::STOPPING => _ = commands.write_message(Request::End),
        SessionState::EXITING | SessionState::LOSS_PENDING => {
            commands.insert_resource(OxrSessionStarted(false));
            commands.write_message(XrDestroySessionMessage);
        }
        _ => {}
    }
    headset.status = match change.state() {
        SessionState::FOCUSED => HeadsetStatus::Focused,
        SessionState::VISIBLE => HeadsetStatus::Unfocused,
        SessionState::LOSS_PENDING => HeadsetStatus::Lost,
        SessionState::EXITING => HeadsetStatus::Quit,
        _ => HeadsetStatus::Idle,
    };
}

/// The headset paces the frames. Bevy would hold them to 60 a second whenever its window lacks focus.
fn keep_pace(
    headset: Res<Headset>,
    mut winit: If<ResMut<WinitSettings>>,
    mut own: Local<Option<WinitSettings>>,
) {
    if headset.status.is_running() && own.is_none() {
        let mode = UpdateMode::Continuous;
        let free = WinitSettings { focused_mode: mode, unfocused_mode: mode };
        *own = Some(std::mem::replace(&mut **winit, free));
    } else if let Some(own) = own.take_if(|_| !headset.status.is_running()) {
        **winit = own;
    }
}

fn resume(
    headset: Res<Headset>,
    state: Res<XrState>,
    instance: Res<OxrInstance>,
    mut create: MessageWriter<Request>,
) {
    let waiting = headset.status == HeadsetStatus::Lost && *state == XrState::Available;
    if waiting && has_headset(&instance) {
        create.write(Request::Create);
    }
}

fn guard_rendering(app: &mut SubApp) {
    use XrRenderSystems::{PostRender, PreRender};
    let begin = (
        guarded(render::begin_frame),
        guarded(render::insert_texture_views),
        guarded(render::locate_views),
        guarded(render::update_views_render_world),
        guarded(render::wait_image),
    );
    let begin = (begin.chain().after(PreRender))
        .before(RenderSystems::PrepareViews)
        .before(RenderSystems::PrepareAssets);
    let end = (guarded(render::release_image), guarded(render::end_frame));
    let end = end.chain().after(PostRender).before(RenderSystems::Cleanup);
    app.configure_sets(Render, (PreRender, PostRender).run_if(|| false))
        .add_systems(Render, (begin, end).run_if(should_run_frame_loop));
}

/// Runs `system` until it, or another that is guarded, has panicked.
fn guarded<M>(
    system: impl IntoSystem<(), (), M> + Copy + Send + Sync + 'static,
) -> impl Fn(&mut World) {
    move |world| {
        let RuntimeGone(gone) = world.resource::<RuntimeGone>().clone();
        let run = AssertUnwindSafe(|| {
            if let Err(error) = world.run_system_cached(system) {
                warn_once!("An OpenXR frame call was passed over: {error}");
            }
        });
        if !gone.load(Ordering::Relaxed) && catch_unwind(run).is_err() {
            gone.store(true, Ordering::Relaxed);
        }
    }
}

fn is_gone(gone: Res<RuntimeGone>, state: Res<XrState>) -> bool {
    gone.0.load(Ordering::Relaxed) && *state != XrState::Unavailable
}

/// The session's own handles stay, since nobody is left to destroy them.
fn give_up(world: &mut World) {
    warn!("{}", HeadsetStatus::Ended);
    world.run_schedule(XrPreDestroySession);
    world.insert_resource(OxrSessionStarted(false));
    world.insert_resource(XrState::Unavailable);
    world.insert_resource(Headset { status: HeadsetStatus::Ended, ..default() });
}
