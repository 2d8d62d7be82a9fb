//! A take, or a calibration file.

#![no_main]

use handfast::ik::Skeleton;
use handfast::tracking::{Calibration, Take, Tracking, TrackingSettings, mend};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let skeleton = Skeleton::mannequin();
    if let Ok(take) = Take::read(file, &skeleton) {
        let at = |share: f64| take.at(share * take.duration()).trackers;
        handfast_fuzz::solve([0.0, 0.1, 0.4, 1.0].map(at));
        let mut samples = take.samples().to_vec();
        mend(&mut samples, &skeleton);
        let mut poses = samples.iter().flat_map(|it| it.trackers.iter());
        assert!(poses.all(|(_, pose)| pose.position.is_finite() && pose.rotation.is_finite()));
    }
    if let Ok(calibration) = Calibration::from_json(&String::from_utf8_lossy(file)) {
        Calibration::from_json(&calibration.to_json())
            .expect("what was read can be saved and read");
        let mut tracking = Tracking::new(&skeleton, TrackingSettings::default());
        tracking.set_calibration(Some(calibration));
        handfast_fuzz::solve([tracking.update(0.0, &handfast_fuzz::devices())]);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    handfast_fuzz::mutate_text(data, size, max_size, seed)
});
