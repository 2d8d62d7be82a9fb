//! A body that is played from trails alone. `--nocapture` prints the figures of `docs/wire.md`.

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Pose, Skeleton};
use handfast_interaction::BasePose;
use handfast_net::{Profile, Publication, Recipient, Session, Settings, Topology};

use crate::capture::clips;
use crate::pair::{FRAME, SENDER, VIEWER};

/// Metres from the viewer: too far for a near stream, and in sight.
const PLACE: Vec3 = Vec3::new(20.0, 0.0, 0.0);

#[derive(Default)]
struct Figures {
    /// In metres, of hands, feet and head against the truth at the time that is played.
    errors: Vec<f32>,
    sizes: Vec<usize>,
    oldest: f64,
}

impl Figures {
    /// With `by_trails`, the viewer has the budget for one player's trails, and not for their far stream.
    fn measure(
        &mut self,
        by_trails: bool,
        skeleton: &Skeleton,
        seconds: f64,
        motion: impl Fn(f64) -> Pose,
    ) {
        let mut settings = Settings::default();
        settings.topology = Topology::Relayed;
        if by_trails {
            settings.download_budget = 4_500;
        }
        let mut sessions = [SENDER, VIEWER]
            .map(|id| Session::new(id, Profile::new("", skeleton.clone()), settings.clone()));
        let pose_at = |time| {
            let mut pose = motion(time);
            pose.transform(Isometry::at(PLACE));
            BasePose(pose)
        };
        let [sender, viewer] = &mut sessions;
        for now in (0..(seconds / FRAME) as u32).map(|frame| f64::from(frame) * FRAME) {
            let pose = pose_at(now);
            let mut publication = Publication::new(&pose);
            publication.origin = Isometry::at(PLACE);
            sender.publish(now, &publication);
            for packet in sender.outgoing() {
                self.sizes.extend(
                    (packet.to == Recipient::Room && now > 4.0).then_some(packet.bytes.len()),
                );
                if packet.to != Recipient::Near && !(by_trails && packet.to == Recipient::Far) {
                    viewer.receive(now, SENDER, packet.bytes);
                }
            }
            viewer.advance(now);
            viewer.outgoing().for_each(|packet| sender.receive(now, VIEWER, packet.bytes));
            if now > 6.0 {
                let remote = viewer.remote(SENDER).unwrap();
                let (played, seen) = (remote.time().unwrap(), remote.pose().unwrap());
                let truth = pose_at(played);
                let ends =
                    [Bone::LeftHand, Bone::RightHand, Bone::LeftFoot, Bone::RightFoot, Bone::Head];
                self.errors
                    .extend(ends.map(|bone| seen[bone].position.distance(truth[bone].position)));
                self.oldest = self.oldest.max(now - played);
            }
        }
    }

    fn centimetres(&mut self, percent: usize) -> f32 {
        let rank = self.errors.len() * percent / 100;
        100.0 * *self.errors.select_nth_unstable_by(rank, f32::total_cmp).1
    }
}

#[test]
#[ignore = "needs the motion capture"]
fn salsa_is_seen_nearly_as_well_from_trails_as_from_a_far_stream() {
    let clips = clips();
    let [far, trails] = [false, true].map(|by_trails| {
        let mut figures = Figures::default();
        for clip in &clips {
            let start = 10.0 * clip.frame_time();
            let motion = |time| clip.pose_at(start + time);
            figures.measure(by_trails, clip.skeleton(), clip.duration() - start, motion);
        }
        let errors = [50, 95].map(|percent| figures.centimetres(percent));
        let size = figures.sizes.iter().sum::<usize>() / figures.sizes.len();
        let oldest = figures.oldest;
        println!("off by {errors:.1?} cm at p50 and p95, {oldest:.2} s old at most; trails of {size} bytes");
        assert!(size < 180 && (oldest > 1.0) == by_trails && oldest < 2.2);
        errors
    });
    assert!(trails[0] < far[0] + 2.0 && trails[1] < far[1] + 3.0);
}
