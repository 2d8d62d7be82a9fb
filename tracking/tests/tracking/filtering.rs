use super::*;

/// Where the filter puts a tracker of this `role` that follows `path`, at `rate` frames a second.
fn filtered(role: Role, rate: u32, mut path: impl FnMut(f32) -> Vec3) -> Vec<Vec3> {
    let mut settings = TrackingSettings::default();
    settings.automatic = false;
    let mut tracking = Tracking::new(&Skeleton::mannequin(), settings);
    let frame = |frame| {
        let now = f64::from(frame) / f64::from(rate);
        let device = Device::new(role.name(), Isometry::at(path(now as f32) + Vec3::Y));
        tracking.update(now, [&device])[role].unwrap().position
    };
    (0..=2 * rate).map(frame).collect()
}

#[test]
fn a_tracker_at_rest_shakes_much_less() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut raw = Vec::new();
    let smooth = filtered(Role::Hips, 90, |_| {
        raw.push(Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 0.002);
        raw[raw.len() - 1]
    });
    let shake = |path: &[Vec3]| path.windows(2).map(|pair| pair[0].distance(pair[1])).sum::<f32>();
    assert!(shake(&smooth) < 0.25 * shake(&raw), "{} of {}", shake(&smooth), shake(&raw));
}

#[test]
fn a_moving_tracker_trails_by_millimetres_at_any_speed_and_rate() {
    for (role, most) in [(Role::LeftFoot, 0.003), (Role::LeftHand, 0.0005)] {
        for rate in [30, 90, 144] {
            for speed in [0.05, 0.5, 5.0] {
                let path = filtered(role, rate, |time| Vec3::X * speed * time);
                let trail = 2.0 * speed - path[path.len() - 1].x;
                assert!(trail.abs() <= most, "{role} at {rate} Hz and {speed} m/s: {trail} m");
            }
        }
    }
}
