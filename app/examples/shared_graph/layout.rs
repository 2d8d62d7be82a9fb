//! Fruchterman and Reingold's layout, in space. It uses only arithmetic that every machine rounds
//! alike, so each player works out the same places and none are sent.

use bevy::math::Vec3;

use crate::graph::Graph;

/// A large graph gets fewer rounds, so that this many pairs are looked at in all.
const EFFORT: usize = 200_000_000;

/// A place for each node, within a distance of 1 from the origin.
pub fn spread(graph: &Graph) -> Vec<Vec3> {
    let count = graph.names.len();
    let scatter = |node: usize| Vec3::new(0.819_17, 0.671_04, 0.549_7) * (node + 1) as f32;
    let mut places: Vec<Vec3> =
        (0..count).map(|node| (scatter(node).fract() - 0.5) * 4.0).collect();
    let rounds = (EFFORT / count.pow(2)).min(300);
    for round in 0..rounds {
        let away = |from: Vec3, to: Vec3| (to - from) / to.distance_squared(from).max(1e-4);
        // The pull to the middle keeps parts that no link joins from drifting off.
        let mut forces: Vec<Vec3> = places
            .iter()
            .map(|&place| places.iter().map(|&other| away(other, place)).sum::<Vec3>() - place)
            .collect();
        for &[from, to] in &graph.links {
            let pull = (places[to] - places[from]) * places[to].distance(places[from]);
            forces[from] += pull;
            forces[to] -= pull;
        }
        let heat = 0.5 * (1.0 - round as f32 / rounds as f32);
        places
            .iter_mut()
            .zip(forces)
            .for_each(|(place, force)| *place += force.clamp_length_max(heat));
    }
    let extent = places.iter().map(|place| place.length()).fold(1.0, f32::max);
    places.into_iter().map(|place| place / extent).collect()
}
