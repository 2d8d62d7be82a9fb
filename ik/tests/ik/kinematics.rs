//! Forward kinematics against the `k` crate, which shares no code with ours.

use handfast_ik::glam::{EulerRot, Quat, Vec3};
use handfast_ik::{Bone, Isometry, Pose, Skeleton};
use k::{Chain, JointType, Node, NodeBuilder, Translation3, Vector3};

/// The skeleton as a tree of hinges about X, Y and Z; for each bone, those three.
fn hinges(skeleton: &Skeleton) -> Vec<[Node<f64>; 3]> {
    let mut bones: Vec<[Node<f64>; 3]> = Vec::new();
    for bone in Bone::ALL {
        let hinge = |axis, offset: Vec3| {
            NodeBuilder::new()
                .translation(Translation3::from(offset.as_dvec3().to_array()))
                .joint_type(JointType::Rotational { axis })
                .into_node()
        };
        let x = hinge(Vector3::x_axis(), skeleton.offset(bone));
        let y = hinge(Vector3::y_axis(), Vec3::ZERO);
        let z = hinge(Vector3::z_axis(), Vec3::ZERO);
        if let Some(parent) = bone.parent() {
            x.set_parent(&bones[parent as usize][2]);
        }
        y.set_parent(&x);
        z.set_parent(&y);
        bones.push([x, y, z]);
    }
    bones
}

fn random_angles(rng: &mut fastrand::Rng) -> [[f32; 3]; Bone::COUNT] {
    Bone::ALL.map(|_| [(); 3].map(|()| 6.0 * rng.f32() - 3.0))
}

fn posed(skeleton: &Skeleton, angles: &[[f32; 3]; Bone::COUNT]) -> Pose {
    let local = angles.map(|[x, y, z]| Quat::from_euler(EulerRot::XYZ, x, y, z));
    Pose::from_local(skeleton, skeleton.rest(Bone::Hips), &local)
}

fn assert_near(a: Isometry, b: Isometry, bone: Bone) {
    assert!(a.position.distance(b.position) < 1e-5, "{bone}: {a:?} against {b:?}");
    assert!((a.rotation.conjugate() * b.rotation).xyz().length() < 1e-5, "{bone} is turned");
}

#[test]
fn forward_kinematics_agree_with_k() {
    let skeleton = Skeleton::mannequin();
    let hinges = hinges(&skeleton);
    let tree = Chain::from_root(hinges[0][0].clone());
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let angles = random_angles(&mut rng);
        for (hinge, angle) in hinges.iter().flatten().zip(angles.as_flattened()) {
            hinge.set_joint_position(f64::from(*angle)).unwrap();
        }
        tree.update_transforms();
        let pose = posed(&skeleton, &angles);
        for bone in Bone::ALL {
            let theirs = hinges[bone as usize][2].world_transform().unwrap();
            let (p, q) = (theirs.translation, theirs.rotation);
            let theirs = [p.x, p.y, p.z, q.i, q.j, q.k, q.w].map(|number| number as f32);
            assert_near(pose[bone], theirs.into(), bone);
        }
    }
}

#[test]
fn local_rotations_and_placed_joints_give_the_pose_back() {
    let skeleton = Skeleton::mannequin();
    let pose = posed(&skeleton, &random_angles(&mut fastrand::Rng::with_seed(2)));
    let local = Bone::ALL.map(|bone| pose.local(bone));
    let mut again = Pose::from_local(&skeleton, pose[Bone::Hips].position, &local);
    for bone in &Bone::ALL[1..] {
        again[*bone].position = Vec3::ZERO;
    }
    again.place_joints(&skeleton);
    for bone in Bone::ALL {
        assert_near(pose[bone], again[bone], bone);
    }
}

#[test]
fn blended_poses_keep_their_bone_lengths_and_end_on_their_inputs() {
    let skeleton = Skeleton::mannequin();
    let mut rng = fastrand::Rng::with_seed(3);
    let [from, to] = [(); 2].map(|()| posed(&skeleton, &random_angles(&mut rng)));
    let [start, middle, end] = [0.0, 0.5, 1.0].map(|amount| from.lerp(&to, amount, &skeleton));
    for bone in Bone::ALL {
        assert_near(start[bone], from[bone], bone);
        assert_near(end[bone], to[bone], bone);
        if let Some(child) = bone.child() {
            let length = middle[bone].position.distance(middle[child].position);
            assert!((length - skeleton.length(bone)).abs() < 1e-5, "{bone}");
        }
    }
}
