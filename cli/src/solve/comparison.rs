//! The solved body against the captured one.

use handfast::avatars::Clip;
use handfast::ik::{Bone, Pose, Side, Skeleton};
use handfast::sim::FRAME_RATE;

use crate::report::{FRAME_STRIDE, LONGEST_REPORT, Panel, Report, Track};

pub struct Comparison<'a> {
    skeleton: &'a Skeleton,
    /// The capture, and its time at the take's 0.
    truth: Option<(Clip, f64)>,
    /// In centimetres, over `frames`.
    total_error: f64,
    frames: usize,
    /// When the report starts, and what it shows.
    drawn: Option<(Option<f64>, Panel)>,
}

impl<'a> Comparison<'a> {
    pub fn new(skeleton: &'a Skeleton, truth: Option<(Clip, f64)>, draw: bool) -> Self {
        let tracks =
            [Track::new(0, false)].into_iter().chain(truth.is_some().then(|| Track::new(1, true)));
        let panel = Panel {
            title: "Solved from the trackers".into(),
            tracks: tracks.collect(),
            ..Panel::default()
        };
        Self { skeleton, truth, total_error: 0.0, frames: 0, drawn: draw.then_some((None, panel)) }
    }

    pub fn add(&mut self, time: f64, pose: &Pose) {
        let captured = self.truth.as_ref().map(|(clip, start)| clip.pose_at(start + time));
        let error = captured.as_ref().map(|captured| joint_error(pose, captured));
        self.total_error += f64::from(error.unwrap_or_default());
        self.frames += 1;

        let Some((start, panel)) = &mut self.drawn else { return };
        let shown = (time - *start.get_or_insert(time)).min(LONGEST_REPORT);
        while (panel.values.len() * FRAME_STRIDE) as f64 <= shown * FRAME_RATE + 0.5 {
            panel.values.push(error);
            panel
                .tracks
                .iter_mut()
                .zip([Some(pose), captured.as_ref()])
                .for_each(|(track, pose)| track.push(pose));
        }
    }

    /// The end of the summary line.
    pub fn verdict(&self) -> String {
        let mean = self.truth.as_ref().map(|_| self.total_error / self.frames as f64);
        mean.map(|mean| format!("; joints are {mean:.2} cm from the capture on average"))
            .unwrap_or_default()
    }

    pub fn into_report(self, title: String) -> Report {
        let caption = match &self.truth {
            Some(_) => format!("The faint body is the captured one{}.", self.verdict()),
            None => "Give --clip to draw the capture over it.".into(),
        };
        let captured = self.truth.map(|(clip, _)| ("captured".into(), clip.skeleton().clone()));
        Report {
            title,
            caption,
            measure: "joint error",
            bodies: [("solved".into(), self.skeleton.clone())]
                .into_iter()
                .chain(captured)
                .collect(),
            panels: self.drawn.into_iter().map(|(_, panel)| panel).collect(),
            ..Report::default()
        }
    }
}

/// The mean distance over the head and the twelve joints of the limbs, in centimetres.
fn joint_error(solved: &Pose, captured: &Pose) -> f32 {
    let limbs = Side::BOTH.map(|side| {
        [
            side.upper_arm(),
            side.lower_arm(),
            side.hand(),
            side.upper_leg(),
            side.lower_leg(),
            side.foot(),
        ]
    });
    let joints = limbs.into_iter().flatten().chain([Bone::Head]);
    100.0 / 13.0
        * joints.map(|bone| solved[bone].position.distance(captured[bone].position)).sum::<f32>()
}
