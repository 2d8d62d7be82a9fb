//! VMC and OSC datagrams, each ended by two bytes of 255. They come at a tracker's rate, with
//! a pause after every eighth.

#![no_main]

use handfast::ik::Skeleton;
use handfast::ik::glam::Quat;
use handfast::tracking::{OscCounts, OscReceiver, Tracking, TrackingSettings};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let skeleton = Skeleton::mannequin();
    let mut receiver = OscReceiver::default();
    if input.len() % 2 == 1 {
        receiver.set_model(|_| Some([Quat::from_rotation_z(1.0); 2]));
    }
    let mut tracking = Tracking::new(&skeleton, TrackingSettings::default());
    let (mut rest, mut now, mut frames) = (input, 0.0, Vec::new());
    while !rest.is_empty() && frames.len() < 24 {
        let end = rest.windows(2).position(|pair| pair == [255; 2]).unwrap_or(rest.len());
        receiver.receive(now, &rest[..end], &mut OscCounts::default());
        rest = rest.get(end + 2..).unwrap_or_default();
        frames.push(tracking.update(now, &Vec::from_iter(receiver.devices(now))));
        assert!(receiver.pose(now, &skeleton).is_none_or(|pose| pose.is_finite()));
        let fingers = receiver.fingers(now, &skeleton).into_iter().flatten();
        assert!(fingers.flat_map(|hand| hand.curl).all(f32::is_finite));
        now += if frames.len() % 8 == 0 { 0.4 } else { 0.05 };
    }
    handfast_fuzz::solve(frames);
});
