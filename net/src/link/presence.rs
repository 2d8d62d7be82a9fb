//! A player who can be shown: they have greeted us, or their card has come.

use handfast_interaction::Permissions;

use super::transfer::Fetch;
use crate::Profile;
use crate::clock::ClockReading;
use crate::replica::Replica;

/// Whether a player's packets are arriving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Liveness {
    Heard,
    Silent,
    Lost,
}

/// A player who is known only by their card.
#[derive(Clone, Copy, Debug)]
pub struct Stranger {
    /// That of the card which their profile was made from.
    pub stature: u16,
    /// They are not shown before this time, by when they would have said if they had blocked us.
    pub hidden_until: Option<f64>,
}

#[derive(Debug)]
pub struct Presence {
    pub profile: Profile,
    pub revision: u32,
    /// `None` once they have greeted us.
    pub stranger: Option<Stranger>,
    /// Whether they have blocked us.
    pub is_withheld: bool,
    pub permissions: Permissions,
    pub liveness: Liveness,
    /// When they had last been heard, as of that.
    heard_at: f64,
    pub clock: Option<ClockReading>,
    pub fetch: Fetch,
    /// Most of what a player costs, so only those who are shown have one.
    pub replica: Option<Box<Replica>>,
}

impl Presence {
    /// Nobody may touch them so far.
    pub fn new(profile: Profile) -> Box<Self> {
        Box::new(Self {
            replica: None,
            profile,
            revision: 0,
            stranger: None,
            is_withheld: false,
            permissions: Permissions::NONE,
            liveness: Liveness::Heard,
            heard_at: f64::NEG_INFINITY,
            clock: None,
            fetch: Fetch::Settled,
        })
    }

    pub fn is_hidden(&self) -> bool {
        self.is_withheld || self.stranger.is_some_and(|it| it.hidden_until.is_some())
    }

    /// Returns the profile that it replaces.
    pub fn set_profile(&mut self, profile: Profile) -> Profile {
        self.replica.iter_mut().for_each(|replica| replica.pose.0.place_joints(&profile.skeleton));
        std::mem::replace(&mut self.profile, profile)
    }

    pub fn receive_permissions(&mut self, permissions: Permissions) {
        if permissions.version >= self.permissions.version {
            self.permissions = permissions;
        }
    }

    /// Returns whether their liveness has changed. Only a packet improves it, not our expecting fewer.
    pub fn judge(&mut self, liveness: Liveness, heard_at: f64) -> bool {
        let has_news = std::mem::replace(&mut self.heard_at, heard_at) != heard_at;
        let changes = liveness > self.liveness || has_news && liveness < self.liveness;
        if changes {
            self.liveness = liveness;
        }
        changes
    }
}
