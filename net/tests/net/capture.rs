//! Real motion capture. `--nocapture` prints the figures of `docs/wire.md`.

use handfast_avatars::{Clip, Options};
use handfast_net::{Settings, Topology};

use crate::pair::{Pair, Path};
use crate::replication::Replication;

pub fn clips() -> Vec<Clip> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/data/duets");
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "bvh"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| Clip::open(path, &Options::default()).unwrap()).collect()
}

fn measure(figures: &mut Replication, clip: &Clip, topology: Topology, path: Path, seed: u64) {
    let mut settings = Settings::default();
    settings.topology = topology;
    // The first frames blend out of an added T-pose.
    let start = 10.0 * clip.frame_time();
    let pair = Pair::with(settings, clip.skeleton(), path, seed);
    figures.measure(pair, clip.duration() - start, |time| clip.pose_at(start + time));
}

#[test]
#[ignore = "needs the motion capture"]
fn salsa_is_seen_closely_and_soon() {
    let clips = clips();
    for (topology, path, rounds) in [
        (Topology::Mesh, Path::CLEAN, 1),
        (Topology::Mesh, Path::ROUGH, 5),
        (Topology::Mesh, Path::JITTERY, 5),
        (Topology::Relayed, Path::CLEAN, 1),
        (Topology::Relayed, Path::ROUGH, 1),
    ] {
        let mut figures = Replication::default();
        for (seed, clip) in (0..).zip(clips.iter().cycle().take(rounds * clips.len())) {
            measure(&mut figures, clip, topology, path, seed);
        }
        println!("{topology:?}, {path:?}: {}", figures.summary());
        figures.check(path);
    }
}
