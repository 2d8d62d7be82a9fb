//! Maps a file's nodes to humanoid bones.
//!
//! Limbs are found by name, or else by shape. The trunk is whatever joins them, since no two
//! tools number a spine alike.

mod fingers;
mod graft;
mod names;
mod order;
mod overrides;
mod shape;
mod sides;
mod slot;

use glam::Vec3;
use handfast_ik::{Bone, Isometry, Side};
use names::{NameParts, Part};
pub use overrides::Mapping;
pub(crate) use slot::{BoneMap, Slot};

use crate::tree::{NodeKind, Tree};
use crate::{Error, ErrorKind};

/// A file's bones.
pub(crate) struct Mapped {
    /// What follows what. It differs from the file's tree where that does not join the body up.
    pub tree: Tree,
    pub map: BoneMap,
    /// Whether the user has said which side is which.
    pub has_chosen_sides: bool,
}

impl Mapped {
    /// Checks left and right against these `poses` of every node, and the format's `forward`.
    pub fn correct_sides(
        &mut self,
        poses: &[Vec<Isometry>],
        forward: Option<Vec3>,
        warnings: &mut Vec<String>,
    ) {
        if !self.has_chosen_sides {
            sides::correct(&self.tree, &mut self.map, poses, forward, warnings);
        }
    }

    /// Makes the bones form chains, and carry all the skin of a file that `is_skinned`.
    pub fn attach_strays(
        &mut self,
        at: &[Vec3],
        is_skinned: bool,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        self.tree = graft::attach_strays(&self.tree, &self.map, at, is_skinned, warnings)?;
        Ok(())
    }
}

/// Maps a tree whose nodes rest `at` these places, starting from any map that the file `declared`.
pub(crate) fn find(
    tree: &Tree,
    at: &[Vec3],
    declared: Option<BoneMap>,
    mapping: Option<&Mapping>,
    warnings: &mut Vec<String>,
) -> Result<Mapped, Error> {
    let tree = &graft::join_limbs(tree, at)?;
    let chosen = mapping.map_or(Ok(Vec::new()), |mapping| mapping.resolve(tree))?;
    let apply_overrides = |map: &mut BoneMap| {
        for (slot, node) in map.clone().iter() {
            map[slot] = Some(node).filter(|_| chosen.iter().all(|&(_, taken)| taken != Some(node)));
        }
        chosen.iter().for_each(|&(slot, node)| map[slot] = node);
    };
    let mut map = declared.unwrap_or_else(|| {
        let mut mapper = Mapper::new(tree, at);
        mapper.order_names(warnings);
        mapper.guess(apply_overrides, warnings)
    });
    apply_overrides(&mut map);

    let missing = map.missing();
    if !missing.is_empty() {
        return Err(ErrorKind::NotHumanoid(missing).into());
    }
    for (slot, node) in map.iter() {
        if let Some((twin, _)) = map.iter().find(|&(twin, n)| n == node && twin != slot) {
            let (node, slot, twin) = (tree.label(node), slot.name(), twin.name());
            let blame = if chosen.is_empty() { "" } else { "; check the bone mapping file" };
            return Err(Error::malformed(format!(
                "node {node:?} is both {slot} and {twin}{blame}"
            )));
        }
    }
    order::order_bones(tree, &mut map, warnings);
    check_proportions(&map, at, warnings);
    let has_chosen_sides = mapping.is_some_and(Mapping::chooses_sides);
    Ok(Mapped { tree: tree.clone(), map, has_chosen_sides })
}

/// The node above the hips that is meant for root motion.
pub(crate) fn root_bone(tree: &Tree, map: &BoneMap) -> Option<usize> {
    let mut above = tree.lineage(map.node(Bone::Hips)).skip(1);
    above.find(|&node| names::read(&tree.nodes[node].name).part == Part::Root)
}

/// Whether a node's name says that it shares the roll of a limb.
pub(crate) fn is_twist(name: &str) -> bool {
    names::read(name).part == Part::Twist
}

/// Whether a node's name says that it is a wrist or a hand.
pub(crate) fn is_hand(name: &str) -> bool {
    names::read(name).part == Part::Hand
}

fn check_proportions(map: &BoneMap, at: &[Vec3], warnings: &mut Vec<String>) {
    let length =
        |bone: Bone| at[map.node(bone)].distance(at[map.node(bone.child().unwrap_or(bone))]);
    let mut compare = |a: Bone, b: Bone, most: f32| {
        if length(a).max(length(b)) > most * length(a).min(length(b)) {
            warnings.push(format!("{a} and {b} differ in length by more than is usual"));
        }
    };
    for side in Side::BOTH {
        compare(side.upper_arm(), side.lower_arm(), 2.6);
        compare(side.upper_leg(), side.lower_leg(), 2.6);
    }
    for limb in [Side::upper_arm, Side::lower_arm, Side::upper_leg, Side::lower_leg] {
        compare(limb(Side::Left), limb(Side::Right), 1.3);
    }
}

fn arm(side: Side) -> [Bone; 3] {
    [side.upper_arm(), side.lower_arm(), side.hand()]
}

fn leg(side: Side) -> [Bone; 3] {
    [side.upper_leg(), side.lower_leg(), side.foot()]
}

/// The parsed name and the subtree measurements of every node.
struct Mapper<'a> {
    tree: &'a Tree,
    at: &'a [Vec3],
    names: Vec<NameParts>,
    /// The length of the longest path from each node to a leaf.
    reach: Vec<f32>,
    /// The child that this path goes through.
    longest: Vec<Option<usize>>,
    /// How many nodes are in each subtree.
    subtree_size: Vec<usize>,
}

impl<'a> Mapper<'a> {
    fn new(tree: &'a Tree, at: &'a [Vec3]) -> Self {
        let count = tree.nodes.len();
        let mut mapper = Self {
            tree,
            at,
            names: tree.nodes.iter().map(|node| names::read(&node.name)).collect(),
            reach: vec![0.0; count],
            longest: vec![None; count],
            subtree_size: vec![1; count],
        };
        for &node in tree.order.iter().rev() {
            let way = |child: usize| mapper.reach[child] + at[child].distance(at[node]);
            let longest = mapper.branches(node).max_by(|&a, &b| way(a).total_cmp(&way(b)));
            let subtree_size: usize =
                mapper.branches(node).map(|child| mapper.subtree_size[child]).sum();
            mapper.reach[node] = longest.map_or(0.0, way);
            mapper.longest[node] = longest;
            mapper.subtree_size[node] += subtree_size;
        }
        mapper
    }

    fn guess(&self, apply_overrides: impl Fn(&mut BoneMap), warnings: &mut Vec<String>) -> BoneMap {
        let mut map = BoneMap::EMPTY;
        for side in Side::BOTH {
            self.limbs_by_name(side, &mut map);
        }
        map[Bone::Head] = self.named(Part::Head, None).or_else(|| self.end_of_spine(&map));
        apply_overrides(&mut map);

        let incomplete = |map: &BoneMap, limb: [Bone; 3]| limb.iter().any(|&b| map[b].is_none());
        let mut guessed = Vec::new();
        if let Some(shape) = self.limbs_by_shape() {
            for side in Side::BOTH {
                for (limb, nodes) in [(arm(side), shape.arms[side]), (leg(side), shape.legs[side])]
                {
                    let free = |node| !map.uses(node) || limb.iter().any(|&b| map[b] == Some(node));
                    if incomplete(&map, limb) && nodes.into_iter().all(free) {
                        limb.into_iter().zip(nodes).for_each(|(bone, n)| map[bone] = Some(n));
                        guessed.extend(limb);
                    }
                }
            }
        }
        if map[Bone::Head].is_none() {
            map[Bone::Head] = self.head_by_shape(&map);
            guessed.push(Bone::Head);
        }
        apply_overrides(&mut map);
        if !guessed.is_empty() {
            let names: Vec<_> = guessed.iter().map(|bone| bone.name()).collect();
            warnings.push(format!("found by shape, not by name: {}", names.join(", ")));
        }

        if self.trunk(&mut map).is_none() {
            // Too little was found to trace a trunk; report as missing only what really is.
            map[Bone::Hips] = self.named(Part::Hip, None);
            map[Bone::Spine] = map[Bone::Hips]
                .zip(map[Bone::Head].or(map[Bone::LeftUpperArm]))
                .and_then(|(hips, top)| self.tree.between(hips, top).first().copied());
        }
        for side in Side::BOTH {
            map[side.toes()] = map[side.foot()].and_then(|foot| self.toes(foot, side));
            map[Slot::Eye(side)] = self.named(Part::Eye, Some(side));
            self.fingers(side, &mut map);
        }
        map
    }

    /// Of the nodes named as this part, the likeliest to be the bone itself.
    fn named(&self, part: Part, side: Option<Side>) -> Option<usize> {
        self.named_among(part, side, 0..self.names.len())
    }

    fn named_among(
        &self,
        part: Part,
        side: Option<Side>,
        candidates: impl IntoIterator<Item = usize>,
    ) -> Option<usize> {
        let nodes = &self.tree.nodes;
        (candidates.into_iter())
            .filter(|&n| {
                self.names[n] == NameParts { part, side } && nodes[n].kind != NodeKind::Prop
            })
            .min_by_key(|&n| {
                // A wrist with no skin of its own still comes before the hand that it carries.
                let carries_skin = nodes[n].children.iter().any(|&child| {
                    nodes[child].kind == NodeKind::Joint
                        && (self.names[child] == self.names[n])
                        && self.at[child] != self.at[n]
                });
                (if carries_skin { NodeKind::Joint } else { nodes[n].kind }, nodes[n].depth)
            })
    }

    /// Starts from the elbow and the knee, and prefers what is in line with them: Second Life's
    /// collision volumes and other helpers have the names of bones, but lie beside the chain.
    fn limbs_by_name(&self, side: Side, map: &mut BoneMap) {
        let first = |parts: &[Part]| parts.iter().find_map(|&part| self.named(part, Some(side)));
        let above = |lower: Option<usize>, parts: &[Part], link| {
            let line = || lower.into_iter().flat_map(|lower| self.tree.lineage(lower).skip(1));
            // Of two shoulders or hips in a row, the first only links the limb to the trunk.
            let link = NameParts { part: link, side: Some(side) };
            (parts.iter().find_map(|&part| self.named_among(part, Some(side), line())))
                .or_else(|| line().find(|&node| self.names[node] == link))
                .or_else(|| first(parts))
        };
        let below = |lower: Option<usize>, part| {
            let in_line =
                lower.and_then(|it| self.named_among(part, Some(side), self.tree.below(it)));
            let loose = first(&[part]).filter(|&it| self.tree.nodes[it].kind == NodeKind::Joint);
            // Some skeletons stop at the forearm or shin, with only an end site after it.
            in_line.or(loose).or(lower.and_then(|lower| self.longest[lower])).or(first(&[part]))
        };

        let elbow = first(&[Part::LowerArm]);
        let shoulder = above(elbow, &[Part::UpperArm, Part::Arm], Part::Shoulder);
        let (hip, knee) = match first(&[Part::LowerLeg]) {
            Some(knee) => (above(Some(knee), &[Part::UpperLeg, Part::Leg], Part::Hip), Some(knee)),
            None => {
                let thigh = first(&[Part::UpperLeg, Part::Hip]);
                (thigh, thigh.and(first(&[Part::Leg])))
            }
        };
        let nodes = [shoulder, elbow, below(elbow, Part::Hand), hip, knee, below(knee, Part::Foot)];
        for (bone, node) in arm(side).into_iter().chain(leg(side)).zip(nodes) {
            map[bone] = node;
        }
    }

    /// Rigify calls the neck and the head the last bones of the spine.
    fn end_of_spine(&self, map: &BoneMap) -> Option<usize> {
        let next =
            |&node: &usize| self.branches(node).find(|&it| self.names[it].part == Part::Spine);
        std::iter::successors(self.fork(map, Side::upper_arm), next).skip(2).last()
    }

    fn fork(&self, map: &BoneMap, bone: fn(Side) -> Bone) -> Option<usize> {
        self.tree.fork(map[bone(Side::Left)]?, map[bone(Side::Right)]?)
    }

    /// The second joint of the branch that carries the spine on past the arms.
    fn head_by_shape(&self, map: &BoneMap) -> Option<usize> {
        let chest = self.fork(map, Side::upper_arm)?;
        let up = self.at[chest] - self.at[self.fork(map, Side::upper_leg)?];
        let height = |top: usize| self.end(top).dot(up);
        let neck = (self.branches(chest))
            .filter(|&top| map.iter().all(|(_, node)| !self.tree.is_under(node, top)))
            .max_by(|&a, &b| height(a).total_cmp(&height(b)))?;
        (self.chain(neck))
            .filter(|&node| self.tree.nodes[node].kind != NodeKind::EndSite)
            .filter(|&node| node != neck || self.at[node] != self.at[chest])
            .take(2)
            .last()
    }

    /// Fills in the hips, spine, neck and clavicles from the paths between limbs and head.
    fn trunk(&self, map: &mut BoneMap) -> Option<()> {
        let head = map[Bone::Head]?;
        let chest = self.tree.fork(self.fork(map, Side::upper_arm)?, head)?;
        let pelvis = self.fork(map, Side::upper_leg)?;
        let hips = self.tree.fork(pelvis, chest)?;
        let bones_between = |top, bottom| {
            let mut path = self.tree.between(top, bottom);
            path.retain(|&n| !matches!(self.names[n].part, Part::Connector | Part::Control));
            path
        };
        let mut spine = bones_between(hips, chest);
        self.drop_folds(&mut spine, self.at[chest] - self.at[hips]);
        let mut neck = bones_between(chest, head);
        // 3ds Max bipeds hang the clavicles from the neck.
        if self.names[chest].part == Part::Neck && !spine.is_empty() {
            neck.insert(0, chest);
        } else if chest != hips {
            spine.push(chest);
        }
        // They may also hang the thighs from the first bone of the spine.
        let named_hips = self.named(Part::Hip, None).filter(|&named| named != hips);
        let apart = self.at[hips].distance(self.at[pelvis]) / self.reach[pelvis];
        map[Bone::Hips] = match named_hips {
            Some(named) if self.tree.nodes[hips].parent == Some(named) && spine.is_empty() => {
                spine.push(hips);
                Some(named)
            }
            // Where the spine and the pelvis are siblings, their parent may lie anywhere below.
            _ if apart > 0.4 || apart > 0.15 && named_hips == Some(pelvis) => Some(pelvis),
            _ => Some(hips),
        };
        map[Bone::Spine] = spine.first().copied();
        map[Bone::Chest] = spine.get(spine.len() / 2).copied().filter(|_| spine.len() > 1);
        map[Bone::UpperChest] = spine.last().copied().filter(|_| spine.len() > 2);
        // A neck that starts on the chest's own joint is the top of the back.
        let above_chest = |&node: &usize| node == chest || self.at[node] != self.at[chest];
        map[Bone::Neck] = neck.iter().copied().find(above_chest).or(neck.first().copied());
        for side in Side::BOTH {
            let path = bones_between(chest, map[side.upper_arm()]?);
            let is_clavicle =
                |&node: &usize| matches!(self.names[node].part, Part::Clavicle | Part::Shoulder);
            map[side.shoulder()] = path.iter().copied().find(is_clavicle).or(path.first().copied());
        }
        Some(())
    }

    /// Second Life's spine has pairs of bones that go `up` and come back to where they started.
    fn drop_folds(&self, spine: &mut Vec<usize>, up: Vec3) {
        let descends =
            |pair: &[usize]| (self.at[pair[1]] - self.at[pair[0]]).dot(up) < -0.1 * up.dot(up);
        while let Some(fold) = spine.windows(2).position(descends) {
            spine.drain(fold..fold + 2);
        }
    }

    fn toes(&self, foot: usize, side: Side) -> Option<usize> {
        let next = self.longest[foot].filter(|&node| {
            self.tree.nodes[node].kind != NodeKind::EndSite
                && self.names[node].part != Part::Connector
        });
        // After an ankle, Second Life's "foot" is the ball, and its "toe" the tip.
        let is_ball = |&ball: &usize| {
            self.names[ball].part == Part::Foot
                && self.reach[ball] > 0.0
                && self.at[ball].distance(self.at[foot]) > self.reach[ball]
        };
        let named = self.named_among(Part::Toes, Some(side), self.tree.below(foot));
        next.filter(is_ball).or(named).or(next)
    }
}

/// Sorts `nodes` by a `measure`. It is not generic, since each sort adds a kilobyte to the web's download.
fn sort_nodes(nodes: &mut [usize], measure: &dyn Fn(usize) -> f32) {
    nodes.sort_by(|&a, &b| measure(a).total_cmp(&measure(b)));
}
