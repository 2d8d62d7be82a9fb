use glam::Vec3;
use handfast_ik::{Bone, Side};

use crate::by_id::Hints;
use crate::contact::Contact;
use crate::holds::Holds;
use crate::per_player::Seats;
use crate::poses::ShownPoses;
use crate::schedule::{Due, LONGEST_PERIOD, Schedule};
use crate::snapshot::Snapshot;
use crate::targets::Targets;
use crate::{
    Clasp, Consent, Event, Grip, HandInput, Hold, HoldState, ObjectError, ObjectEvent,
    ObjectMessage, ObjectPost, Objects, Parts, Permissions, Player, PlayerId, Settings, ShownPose,
};

/// A longer frame counts as this many seconds, so that a stall does not skip a blend.
const LONGEST_FRAME: f32 = 0.1;

/// Magnetization on one player's screen, over poses that the host replicates by its own means.
///
/// Each frame: pass on what arrived ([`receive_hold`](Self::receive_hold),
/// [`receive_permissions`](Self::receive_permissions)), call [`step`](Self::step), draw
/// [`shown`](Self::shown), and send [`own_holds`](Self::own_holds) and
/// [`permissions`](Self::permissions) if they changed.
#[derive(Debug)]
pub struct Interaction {
    me: PlayerId,
    settings: Settings,
    now: Option<f64>,
    holds: Holds,
    objects: Objects,
    contact: Contact,
    shown: ShownPoses,
    schedule: Schedule,
    /// Who was in the last frame, and whether anyone has been removed since.
    ids: Vec<PlayerId>,
    has_removed: bool,
    /// For the room and a cohort.
    hints: [Hints; 2],
    /// Those of a cohort's players.
    seats: Vec<usize>,
    /// Always empty: they keep the allocations for the room and a cohort from frame to frame.
    players: [Vec<Player<'static>>; 2],
}

impl Interaction {
    /// The screen of the player `me`, with the default [`Consent`].
    pub fn new(me: PlayerId, settings: Settings) -> Self {
        Self {
            me,
            settings,
            now: None,
            holds: Holds::new(me),
            objects: Objects::new(me),
            contact: Contact::default(),
            shown: ShownPoses::default(),
            schedule: Schedule::default(),
            ids: Vec::new(),
            has_removed: false,
            hints: Default::default(),
            seats: Vec::new(),
            players: Default::default(),
        }
    }

    /// Runs one frame at `now` seconds on my clock.
    ///
    /// `players` is everyone in the room, me included, in any order. Whoever is left out, or has a
    /// pose that is not finite, is gone for this frame. `hands` are my controls, by [`Side`].
    pub fn step<'a>(
        &mut self,
        now: f64,
        players: impl IntoIterator<Item = Player<'a>>,
        hands: &[HandInput; 2],
    ) {
        let players = self.sorted(players);
        let elapsed = self.now.replace(now).map_or(0.0, |last| (now - last) as f32);
        let elapsed = if elapsed > 0.0 { elapsed.min(LONGEST_FRAME) } else { 0.0 };
        let has_changed = self.note_roster(&players);
        let Self { holds, objects, contact, shown, settings, schedule, seats, .. } = self;
        let [room_hints, hints] = &mut self.hints;
        let eye = room_hints.find(&players, self.me, |player| player.id).ok();
        let eye = eye.map(|me| players[me].pose[Bone::Head].position);
        let room = Snapshot {
            players: &players,
            hints: room_hints,
            seats: Seats::NONE,
            room: &players,
            eye,
            viewer: self.me,
            now,
            elapsed,
        };

        schedule.begin(room, has_changed);
        shown.begin_frame(room, has_changed, schedule);
        holds.step(
            Targets { snapshot: room, shown, objects },
            schedule,
            hands,
            contact.presses(),
            settings,
        );
        schedule.note_partners(room, has_changed, holds, settings.magnet);
        schedule.seat_players(room, shown, settings);
        let mut members: Vec<Player<'a>> = std::mem::take(&mut self.players[1]);
        for cohort in 0..LONGEST_PERIOD {
            members.clear();
            seats.clear();
            members.reserve(schedule.seating.len());
            seats.reserve(schedule.seating.len());
            for Due { slot, seat, .. } in schedule.cohort(cohort) {
                members.push(players[slot]);
                seats.push(seat);
            }
            if cohort > 0 && members.is_empty() {
                continue;
            }
            hints.note(members.iter().map(|player| player.id));
            let seats = Seats { of_players: seats, seating: &schedule.seating };
            let elapsed = schedule.elapsed(cohort).min(2.0 * LONGEST_FRAME);
            let snapshot = Snapshot { players: &members, hints, seats, elapsed, ..room };
            if cohort == 0 {
                holds.follow_strikes(snapshot, settings);
            }
            shown.align(schedule.cohort(cohort).map(|due| due.slot));
            contact.step(snapshot, cohort == 0, holds, settings, objects, shown);
        }
        schedule.plan(room, shown, settings);

        self.players = [recycle(players), recycle(members)];
    }

    /// Tells whether anyone has come or gone since the last frame.
    fn note_roster(&mut self, players: &[Player]) -> bool {
        let has_changed = std::mem::take(&mut self.has_removed)
            || !players.iter().map(|player| &player.id).eq(&self.ids);
        if has_changed {
            self.ids = players.iter().map(|player| player.id).collect();
            self.hints[0].note(self.ids.iter().copied());
            self.holds.admit(players);
        }
        has_changed
    }

    /// Whether the next step takes only the hips' position of this player's pose. In a crowd,
    /// [distant](Settings::full_detail) players are posed in turns, and a host may spare itself the rest.
    pub fn is_resting(&self, player: PlayerId) -> bool {
        self.schedule.is_resting(player)
    }

    fn sorted<'a>(&mut self, players: impl IntoIterator<Item = Player<'a>>) -> Vec<Player<'a>> {
        let mut sorted: Vec<Player<'a>> = std::mem::take(&mut self.players[0]);
        sorted.extend(players.into_iter().filter(|player| {
            match self.is_resting(player.id) && !player.teleported {
                true => player.pose[Bone::Hips].position.is_finite(),
                false => player.pose.is_finite(),
            }
        }));
        // Hosts tend to list their own player and then the others in order, which needs no sorting.
        if !sorted.is_empty() {
            let first = sorted.remove(0);
            sorted.insert(sorted.partition_point(|other| other.id < first.id), first);
        }
        sorted.sort_unstable_by_key(|player| player.id);
        sorted.dedup_by_key(|player| player.id);
        for player in &mut sorted {
            player.visible &= !self.consent().is_blocked(player.id);
        }
        sorted
    }

    /// The pose to draw; `None` for a player who is blocked or was not in the last step.
    pub fn shown(&self, player: PlayerId) -> Option<&ShownPose> {
        self.shown.of(player).filter(|_| !self.consent().is_blocked(player))
    }

    /// What happened in the last step.
    pub fn events(&self) -> &[Event] {
        self.holds.events()
    }

    /// Forgets a player who has left, so that they can return with fresh versions.
    pub fn remove(&mut self, player: PlayerId) {
        if player != self.me {
            self.holds.remove(player);
            self.objects.left(player);
            self.shown.remove(player);
            self.has_removed = true;
        }
    }

    /// How holds behave.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// For changing how holds behave, at any time.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }
}

/// Holds and consent.
impl Interaction {
    /// What a hand does on this screen: [`Hold::Free`] if its claim is refused or impossible.
    pub fn hold(&self, player: PlayerId, side: Side) -> Hold {
        *self.holds.of(player, side)
    }

    /// The clasp that two hands are drawn in, for either of them. It is what the holder asked for,
    /// as far as both wrists allow.
    pub fn clasp(&self, player: PlayerId, side: Side) -> Option<Clasp> {
        self.contact.clasp(self.schedule.seat(player)?, side)
    }

    /// The part of another player that a hand is on, or that it was [refused](Event::Refused). It
    /// tells the back from the chest, which have the same bones.
    pub fn part_under(&self, player: PlayerId, side: Side) -> Option<Parts> {
        self.holds.part_under(player, side)
    }

    /// Every hand that holds something on this screen, in order of player.
    pub fn grips(&self) -> impl Iterator<Item = Grip> {
        self.holds.grips()
    }

    /// The players whom I hold or who hold me, once for each hand.
    pub fn partners(&self) -> impl Iterator<Item = PlayerId> {
        self.grips().filter_map(|grip| match grip.target.player()? {
            held if grip.player == self.me => Some(held),
            held => (held == self.me).then_some(grip.player),
        })
    }

    /// How strongly one of my hands is drawn to something, from 0 to 1; 1 while it holds on.
    pub fn magnetization(&self, side: Side) -> f32 {
        self.holds.magnetization(side)
    }

    /// How hard a controller should vibrate now, from 0 to 1: a hum that grows as the open hand
    /// is drawn in, and a short pulse when it takes hold, is taken, lets go or touches, and
    /// when its player is touched.
    pub fn haptics(&self, side: Side) -> f32 {
        self.holds.vibration(side)
    }

    /// The states of my hands, by [`Side`]. Everyone needs the newest version of each; it does no
    /// harm if states are repeated, reordered or skipped on the way.
    pub fn own_holds(&self) -> [HoldState; 2] {
        self.holds.own_states()
    }

    /// Takes in another player's [`own_holds`](Self::own_holds). An old state is ignored, and one
    /// whose numbers are not poses counts as letting go.
    pub fn receive_hold(&mut self, player: PlayerId, side: Side, state: HoldState) {
        self.holds.receive_hold(player, side, state);
    }

    /// Who may touch me where. It stays on this peer.
    pub fn consent(&self) -> &Consent {
        &self.holds.consent
    }

    /// Changes who may touch me. Holds that it forbids end with the next step.
    pub fn set_consent(&mut self, consent: Consent) {
        self.holds.consent = consent;
    }

    /// What the room needs to know of my consent, as of the last step. Send it as urgently as
    /// [`own_holds`](Self::own_holds), since it also ends the holds that I shake off or forbid.
    pub fn permissions(&self) -> &Permissions {
        self.holds.permissions()
    }

    /// Takes in another player's [`permissions`](Self::permissions); an old version is ignored.
    ///
    /// When a player joins, pass [`Permissions::NONE`], and nobody can touch them until their own
    /// arrive. A host that never calls this gets the default consent for everyone else.
    pub fn receive_permissions(&mut self, player: PlayerId, permissions: &Permissions) {
        self.holds.receive_permissions(player, permissions);
    }

    /// Ends every hold on me. The holders have to open their hands before they can take hold again.
    pub fn shake_off(&mut self) {
        self.holds.shake_off(|_| true);
    }
}

/// Objects.
impl Interaction {
    /// The objects, as this screen shows them.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// For adding, spawning, moving and deleting objects.
    pub fn objects_mut(&mut self) -> &mut Objects {
        &mut self.objects
    }

    /// Tells that messages about objects now pass between me and `player`, until they are
    /// [removed](Self::remove). They are sent all that they have missed.
    pub fn share_objects_with(&mut self, player: PlayerId) {
        self.objects.joined(player);
    }

    /// Takes the messages about objects that are to be sent. Those that are not read stay queued.
    pub fn object_posts(&mut self) -> impl Iterator<Item = ObjectPost> + '_ {
        self.objects.outgoing()
    }

    /// Takes in a message that really is from `from`. An error says why it was dropped, which a
    /// race between honest players can also bring about.
    pub fn receive_object(
        &mut self,
        from: PlayerId,
        message: ObjectMessage,
    ) -> Result<(), ObjectError> {
        self.objects.receive(from, message)
    }

    /// Takes what has happened to objects. The latest 8,192 events that are not read stay queued.
    pub fn object_events(&mut self) -> impl Iterator<Item = ObjectEvent> + '_ {
        self.objects.events()
    }

    /// While I hang from a [climbable](crate::Object::climbable) hold: how far to move my
    /// tracking origin before the next step, in place of gravity, so that my hand stays on it.
    pub fn climb(&self) -> Option<Vec3> {
        self.contact.climb()
    }

    /// While I hold another player, and [`Settings::pull_speed`] is above 0: how far to move my
    /// tracking origin before the next step, so that I go where they lead.
    pub fn pull(&self) -> Option<Vec3> {
        self.contact.pull()
    }
}

/// Empties `players` and frees it of its lifetime. Collecting in place keeps the allocation.
fn recycle(players: Vec<Player>) -> Vec<Player<'static>> {
    players.into_iter().map_while(|_| None).collect()
}
