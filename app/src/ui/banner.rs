//! Shows the [`Notices`].

use bevy::prelude::*;

use super::{Banner, Sheet, Tone};
use crate::base::notices::Topic;
use crate::base::{InputSource, Notices};

/// Notices age by virtual time, which a stall does not use up.
pub fn write_banner(
    mut banner: Single<&mut Sheet, With<Banner>>,
    mut notices: ResMut<Notices>,
    source: Res<InputSource>,
    time: Res<Time>,
) {
    for (topic, text) in std::mem::take(&mut notices.standing) {
        banner.text(text, if topic == Topic::Recording { Tone::Warning } else { Tone::Accent });
    }
    let yes =
        if *source == InputSource::Headset { "Press A or X for yes." } else { "Press Y for yes." };
    notices.passing.retain_mut(|notice| {
        match notice.question {
            Some(_) => banner.text(format!("{} {yes}", notice.text), notice.tone),
            None => banner.text(&notice.text, notice.tone),
        }
        notice.seconds_left -= time.delta_secs();
        notice.seconds_left > 0.0
    });
}
