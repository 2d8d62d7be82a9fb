use handfast_ik::{Side, Skeleton};
use handfast_interaction::{BasePose, Clasp, Hold, Parts, PlayerId, ShownPose};
use handfast_net::{Expressions, Profile};

use super::Peer;

/// A player as one screen shows them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Player<'a> {
    /// Who it is.
    pub id: PlayerId,
    /// What they call themselves. Names need not be unique.
    pub name: &'a str,
    /// Their body.
    pub skeleton: &'a Skeleton,
    /// Their pose as tracked, or as played back from the network.
    pub base: &'a BasePose,
    /// Their pose with the hands on what they hold.
    pub shown: &'a ShownPose,
    /// What each hand does, by [`Side`].
    pub holds: [Hold; 2],
    /// Their face, in time with their pose.
    pub expressions: Expressions,
    /// The clasp that each hand is drawn in, if it is joined to another.
    pub clasps: [Option<Clasp>; 2],
    /// How old their pose is, in seconds: latency and buffering together.
    pub delay: f64,
}

impl Peer {
    /// Everyone who is to be drawn: this player first, then the others in order of id. Those
    /// without a body and those who are blocked are left out.
    pub fn players(&self) -> impl Iterator<Item = Player<'_>> {
        let others = self.session.remotes().filter_map(|remote| {
            self.view(
                remote.id(),
                remote.profile(),
                remote.pose()?,
                remote.expressions(),
                remote.delay(),
            )
        });
        self.player(self.id()).into_iter().chain(others)
    }

    /// One of [`players`](Self::players).
    pub fn player(&self, id: PlayerId) -> Option<Player<'_>> {
        if id == self.id() {
            return self.view(id, self.session.profile(), self.body.pose()?, self.expressions, 0.0);
        }
        let remote = self.session.remote(id)?;
        self.view(id, remote.profile(), remote.pose()?, remote.expressions(), remote.delay())
    }

    /// The part of another player that a hand is on, or that it was [refused](crate::Event::Refused).
    /// It tells the back from the chest, which have the same bones.
    pub fn part_under(&self, player: PlayerId, side: Side) -> Option<Parts> {
        self.interaction.part_under(player, side)
    }

    fn view<'a>(
        &'a self,
        id: PlayerId,
        profile: &'a Profile,
        base: &'a BasePose,
        expressions: Expressions,
        delay: f64,
    ) -> Option<Player<'a>> {
        let shown = self.interaction.shown(id)?;
        let holds = Side::BOTH.map(|side| self.interaction.hold(id, side));
        Some(Player {
            id,
            name: &profile.name,
            skeleton: &profile.skeleton,
            base,
            shown,
            holds,
            expressions,
            clasps: Side::BOTH.map(|side| self.interaction.clasp(id, side)),
            delay,
        })
    }
}
