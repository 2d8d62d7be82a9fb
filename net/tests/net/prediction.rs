//! Poses are predicted from earlier ones where that is safe, and only there.

use handfast_ik::Skeleton;
use handfast_net::{Settings, Topology, pose_part};

use crate::pair::{Pair, Path, sway};

/// The mean bytes of the poses that are sent in so many seconds.
fn pose_size(pair: &mut Pair, seconds: f64) -> f64 {
    let (end, mut sizes) = (pair.now + seconds, Vec::new());
    while pair.now < end {
        pair.show(sway(&Skeleton::mannequin(), pair.next()));
        sizes.extend(pair.sent.iter().filter_map(|packet| pose_part(packet)).map(<[u8]>::len));
    }
    sizes.iter().sum::<usize>() as f64 / sizes.len() as f64
}

/// The sizes on a path that is clean, then lossy, then clean for a while, and then for long.
fn sizes(topology: Topology) -> [f64; 4] {
    let mut settings = Settings::default();
    settings.topology = topology;
    let mut pair = Pair::with(settings, &Skeleton::mannequin(), Path::CLEAN, 0);
    [(0.0, 5.0), (0.1, 5.0), (0.0, 40.0), (0.0, 20.0)].map(|(loss, settling)| {
        pair.path.loss = loss;
        pose_size(&mut pair, settling);
        pose_size(&mut pair, 5.0)
    })
}

#[test]
fn relayed_poses_shrink_while_none_are_lost() {
    let (mesh, relayed) = (sizes(Topology::Mesh), sizes(Topology::Relayed));
    let shrunk = [0, 1, 2, 3].map(|stage| relayed[stage] < 0.8 * mesh[stage]);
    assert_eq!(shrunk, [true, false, false, true], "{relayed:?} against {mesh:?}");
}
