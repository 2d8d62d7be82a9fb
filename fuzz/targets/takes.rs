#![no_main]

use handfast::ik::Skeleton;
use handfast::tracking::Take;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(take) = Take::read(file, &Skeleton::mannequin()) {
        for share in [0.0, 0.4, 1.0] {
            handfast_fuzz::solve(&take.at(share * take.duration()).trackers);
        }
    }
});
