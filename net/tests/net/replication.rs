//! How closely, how late and at what cost a viewer sees a motion.

use glam::Vec3;
use handfast_ik::{Bone, Pose, Skeleton};

use crate::pair::{FRAME, Pair, Path, sway, wrist_error};

const ARMS: [Bone; 4] = [Bone::LeftLowerArm, Bone::LeftHand, Bone::RightLowerArm, Bone::RightHand];

type Arms = [Vec3; 4];

/// Figures pooled over any number of motions.
#[derive(Default)]
pub struct Replication {
    /// By frame, the error of the worst elbow or wrist, given the delay that fits its second best.
    errors: Vec<f32>,
    /// The worst motion's median delay beyond the path's latency, in seconds.
    pub lag: f64,
    /// The worst wrist of ten poses a second, in metres.
    pub quantization: f32,
    /// The dearest motion's payload bytes a second, with the greeting and all else.
    pub bytes_per_second: f64,
    /// Frames in which an arm's velocity jumps by 4 cm a frame, and far more than the sender's.
    pub jolts: usize,
}

impl Replication {
    pub fn measure(&mut self, mut pair: Pair, seconds: f64, motion: impl Fn(f64) -> Pose) {
        let arms = |pose: &Pose| ARMS.map(|bone| pose[bone].position);
        let (mut own, mut seen) = (vec![arms(&motion(0.0))], Vec::new());
        while pair.next() < seconds {
            let pose = motion(pair.next());
            own.push(arms(&pose));
            pair.show(pose);
            seen.extend(pair.seen().map(|pose| (pair.now, arms(pose))));
        }
        let bytes = pair.sender.traffic().bytes_sent as f64;
        self.bytes_per_second = self.bytes_per_second.max(bytes / seconds);
        self.compare(&own, &seen, pair.path.latency);

        // A pose that is kept up is shown just as it was decoded.
        let (settings, skeleton) =
            (pair.sender.settings().clone(), &pair.sender.profile().skeleton);
        let mut pair = Pair::with(settings, skeleton, Path::default(), 0);
        (0..45).for_each(|_| pair.show(motion(0.0)));
        for pose in (0..(seconds * 10.0) as u32).map(|tenth| motion(f64::from(tenth) / 10.0)) {
            (0..25).for_each(|_| pair.show(pose.clone()));
            self.quantization = self.quantization.max(wrist_error(pair.seen().unwrap(), &pose));
        }
    }

    fn compare(&mut self, own: &[Arms], seen: &[(f64, Arms)], latency: f64) {
        let mut lags = Vec::new();
        for second in seen.chunks(90) {
            let errors = |lag: f64| {
                second.iter().map(move |(now, arms)| apart(arms, &at(own, now - latency - lag)))
            };
            let fits = (0..250).map(|step| f64::from(step) * 0.002);
            let fits = fits.map(|lag| (lag, errors(lag).sum::<f32>()));
            let (lag, _) = fits.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            self.errors.extend(errors(lag));
            lags.push(lag);
            let first = ((second[0].0 - latency - lag) / FRAME) as usize;
            let jolt = |[a, b, c]: [&Arms; 3]| {
                (0..4)
                    .map(|joint| (a[joint] - 2.0 * b[joint] + c[joint]).length())
                    .fold(0.0, f32::max)
            };
            for (index, three) in (first..).zip(second.windows(3)) {
                let nearby = own[index.saturating_sub(9)..own.len().min(index + 12)].windows(3);
                let natural =
                    nearby.map(|own| jolt([&own[0], &own[1], &own[2]])).fold(0.0, f32::max);
                let jolt = jolt([&three[0].1, &three[1].1, &three[2].1]);
                self.jolts += usize::from(jolt > (3.3 * natural).max(0.04));
            }
        }
        lags.sort_by(f64::total_cmp);
        self.lag = self.lag.max(lags[lags.len() / 2]);
    }

    /// The error that 99 frames in 100 keep within, in metres.
    pub fn error(&mut self) -> f32 {
        let rank = self.errors.len() * 99 / 100;
        *self.errors.select_nth_unstable_by(rank, f32::total_cmp).1
    }

    pub fn summary(&mut self) -> String {
        format!(
            "{:.0} B/s, quantization {:.2} mm, error p99 {:.1} mm, lag +{:.0} ms, {} jolts",
            { self.bytes_per_second },
            self.quantization * 1e3,
            self.error() * 1e3,
            self.lag * 1e3,
            self.jolts,
        )
    }

    /// Fails unless the figures are those promised for such a path.
    pub fn check(&mut self, path: Path) {
        let (error, lag) = match path {
            Path { jitter: 0.1.., .. } => (0.06, 0.45),
            Path { loss: 0.01.., .. } => (0.06, 0.16),
            _ => (0.02, 0.08),
        };
        let summary = self.summary();
        assert!(self.error() <= error && self.lag <= lag && self.jolts == 0, "{summary}");
        assert!(self.bytes_per_second <= 1800.0 && self.quantization < 0.002, "{summary}");
    }
}

fn at(frames: &[Arms], seconds: f64) -> Arms {
    let place = (seconds / FRAME).max(0.0);
    let [from, to] = [0, 1].map(|next| frames[(place as usize + next).min(frames.len() - 1)]);
    std::array::from_fn(|joint| from[joint].lerp(to[joint], place.fract() as f32))
}

fn apart(a: &Arms, b: &Arms) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
}

#[test]
fn a_moving_body_is_seen_closely_and_soon() {
    let skeleton = Skeleton::mannequin();
    for path in [Path::default(), Path::CLEAN, Path::ROUGH, Path::JITTERY] {
        let pair = Pair::new(&skeleton, path, 1);
        let mut figures = Replication::default();
        figures.measure(pair, 20.0, |time| sway(&skeleton, time));
        figures.check(path);
    }
}
