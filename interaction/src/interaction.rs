use handfast_ik::{Bone, Side};

use crate::body::{Bodies, HandIndex};
use crate::consent::Shaken;
use crate::contact::Contact;
use crate::handling::Handling;
use crate::own::{Moment, OwnHand};
use crate::scene::Scene;
use crate::shake::Shake;
use crate::{
    Consent, Event, Grip, HandInput, Hold, HoldState, Magnet, Objects, Player, PlayerId, Release,
    Settings, ShownPose, Target, walk,
};

/// A longer frame counts as this many seconds, so that a stall does not skip a blend.
const LONGEST_FRAME: f32 = 0.1;

/// Magnetization on one player's screen, over poses that the host replicates by its own means.
///
/// Each frame: pass on what arrived ([`receive_hold`](Self::receive_hold),
/// [`receive_consent`](Self::receive_consent)), call [`step`](Self::step), draw
/// [`shown`](Self::shown), and send [`own_holds`](Self::own_holds) and
/// [`consent`](Self::consent) if they changed.
#[derive(Debug)]
pub struct Interaction {
    pub(crate) me: PlayerId,
    settings: Settings,
    now: Option<f64>,
    pub(crate) bodies: Bodies,
    pub(crate) objects: Objects,
    pub(crate) handling: Handling,
    own: [OwnHand; 2],
    shakes: [Shake; 2],
    pub(crate) events: Vec<Event>,
    /// Raised between two steps, and reported with the next.
    queued: Vec<Event>,
    /// The setting that the last frame was drawn with.
    pub(crate) magnet: Magnet,
    /// The hands that are linked to something or fading, in order.
    pub(crate) arms: Vec<HandIndex>,
    pub(crate) contact: Contact,
    /// Scratch space for walking.
    linked: Vec<bool>,
}

impl Interaction {
    /// The screen of the player `me`, with the default [`Consent`].
    pub fn new(me: PlayerId, settings: Settings) -> Self {
        let mut bodies = Bodies::default();
        bodies.entry(me);
        Self {
            me,
            settings,
            now: None,
            bodies,
            objects: Objects::new(me),
            handling: Handling::default(),
            own: Default::default(),
            shakes: Default::default(),
            events: Vec::new(),
            queued: Vec::new(),
            magnet: settings.magnet,
            arms: Vec::new(),
            contact: Contact::default(),
            linked: Vec::new(),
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
        for body in &mut self.bodies.all {
            (body.present, body.visible) = (false, false);
        }
        for player in players.into_iter().filter(|player| player.pose.is_finite()) {
            let blocked = self.consent().is_blocked(player.id);
            self.bodies.entry(player.id).update(&player, blocked);
        }
        self.advance(now, hands);
    }

    fn advance(&mut self, now: f64, hands: &[HandInput; 2]) {
        let elapsed = self.now.replace(now).map_or(0.0, |last| (now - last) as f32);
        let elapsed = if elapsed > 0.0 { elapsed.min(LONGEST_FRAME) } else { 0.0 };
        self.events.clear();
        self.events.append(&mut self.queued);

        self.update_holds(now, hands, elapsed);
        let magnet = self.settings.magnet;
        if magnet == Magnet::On {
            walk::predict(
                &mut self.bodies,
                &self.objects,
                self.me,
                &self.settings,
                elapsed,
                &mut self.linked,
            );
        }
        self.carry_objects(now);
        self.update_links(elapsed);
        self.lean_holders(magnet == Magnet::On, elapsed);
        match magnet {
            // With magnetization off there are no links, and only fades are left to finish.
            Magnet::On | Magnet::Off => self.solve_contact(elapsed),
            Magnet::Basic => self.solve_basic(elapsed),
        }
        for at in &self.arms {
            self.bodies.all[at.body].solved = true;
        }
        if magnet == Magnet::On {
            self.seat_objects();
            self.close_fingers(elapsed);
        }
        self.feel(elapsed);
    }

    fn update_holds(&mut self, now: f64, hands: &[HandInput; 2], elapsed: f32) {
        let mine = self.my_hands();
        for at in mine {
            self.watch_for_shake(at, hands[at.side].grip, elapsed);
        }
        for at in self.bodies.hands().filter(|at| !mine.contains(at)) {
            let time = self.bodies.all[at.body].time;
            self.bodies[at].catch_up(time, elapsed);
            self.judge(at, Release::LetGo);
        }
        for at in mine {
            let mut own = self.own[at.side];
            let moment = Moment {
                scene: self.scene(),
                at,
                input: hands[at.side],
                settings: &self.settings,
                elapsed,
            };
            let hold =
                if self.bodies.all[at.body].present { own.decide(moment) } else { Hold::Free };
            self.own[at.side] = own;
            let hand = &mut self.bodies[at];
            if hold != hand.state.hold {
                hand.state =
                    HoldState { version: hand.state.version.wrapping_add(1), time: now, hold };
                hand.catch_up(None, elapsed);
            }
            self.judge(at, own.release.unwrap_or(Release::LetGo));
        }
        self.forget_shaken();
    }

    pub(crate) fn scene(&self) -> Scene<'_> {
        Scene { bodies: &self.bodies, objects: &self.objects }
    }

    fn my_hands(&self) -> [HandIndex; 2] {
        let body = self.bodies.position(self.me).expect("my own body is never removed");
        Side::BOTH.map(|side| HandIndex { body, side })
    }

    /// The pose to draw; `None` for a player who is blocked or was not in the last step.
    pub fn shown(&self, player: PlayerId) -> Option<&ShownPose> {
        self.bodies
            .present(player)
            .filter(|_| !self.consent().is_blocked(player))
            .map(|body| &body.shown)
    }

    /// What happened in the last step.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// What a hand does on this screen: [`Hold::Free`] if its claim is refused or impossible.
    pub fn hold(&self, player: PlayerId, side: Side) -> Hold {
        self.bodies.get(player).map_or(Hold::Free, |body| body.hands[side].hold)
    }

    /// Every hand that holds something on this screen, in order of player.
    pub fn grips(&self) -> impl Iterator<Item = Grip> {
        self.bodies.hands().filter_map(|at| {
            let target = self.bodies[at].hold.held()?;
            Some(Grip { player: self.bodies.all[at.body].id, side: at.side, target })
        })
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
        self.own[side].magnetization
    }

    /// The states of my hands, by [`Side`]. Everyone needs the newest version of each; it does no
    /// harm if states are repeated, reordered or skipped on the way.
    pub fn own_holds(&self) -> [HoldState; 2] {
        self.my_hands().map(|at| self.bodies[at].state)
    }

    /// Takes in another player's [`own_holds`](Self::own_holds). An old state is ignored, and one
    /// whose numbers are not poses counts as letting go.
    pub fn receive_hold(&mut self, player: PlayerId, side: Side, state: HoldState) {
        if player == self.me {
            return;
        }
        let hand = &mut self.bodies.entry(player).hands[side];
        if !hand.heard || state.is_newer_than(&hand.state) {
            hand.state = HoldState { hold: state.hold.checked().unwrap_or_default(), ..state };
            (hand.heard, hand.waited) = (true, 0.0);
        }
    }

    /// Who may touch me where, and which holds I have shaken off.
    pub fn consent(&self) -> &Consent {
        &self.bodies.all[self.my_hands()[0].body].consent
    }

    /// Changes who may touch me. Holds that it forbids end with the next step.
    pub fn set_consent(&mut self, mut consent: Consent) {
        let own = &mut self.bodies.entry(self.me).consent;
        consent.shaken = own.shaken.take();
        *own = consent;
    }

    /// Takes in another player's [`consent`](Self::consent). Until then the default applies.
    pub fn receive_consent(&mut self, player: PlayerId, consent: Consent) {
        if player != self.me {
            self.bodies.entry(player).consent = consent;
        }
    }

    /// Ends every hold on me. The holders have to open their hands before they can take hold again.
    pub fn shake_off(&mut self) {
        self.shake_off_parts(|_| true);
    }

    fn watch_for_shake(&mut self, at: HandIndex, closed: bool, elapsed: f32) {
        let me = &self.bodies.all[at.body];
        let palm = me.base[Bone::UpperChest].local(me.base_palm(at.side).position);
        if self.shakes[at.side].watch(palm, elapsed) && !closed && self.settings.shake_gesture {
            let arm = at.side.shoulder()..=at.side.hand();
            self.shake_off_parts(|bone| arm.contains(&bone));
        }
    }

    fn shake_off_parts(&mut self, shakes: impl Fn(Bone) -> bool) {
        for at in self.bodies.hands() {
            let hand = &self.bodies[at];
            if matches!(hand.hold.held(), Some(Target::Body(held, bone)) if held == self.me && shakes(bone))
            {
                let shaken = Shaken {
                    player: self.bodies.all[at.body].id,
                    side: at.side,
                    version: hand.state.version,
                };
                // With more holders than the list has room for, the rest end on my screen alone.
                let _ = self.bodies.entry(self.me).consent.shaken.try_push(shaken);
                self.bodies[at].ended = Some(Release::ShakenOff);
            }
        }
    }

    /// Drops the holds that I shook off from my consent, once their holders have let go.
    fn forget_shaken(&mut self) {
        let mut shaken = self.bodies.entry(self.me).consent.shaken.take();
        shaken.retain(|shaken| {
            self.bodies
                .get(shaken.player)
                .is_some_and(|body| body.hands[shaken.side].ended.is_some())
        });
        self.bodies.entry(self.me).consent.shaken = shaken;
    }

    /// Forgets a player who has left, so that they can return with fresh versions.
    pub fn remove(&mut self, player: PlayerId) {
        self.objects.left(player);
        let Some(body) = (player != self.me).then(|| self.bodies.remove(player)).flatten() else {
            return;
        };
        for side in Side::BOTH {
            let grip = body.hands[side].hold.held().map(|target| Grip { player, side, target });
            self.queued.extend(grip.map(|grip| Event::Released(grip, Release::Gone)));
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
