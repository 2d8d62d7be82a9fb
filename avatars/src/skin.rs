//! Measures a body's skin in the T-pose: its height, eyes, palms and collision capsules.
//!
//! Thickness is found with rays, and not from vertices, because a low-polygon limb may have none
//! between its joints and a dressed one has several layers, of which a hand meets the outermost.

use std::f32::consts::PI;

use glam::{Quat, Vec3};
use handfast_ik::{Bone, Capsule, Finger, HandShape, Side, Skeleton, SkeletonError};

/// The height of the eyes, as a share of the body's.
const EYE_LEVEL: f32 = 0.94;

/// A body's skin. It may be empty.
#[derive(Default)]
pub(crate) struct Skin {
    /// Each with the bone that moves it most.
    pub vertices: Vec<(Vec3, Option<Bone>)>,
    pub triangles: Vec<[usize; 3]>,
    /// The point between the eyes, where the file gives one.
    pub eye: Option<Vec3>,
}

/// The nodes of one hand in the T-pose, as far as it has them.
pub(crate) struct HandJoints {
    /// Where the hand itself starts, if the wrist is a bone of its own.
    pub heel: Option<Vec3>,
    /// By finger: three joints and the tip.
    pub fingers: [[Option<Vec3>; 4]; 5],
}

impl Skin {
    pub fn shift(&mut self, by: Vec3) {
        self.vertices.iter_mut().for_each(|vertex| vertex.0 += by);
        self.eye = self.eye.map(|eye| eye + by);
    }

    /// How far the skin of these bones reaches along `direction`.
    pub fn extent(&self, bones: &[Bone], direction: Vec3) -> Option<f32> {
        let owned = self.vertices.iter().filter(|v| v.1.is_some_and(|bone| bones.contains(&bone)));
        owned.map(|vertex| vertex.0.dot(direction)).reduce(f32::max)
    }

    /// `skeleton` with whatever can be measured in place of its estimates.
    pub fn measure(
        &self,
        mut skeleton: Skeleton,
        hands: &[HandJoints; 2],
    ) -> Result<Skeleton, SkeletonError> {
        let head = skeleton.rest(Bone::Head);
        let top = self.extent(&Bone::ALL, Vec3::Y).or(self.eye.map(|eye| eye.y / EYE_LEVEL));
        if let Some(top) = top.filter(|&top| top > head.y) {
            skeleton = skeleton.with_height(top)?;
        }
        for side in Side::BOTH {
            let hand = self.hand(&skeleton, side, &hands[side]);
            let (palm, end) = (hand.palm, hand.joints[Finger::Middle as usize][0]);
            let radius = (end.y - palm.y).abs();
            // The round end of a thick hand stops at the fingertips.
            let reach = hand.joints[Finger::Middle as usize][3].x.abs() - radius;
            let out = side.sign() * (1.5 * palm.x.abs()).min(reach.max(0.0));
            let capsule = Capsule { start: Vec3::ZERO, end: Vec3::new(out, end.y, palm.z), radius };
            skeleton = skeleton.with_hand(side, hand)?.with_capsule(side.hand(), capsule)?;
        }
        for bone in Bone::ALL {
            if let Some(capsule) = self.capsule(&skeleton, bone) {
                skeleton = skeleton.with_capsule(bone, capsule)?;
            }
        }
        let Capsule { start, end, radius } = skeleton.capsule(Bone::Head);
        let face = start.midpoint(end) + Vec3::Z * 0.8 * radius;
        match self.eye.map(|eye| eye - head).or(top.map(|_| face)) {
            Some(eye) => skeleton.with_eye(eye),
            None => Ok(skeleton),
        }
    }

    fn capsule(&self, skeleton: &Skeleton, bone: Bone) -> Option<Capsule> {
        use Bone::*;
        let (joint, guess) = (skeleton.rest(bone), skeleton.capsule(bone));
        match bone {
            LeftHand | RightHand => None,
            LeftToes | RightToes => {
                let foot = bone.parent()?;
                let radius = 0.5 * skeleton.capsule(foot).radius;
                let tip = self.extent(&[foot, bone], Vec3::Z)? - joint.z;
                let start = Vec3::Y * (radius - joint.y);
                Some(Capsule { start, end: start.with_z(tip - radius), radius })
            }
            Hips | Spine | Chest | UpperChest => {
                let mut trunk = vec![Hips, Spine, Chest, UpperChest, LeftShoulder, RightShoulder];
                trunk.extend([LeftUpperLeg, RightUpperLeg].iter().filter(|_| bone == Hips));
                let patch = self.patch(&trunk, joint);
                let mut middle = guess.start.midpoint(guess.end);
                // Off the midline, where there may be a gap between the legs.
                let deep =
                    [-0.5, 0.5].map(|x| patch.across(middle + guess.end.x * x * Vec3::X, Vec3::Z));
                let (shift, depth) =
                    deep.into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1))?;
                middle += shift;
                let shoulder = (skeleton.rest(LeftUpperArm) - joint).x.abs().max(depth);
                let width = patch.across(middle, Vec3::X).map_or(depth, |(_, width)| width);
                let width = if bone == UpperChest { width.min(shoulder) } else { width };
                let radius = depth.min(0.5 * (depth + width));
                let half = Vec3::X * (width - radius).max(0.0);
                Some(Capsule { start: middle - half, end: middle + half, radius })
            }
            Head => {
                let tall = self.extent(&[Head], Vec3::Y)? - joint.y;
                let (centre, radius) = self.patch(&[Head], joint).around(Vec3::Y * tall)?;
                let inset = radius.min(0.5 * tall);
                Some(Capsule {
                    start: centre.with_y(inset),
                    end: centre.with_y(tall - inset),
                    radius,
                })
            }
            _ => {
                let (centre, radius) = self.patch(&[bone], joint).around(guess.end)?;
                let over_floor = |point: Vec3| point.with_y(point.y.max(radius - joint.y));
                let [start, end] = [centre, guess.end + centre].map(over_floor);
                Some(Capsule { start, end, radius })
            }
        }
    }

    fn hand(&self, skeleton: &Skeleton, side: Side, nodes: &HandJoints) -> HandShape {
        let HandJoints { heel, fingers } = nodes;
        let (wrist, out) = (skeleton.rest(side.hand()), Vec3::X * side.sign());
        let whole = |joints: &&[Option<Vec3>; 4]| joints[..3].iter().all(Option::is_some);
        let knuckles: Vec<Vec3> =
            fingers[1..].iter().filter(whole).filter_map(|f| Some(f[0]? - wrist)).collect();
        let knuckle = knuckles.iter().sum::<Vec3>() / knuckles.len() as f32;
        let length = (self.extent(&[side.hand()], out).map(|tip| tip - wrist.dot(out)))
            .or(knuckle.is_finite().then(|| knuckle.length() / 0.52))
            .filter(|&length| length > 0.05 * skeleton.arm_length(side));
        let Some(length) = length else { return *skeleton.hand(side) };

        let mut hand = HandShape::typical(side, length);
        for (joints, nodes) in hand.joints.iter_mut().zip(fingers) {
            let typical = *joints;
            for joint in 0..4 {
                let stride = |from: &[Vec3; 4], to: usize| from[to] - from[to - 1];
                joints[joint] = match (nodes[joint], joint) {
                    (Some(node), _) => node - wrist,
                    (None, 0) => typical[0],
                    (None, 1) => joints[0] + stride(&typical, 1),
                    (None, _) => joints[joint - 1] + 0.8 * stride(joints, joint - 1),
                };
            }
        }

        let patch = self.patch(&[side.hand()], wrist);
        if knuckle.is_finite() {
            hand.palm = 0.65 * knuckle.with_z(knuckle.z / 0.65) + Vec3::Y * hand.palm.y;
        } else if let Some((centre, _)) = patch.around(out * 1.6 * length) {
            hand.palm.z = centre.z;
            hand.palm.x += heel.map_or(0.0, |heel| 0.8 * (heel - wrist).x);
        }
        let spots = [Vec3::ZERO, out, Vec3::Z, -Vec3::Z, out - Vec3::Z];
        let depths =
            spots.map(|spot| patch.reach(hand.palm.with_y(0.0) + spot * 0.05 * length, -Vec3::Y));
        hand.palm.y = median(depths.into_iter().flatten()).map_or(hand.palm.y, |depth| -depth);
        let halves =
            hand.joints[1..].iter().filter_map(|f| patch.across(f[1].midpoint(f[2]), Vec3::Y));
        // Without finger bones, the mesh may be a mitten.
        let measured = median(halves.map(|(_, half)| half)).filter(|_| knuckle.is_finite());
        hand.finger_radius = measured.unwrap_or(hand.finger_radius);
        hand
    }

    /// The triangles that touch these bones, measured from `origin`.
    fn patch(&self, bones: &[Bone], origin: Vec3) -> Patch {
        let owned = |&corner: &usize| self.vertices[corner].1.is_some_and(|b| bones.contains(&b));
        let triangles = self.triangles.iter().filter(|corners| corners.iter().any(owned));
        Patch(triangles.map(|corners| corners.map(|i| self.vertices[i].0 - origin)).collect())
    }
}

struct Patch(Vec<[Vec3; 3]>);

impl Patch {
    /// Where the line through `point` first and last meets the skin, along the unit `direction`.
    fn span(&self, point: Vec3, direction: Vec3) -> Option<(f32, f32)> {
        let hits = self.0.iter().filter_map(|&[a, b, c]| {
            // Möller and Trumbore's test, a little generous so that no ray slips through an edge.
            let (ab, ac, from) = (b - a, c - a, point - a);
            let (p, q) = (direction.cross(ac), from.cross(ab));
            let [u, v, t] = [from.dot(p), direction.dot(q), ac.dot(q)].map(|x| x / ab.dot(p));
            (u >= -1e-4 && v >= -1e-4 && u + v <= 1.0001 && t.is_finite()).then_some((t, t))
        });
        hits.reduce(|all, hit| (all.0.min(hit.0), all.1.max(hit.1)))
    }

    fn reach(&self, point: Vec3, direction: Vec3) -> Option<f32> {
        Some(self.span(point, direction)?.1)
    }

    /// From `point` to the middle of the body along `direction`, and half its thickness there.
    fn across(&self, point: Vec3, direction: Vec3) -> Option<(Vec3, f32)> {
        let (near, far) = self.span(point, direction).filter(|(near, far)| far > near)?;
        Some((direction * 0.5 * (near + far), 0.5 * (far - near)))
    }

    /// How far off centre the skin around `axis` is, and its radius.
    fn around(&self, axis: Vec3) -> Option<(Vec3, f32)> {
        let unit = axis.try_normalize()?;
        let sections = |centre: Vec3| -> Vec<(Vec3, f32)> {
            let spokes = (0..4).map(|i| Quat::from_axis_angle(unit, PI / 4.0 * i as f32));
            let spokes = spokes.map(|turn| turn * unit.any_orthonormal_vector());
            (spokes
                .flat_map(|spoke| [0.3, 0.5, 0.7].map(|at| self.across(centre + axis * at, spoke))))
            .flatten()
            .collect()
        };
        // Averaged over all directions, an offset measures half its true length.
        let first = sections(Vec3::ZERO);
        let centre = 2.0 * first.iter().map(|s| s.0).sum::<Vec3>() / first.len().max(1) as f32;
        Some((centre, median(sections(centre).into_iter().map(|section| section.1))?))
    }
}

fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}
