//! Targets as a scene names them. Ids are only known once the players meet.

use glam::Vec3;
use handfast_avatars::names::same;
use handfast_ik::{Bone, Isometry, Side};
use handfast_interaction::Surface;

use super::actor::{self, Actor};
use super::fields::Fields;
use super::prop::{self, Prop};
use super::{SceneError, SceneFault};
use crate::{Peer, Target};

#[derive(Clone, Debug)]
pub(super) enum Named {
    Body(String, Bone),
    Object(Box<Prop>),
}

impl Named {
    /// The table's `target`, if it has one: an object's name, or `PLAYER.BONE`.
    pub fn read(
        fields: &Fields,
        actors: &[Actor],
        props: &[Prop],
    ) -> Result<Option<Self>, SceneError> {
        let target =
            fields.optional::<String>("target")?.map(|text| Self::parse(&text, actors, props));
        target.transpose().map_err(|fault| fields.error("target", fault))
    }

    fn parse(text: &str, actors: &[Actor], props: &[Prop]) -> Result<Self, SceneFault> {
        let is_object = props.iter().any(|prop| same(prop.name(), text.trim()));
        let Some((player, bone)) = text.rsplit_once('.').filter(|_| !is_object) else {
            if props.is_empty() {
                let why = format!(
                    "the target \"{text}\" should be PLAYER.BONE, such as b.rightHand, or an object"
                );
                return Err(SceneFault::Invalid(why));
            }
            return Ok(Self::Object(Box::new(props[prop::find(props, text)?].clone())));
        };
        let player = actors[actor::find(actors, player)?].name.clone();
        if same(bone.trim(), "back") {
            let why = format!(
                "the back is a side of a bone: hold \"{player}.upperChest\", with spot = [0, 0, -0.1]"
            );
            return Err(SceneFault::Invalid(why));
        }
        let unknown = || SceneFault::unknown("bone", bone, Bone::ALL.map(Bone::name));
        Ok(Self::Body(player, Bone::from_name(bone.trim()).ok_or_else(unknown)?))
    }

    /// The target, if `peer` sees it.
    pub fn find(&self, peer: &Peer) -> Option<Target> {
        match self {
            Self::Body(name, bone) => peer
                .players()
                .find(|player| player.name == name)
                .map(|player| Target::Body(player.id, *bone)),
            Self::Object(prop) => prop.find(peer.objects()).map(|view| Target::Object(view.id())),
        }
    }

    /// Where on the target `peer` would lay a palm that is now at `palm`, both in world space.
    pub fn spot(&self, peer: &Peer, palm: Isometry, side: Side) -> Option<Vec3> {
        match self.find(peer)? {
            Target::Object(id) => {
                let view = peer.objects().get(id)?;
                let mut local = view.pose().inverse() * palm;
                local.position /= view.scale();
                Some(
                    view.pose()
                        * (view.object().shape.placement(local, side).position * view.scale()),
                )
            }
            Target::Body(player, bone) => {
                let player = peer.player(player)?;
                // The drawn hand is itself pulled towards ours, so the two would chase each other.
                if let Some(theirs) = bone.side().filter(|side| side.hand() == bone) {
                    return Some(player.base.palm(player.skeleton, theirs).position);
                }
                let (flesh, frame) = (player.skeleton.capsule(bone), player.shown[bone]);
                let local = frame.local(palm.position);
                Some(frame * flesh.nearest_on_axis(local).move_towards(local, flesh.radius))
            }
        }
    }
}
