//! Finds the spheres that contain a point, however many there are elsewhere.

use std::iter::successors;

use glam::{BVec3, IVec3, Vec3};

/// The edge of the smallest cells, in metres. Each level's are twice those of the one before.
const FINEST: f32 = 0.25;
const LEVELS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Cell {
    level: usize,
    at: IVec3,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    centre: Vec3,
    radius: f32,
    cell: Cell,
    /// The next node in the same bucket.
    next: Option<u32>,
}

/// A hierarchy of hashed grids over spheres that the caller numbers densely.
///
/// A sphere is filed under its centre, at the level whose cells are as wide as it is, so a query
/// looks at eight cells of each level in use. Buckets are linked through the nodes, so that
/// moving a sphere allocates nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    nodes: Vec<Option<Node>>,
    buckets: Vec<Option<u32>>,
    population: [u32; LEVELS],
}

impl Index {
    /// Adds sphere number `slot`, or moves it.
    pub fn set(&mut self, slot: u32, centre: Vec3, radius: f32) {
        self.reserve(slot as usize + 1);
        let level = (0..LEVELS).find(|&level| edge(level) >= 2.0 * radius).unwrap_or(LEVELS - 1);
        let cell = Cell { level, at: (centre / edge(level)).floor().as_ivec3() };
        match &mut self.nodes[slot as usize] {
            Some(node) if node.cell == cell => (node.centre, node.radius) = (centre, radius),
            _ => {
                self.remove(slot);
                self.population[level] += 1;
                self.link(slot, Node { centre, radius, cell, next: None });
            }
        }
    }

    pub fn remove(&mut self, slot: u32) {
        let Some(node) = self.nodes.get_mut(slot as usize).and_then(Option::take) else { return };
        self.population[node.cell.level] -= 1;
        let bucket = self.bucket(node.cell);
        let before = self.chain(bucket).find(|(_, other)| other.next == Some(slot));
        match before.map(|(at, _)| at).and_then(|at| self.nodes[at as usize].as_mut()) {
            Some(before) => before.next = node.next,
            None => self.buckets[bucket] = node.next,
        }
    }

    /// The spheres that contain `point`, in no meaningful order.
    pub fn containing(&self, point: Vec3) -> impl Iterator<Item = u32> + '_ {
        let cells =
            (0..LEVELS).filter(|&level| self.population[level] > 0).flat_map(move |level| {
                let low = (point / edge(level) - 0.5).floor().as_ivec3();
                (0..8).map(move |bits| {
                    let corner = BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
                    Cell { level, at: low.wrapping_add(corner.into()) }
                })
            });
        cells.flat_map(move |cell| {
            self.chain(self.bucket(cell)).filter_map(move |(slot, node)| {
                let inside = node.centre.distance_squared(point) <= node.radius * node.radius;
                (inside && node.cell == cell).then_some(slot)
            })
        })
    }

    fn chain(&self, bucket: usize) -> impl Iterator<Item = (u32, &Node)> {
        let node = |slot: Option<u32>| Some((slot?, self.nodes[slot? as usize].as_ref()?));
        successors(node(self.buckets[bucket]), move |(_, before)| node(before.next))
    }

    fn link(&mut self, slot: u32, node: Node) {
        let bucket = self.bucket(node.cell);
        let next = self.buckets[bucket].replace(slot);
        self.nodes[slot as usize] = Some(Node { next, ..node });
    }

    fn bucket(&self, Cell { level, at }: Cell) -> usize {
        let hash = at.to_array().into_iter().fold(level as u64, |hash, coordinate| {
            (hash.rotate_left(23) ^ coordinate as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        (hash >> 32) as usize & (self.buckets.len() - 1)
    }

    /// Keeps at least two buckets for each node.
    fn reserve(&mut self, nodes: usize) {
        if nodes <= self.nodes.len() {
            return;
        }
        self.nodes.resize(nodes.next_power_of_two(), None);
        self.buckets = vec![None; 2 * self.nodes.len()];
        for slot in 0..self.nodes.len() {
            if let Some(node) = self.nodes[slot] {
                self.link(slot as u32, node);
            }
        }
    }
}

fn edge(level: usize) -> f32 {
    FINEST * (1 << level) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_looking_at_every_sphere() {
        let mut random = fastrand::Rng::with_seed(2);
        let point =
            |random: &mut fastrand::Rng| Vec3::from([(); 3].map(|()| random.f32() - 0.5)) * 8.0;
        let mut index = Index::default();
        let mut spheres = [None; 300];
        let mut hits = 0;
        for _ in 0..5000 {
            let slot = random.usize(..spheres.len());
            spheres[slot] = (random.u8(..4) > 0)
                .then(|| (point(&mut random), 0.02 * 300f32.powf(random.f32())));
            match spheres[slot] {
                Some((centre, radius)) => index.set(slot as u32, centre, radius),
                None => index.remove(slot as u32),
            }
            let query = point(&mut random);
            let mut found: Vec<_> = index.containing(query).collect();
            found.sort_unstable();
            let contains =
                |(centre, radius): (Vec3, f32)| centre.distance_squared(query) <= radius * radius;
            let expected = (0..300).filter(|&slot| spheres[slot as usize].is_some_and(contains));
            assert_eq!(found, expected.collect::<Vec<u32>>());
            hits += found.len();
        }
        assert!(hits > 5000);
    }
}
