#![no_main]

use handfast::ik::Skeleton;
use handfast::tracking::{OscCounts, OscReceiver, Tracking, TrackingSettings};

libfuzzer_sys::fuzz_target!(|datagram: &[u8]| {
    let skeleton = Skeleton::mannequin();
    let mut receiver = OscReceiver::default();
    let mut tracking = Tracking::new(&skeleton, TrackingSettings::default());
    for now in [0.0, 0.02] {
        receiver.receive(now, datagram, &mut OscCounts::default());
        let devices: Vec<_> = receiver.devices(now).collect();
        handfast_fuzz::solve(&tracking.update(now, &devices));
        assert!(receiver.pose(now, &skeleton).is_none_or(|pose| pose.is_finite()));
    }
});
