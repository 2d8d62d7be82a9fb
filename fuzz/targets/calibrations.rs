#![no_main]

use handfast::ik::Skeleton;
use handfast::tracking::{Calibration, Tracking, TrackingSettings};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(calibration) = Calibration::from_json(text) else { return };
    Calibration::from_json(&calibration.to_json()).expect("what was read can be saved and read");

    let mut tracking = Tracking::new(&Skeleton::mannequin(), TrackingSettings::default());
    tracking.set_calibration(Some(calibration));
    handfast_fuzz::solve(&tracking.update(0.0, &handfast_fuzz::devices()));
});
