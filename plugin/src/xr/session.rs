//! Starts and stops the OpenXR session. `bevy_mod_openxr` panics if that fails, and only logs why.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use bevy::log::{Level, tracing, tracing_subscriber};
use bevy::prelude::*;
use bevy_mod_openxr::init::{begin_xr_session, create_xr_session, end_xr_session};
use bevy_mod_openxr::resources::OxrSessionStarted;
use bevy_mod_openxr::session::OxrSession;
use bevy_mod_xr::session::*;
use bevy_mod_xr::spaces::XrPrimaryReferenceSpace;

use super::{Headset, HeadsetStatus};

/// What to do with the session next.
#[derive(Message, Clone, Copy)]
pub(super) enum Request {
    Create,
    Begin,
    End,
}

pub(super) fn obey(world: &mut World) {
    let requests: Vec<Request> = world.resource_mut::<Messages<Request>>().drain().collect();
    for request in requests {
        let step: fn(&mut World) -> bool = match (request, *world.resource::<XrState>()) {
            (Request::Create, XrState::Available) => create,
            (Request::Begin, XrState::Ready) => |world| {
                begin_xr_session(world);
                true
            },
            (Request::End, XrState::Stopping) => |world| {
                end_xr_session(world);
                true
            },
            _ => continue,
        };
        if let Err(reason) = attempt(|| step(world)) {
            refuse(world, reason);
        }
    }
}

fn create(world: &mut World) -> bool {
    // That schedule would be run after a failure too, and its systems need the session.
    let on_creation = world.resource_mut::<Schedules>().insert(Schedule::new(XrSessionCreated));
    create_xr_session(world);
    on_creation.into_iter().for_each(|schedule| world.add_schedule(schedule));
    if world.contains_resource::<OxrSession>() {
        world.run_schedule(XrSessionCreated);
    }
    world.contains_resource::<XrPrimaryReferenceSpace>()
}

/// Runs `step`. If it fails, the error is what it logged or panicked with.
fn attempt(step: impl FnOnce() -> bool) -> Result<(), String> {
    let log = Log::default();
    let writer = log.clone();
    let listener = (tracing_subscriber::fmt().with_max_level(Level::ERROR))
        .with_writer(move || writer.clone())
        .with_ansi(false)
        .with_level(false)
        .with_target(false)
        .without_time();
    let outcome = tracing::subscriber::with_default(listener.finish(), || {
        catch_unwind(AssertUnwindSafe(step))
    });
    let logged = log.0.lock().map(|it| String::from_utf8_lossy(&it).trim().to_owned());
    match outcome {
        Ok(true) => Ok(()),
        Ok(false) => Err(logged.unwrap_or_default()),
        Err(panic) => Err(panic.downcast::<String>().map_or_else(|_| String::new(), |it| *it)),
    }
}

fn refuse(world: &mut World, reason: String) {
    let status = HeadsetStatus::Refused;
    warn!("{status}: {reason}");
    world.resource_mut::<Messages<XrSessionCreatedMessage>>().clear();
    world.run_schedule(XrPreDestroySession);
    world.insert_resource(OxrSessionStarted(false));
    world.insert_resource(XrState::Unavailable);
    world.insert_resource(Headset { status, refusal: Some(reason), ..default() });
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().map_or(Ok(bytes.len()), |mut log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
