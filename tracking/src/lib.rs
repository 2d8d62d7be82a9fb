//! Body trackers: calibration, filtering, takes, VMC and OSC.
