//! How well things are drawn, which steps down when frames run late.

use std::time::{Duration, Instant};

use bevy::prelude::*;

use crate::base::settings::{self, Quality};
use crate::base::{InputSource, Notices, Options, Settings, Shaders, Stage};

/// Frames are timed over this long.
const WINDOW: Duration = Duration::from_secs(2);
/// A frame is late beyond this: in a window, and in a headset, of which the slowest run at 72 Hz.
const LATE_IN_WINDOW: Duration = Duration::from_millis(36);
const LATE_IN_HEADSET: Duration = Duration::from_millis(16);

pub fn plugin(app: &mut App) {
    let choose = restore.run_if(settings::changed(|it| (it.quality, it.lower_quality)));
    app.insert_resource(QualityInUse(Quality::High))
        .init_resource::<FrameRate>()
        .add_systems(Update, (choose, lower_if_late, apply).chain().in_set(Stage::Draw));
}

impl Quality {
    pub fn mirror_pixels_per_metre(self) -> f32 {
        [120.0, 260.0, 400.0][self as usize]
    }

    fn lower(self) -> Option<Self> {
        [None, Some(Self::Low), Some(Self::Medium)][self as usize]
    }
}

/// The user's quality, or a lower one.
#[derive(Resource, Deref)]
pub struct QualityInUse(pub Quality);

/// On the light that casts shadows.
#[derive(Component)]
pub struct Sun;

/// By the wall clock, which a screenshot's stepped time is not.
#[derive(Resource, Default)]
pub struct FrameRate {
    pub per_second: Option<f32>,
    last_frame: Option<Instant>,
    frames: Vec<Duration>,
}

impl FrameRate {
    /// Counts a frame. Now and then it gives the median of the last ones, which one stall leaves alone.
    fn count(&mut self, frame: Duration) -> Option<Duration> {
        self.frames.push(frame);
        let total: Duration = self.frames.iter().sum();
        if total < WINDOW || self.frames.len() < 5 {
            return None;
        }
        let mut frames = std::mem::take(&mut self.frames);
        self.per_second = Some(frames.len() as f32 / total.as_secs_f32());
        frames.sort();
        Some(frames[frames.len() / 2])
    }
}

fn restore(settings: Res<Settings>, mut quality: ResMut<QualityInUse>) {
    quality.0 = settings.quality;
}

fn lower_if_late(
    (settings, options, source, shaders): (
        Res<Settings>,
        Res<Options>,
        Res<InputSource>,
        Res<Shaders>,
    ),
    mut rate: ResMut<FrameRate>,
    mut quality: ResMut<QualityInUse>,
    mut notices: ResMut<Notices>,
) {
    let now = Instant::now();
    let frame = rate.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
    let late = if *source == InputSource::Headset { LATE_IN_HEADSET } else { LATE_IN_WINDOW };
    let may_lower = settings.lower_quality && options.screenshot.is_none() && shaders.are_ready();
    if rate.count(frame).is_some_and(|usual| usual > late)
        && let Some(lower) = quality.lower().filter(|_| may_lower)
    {
        quality.0 = lower;
        notices.say(format!("Frames run late, so the quality is now {lower:?}"));
    }
}

fn apply(
    quality: Res<QualityInUse>,
    cameras: Query<&mut Msaa, With<Camera3d>>,
    suns: Query<&mut DirectionalLight, With<Sun>>,
) {
    for mut msaa in cameras {
        msaa.set_if_neq(if quality.0 == Quality::High { Msaa::Sample4 } else { Msaa::Off });
    }
    for sun in suns {
        sun.map_unchanged(|sun| &mut sun.shadow_maps_enabled).set_if_neq(quality.0 != Quality::Low);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stall_is_not_slowness() {
        let usual = |frames: &[u64]| {
            let mut rate = FrameRate::default();
            frames.iter().cycle().find_map(|&frame| rate.count(Duration::from_millis(frame)))
        };
        assert!(usual(&[3000, 11, 11, 11, 11]) < Some(LATE_IN_HEADSET));
        assert!(usual(&[11, 22, 22]) > Some(LATE_IN_HEADSET));
    }
}
