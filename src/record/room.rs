use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use glam::Vec3;
use handfast_avatars::files::WriteOptions;
use handfast_avatars::{Avatar, MotionWriter};
use handfast_ik::{Bone, Side};

use super::RecordError;
use super::avatars::{self, Avatars};
use super::motion::MotionFile;
use super::props::Props;
use super::script::{Blank, End, Names, Script, quoted};
use crate::scene::{LONGEST, MOST_HOLDS, MOST_PLAYERS};
use crate::{Clasp, Hold, Peer, Player, PlayerId, Target};

/// Of each player's motion, in seconds. Poses are sent at half this rate.
const FRAME_TIME: f64 = 1.0 / 60.0;
/// A player's motion continues in a new file after this many seconds, well before it is too large
/// to be read.
const LONGEST_MOTION: f64 = 2.0 * 3600.0;
/// The files are brought up to date this often, in seconds.
const SAVE_EVERY: f64 = 0.5;

/// Records a room, as one player sees it, into a folder that plays as a [`Scene`].
///
/// The folder gets `scene.toml` with the holds and the objects that were held, and a BVH file of
/// each player's base pose, and the [avatars](Self::keep_avatar) that may be kept. Contact is not baked in, so the scene can be played at any latency.
/// Everyone is told for as long as the recording runs: see [`Peer::recorders`].
///
/// ```
/// # use handfast::{ik::*, record::RoomRecorder, scene::Scene, *};
/// # let (folder, body) = (tempfile::tempdir()?, Skeleton::mannequin());
/// # let mut peer = Peer::new(PlayerId(1), &body, Settings::default());
/// # let (now, input) = (0.0, Input::pose(Pose::rest(&body)));
/// let mut recorder = RoomRecorder::start(&folder, &mut peer)?;
/// // On every frame:
/// peer.step(now, &input);
/// recorder.record(now, &peer)?;
/// // At the end:
/// let scene = Scene::open(recorder.finish(&mut peer)?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`Scene`]: crate::scene::Scene
pub struct RoomRecorder {
    script: Script,
    duration: End,
    names: Names,
    cast: BTreeMap<PlayerId, Member>,
    props: Props,
    avatars: Avatars,
    /// How many the scene has by now.
    players: usize,
    holds: usize,
    /// The caller's time at the scene's 0.
    start: Option<f64>,
    /// On the scene's clock.
    time: f64,
    saved_at: f64,
}

/// A player, from when they appear until they go or change their body.
struct Member {
    name: String,
    motion: MotionFile,
    leaves: End,
    /// The name of their files without an ending, and the place for their avatar's, until it is kept.
    undressed: Option<(String, Blank)>,
    /// What each hand holds, as the scene names it.
    holds: [Option<OpenHold>; 2],
}

/// A `[[hold]]` that has not ended yet.
struct OpenHold {
    target: String,
    clasp: Option<Clasp>,
    end: End,
}

impl RoomRecorder {
    /// Starts recording into `folder`, which is made if need be and must not hold a recording yet,
    /// and tells everyone in `peer`'s room.
    pub fn start(folder: impl AsRef<Path>, peer: &mut Peer) -> Result<Self, RecordError> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(RecordError::at(folder))?;
        let mut script = Script::create(folder.join("scene.toml"))?;
        let duration = script.append_lasting("version = 1\n", "duration", 0.0)?;
        peer.set_recording(true);
        let (names, cast, props, avatars) = Default::default();
        Ok(Self {
            script,
            duration,
            names,
            cast,
            props,
            avatars,
            players: 0,
            holds: 0,
            start: None,
            time: 0.0,
            saved_at: 0.0,
        })
    }

    /// Adds what `peer` shows after its step at `now`, in seconds. The scene begins when someone
    /// is first seen. After an error, [`finish`](Self::finish): the scene plays up to there.
    pub fn record(&mut self, now: f64, peer: &Peer) -> Result<(), RecordError> {
        if self.start.is_none() && peer.players().next().is_none() {
            return Ok(());
        }
        let time = self.time.max(now - *self.start.get_or_insert(now));
        self.check_room(time <= LONGEST)?;
        self.time = time;
        self.dismiss(peer)?;
        for player in peer.players() {
            match self.cast.get_mut(&player.id) {
                Some(member) => member.motion.push(time, player.base, &[])?,
                None => self.admit(&player)?,
            }
        }
        for player in peer.players() {
            Side::BOTH.into_iter().try_for_each(|side| self.follow_hold(peer, &player, side))?;
        }
        if time - self.saved_at >= SAVE_EVERY { self.save() } else { Ok(()) }
    }

    /// Puts the `avatar` that `player` wears into the recording, if it may be kept. Call it after
    /// [`record`](Self::record), on every frame if you like: it is written once.
    ///
    /// Another player's is kept only if both its licence and its wearer let it be passed on, and
    /// one's own unless its licence forbids that. The rest play as mannequins of their build.
    pub fn keep_avatar(
        &mut self,
        peer: &Peer,
        player: PlayerId,
        avatar: &Avatar,
    ) -> Result<(), RecordError> {
        let Some(member) = self.cast.get_mut(&player) else { return Ok(()) };
        let is_due = member.undressed.is_some()
            && avatars::is_worn(avatar, member.motion.skeleton())
            && avatars::may_keep(peer, player, avatar);
        let Some((stem, blank)) = member.undressed.take_if(|_| is_due) else { return Ok(()) };
        match self.avatars.write(avatar, &self.script.path().with_file_name(stem))? {
            Some(file) => self.script.fill(blank, &avatar_line(&file)),
            None => Ok(()),
        }
    }

    /// Completes the files, tells everyone that the recording is over, and gives the scene's path.
    pub fn finish(mut self, peer: &mut Peer) -> Result<PathBuf, RecordError> {
        peer.set_recording(false);
        let saved = self.save();
        let closed = self.cast.into_values().map(|member| member.motion.finish());
        let closed = closed.fold(Ok(()), Result::and);
        saved?;
        closed?;
        let path = self.script.finish()?;
        if self.players == 0 {
            fs::remove_file(&path).map_err(RecordError::at(&path))?;
            return Err(RecordError::Nobody(path));
        }
        Ok(path)
    }

    fn check_room(&self, has_room: bool) -> Result<(), RecordError> {
        has_room.then_some(()).ok_or_else(|| RecordError::Full(self.script.path().to_owned()))
    }

    fn admit(&mut self, player: &Player) -> Result<(), RecordError> {
        self.check_room(self.players < MOST_PLAYERS)?;
        let name = self.names.claim(player.name, "player");
        // A name is anyone's text, so only its plain letters go into a path.
        let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
        let stem = format!("{:02}-{letters}", self.players + 1).trim_end_matches('-').to_owned();
        let file = format!("{stem}.bvh");
        let path = self.script.path().with_file_name(&file);
        let draft = WriteOptions::new().replace(false).draft(path)?;
        let writer = MotionWriter::new(draft, &Avatar::from(player.skeleton.clone()), FRAME_TIME)?;
        let mut motion = MotionFile::new(writer, player.skeleton, FRAME_TIME);
        motion.push(self.time, player.base, &[])?;
        motion.flush()?;
        let table = format!(
            "\n[[player]]\nname = {}\nmotion = \"{file}\"\nscale = 1.0\nenters = {:.3}\n",
            quoted(&name),
            self.time
        );
        let leaves = self.script.append_lasting(&table, "leaves", self.time)?;
        let blank = self.script.append_blank(avatar_line(&file).len())?;
        let undressed = Some((stem, blank));
        self.cast
            .insert(player.id, Member { name, motion, leaves, undressed, holds: [None, None] });
        self.players += 1;
        Ok(())
    }

    /// Ends the parts of those who have gone. A new body or a full file also starts a new part.
    fn dismiss(&mut self, peer: &Peer) -> Result<(), RecordError> {
        let has_gone = |&id: &PlayerId, member: &mut Member| {
            peer.player(id).is_none_or(|player| player.skeleton != member.motion.skeleton())
                || member.motion.duration() >= LONGEST_MOTION
        };
        for (_, member) in self.cast.extract_if(.., has_gone) {
            member.ends().try_for_each(|end| self.script.extend(end, self.time))?;
            member.motion.finish()?;
        }
        Ok(())
    }

    fn follow_hold(&mut self, peer: &Peer, player: &Player, side: Side) -> Result<(), RecordError> {
        let held = player.holds[side].held();
        let target = held.map(|target| self.name_of(target, peer)).transpose()?.flatten();
        let Some(member) = self.cast.get_mut(&player.id) else { return Ok(()) };
        let (hold, (spot, clasp)) = (&mut member.holds[side], manner(player.holds[side]));
        if let Some(old) =
            hold.take_if(|old| Some(&old.target) != target.as_ref() || old.clasp != clasp)
        {
            self.script.extend(old.end, self.time)?;
        }
        let Some(target) = target.filter(|_| hold.is_none()) else { return Ok(()) };
        let holder = member.name.clone();
        self.check_room(self.holds < MOST_HOLDS)?;
        if let Some(Target::Object(id)) = held
            && let Some(view) = peer.objects().get(id).filter(|_| !self.is_held(&target))
        {
            self.props.place(view, &holder, self.time, &mut self.script)?;
        }
        let table = format!(
            "\n[[hold]]\nplayer = {}\nhand = \"{}\"\ntarget = {}\n{}{}from = {:.3}\n",
            quoted(&holder),
            side.name(),
            quoted(&target),
            spot.map_or(String::new(), |spot| format!("spot = {spot:.4}\n")),
            clasp.map_or(String::new(), |clasp| format!("clasp = \"{clasp}\"\n")),
            self.time
        );
        let end = self.script.append_lasting(&table, "to", self.time)?;
        self.cast
            .entry(player.id)
            .and_modify(|member| member.holds[side] = Some(OpenHold { target, clasp, end }));
        self.holds += 1;
        Ok(())
    }

    fn is_held(&self, target: &str) -> bool {
        let mut holds = self.cast.values().flat_map(|member| member.holds.iter().flatten());
        holds.any(|hold| hold.target == target)
    }

    fn name_of(&mut self, target: Target, peer: &Peer) -> Result<Option<String>, RecordError> {
        match target {
            Target::Body(player, bone) => {
                Ok(self.cast.get(&player).map(|member| format!("{}.{}", member.name, bone.name())))
            }
            Target::Object(id) => peer
                .objects()
                .get(id)
                .map_or(Ok(None), |view| self.props.name(view, &mut self.script)),
        }
    }

    /// The motion goes first, so that the scene never outlasts it.
    fn save(&mut self) -> Result<(), RecordError> {
        self.saved_at = self.time;
        self.cast.values_mut().try_for_each(|member| member.motion.flush())?;
        let mut ends = self.cast.values().flat_map(Member::ends).chain([self.duration]);
        ends.try_for_each(|end| self.script.extend(end, self.time))
    }
}

fn avatar_line(file: &str) -> String {
    format!("avatar = \"{file}\"")
}

impl fmt::Debug for RoomRecorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoomRecorder").field("scene", &self.script.path()).finish_non_exhaustive()
    }
}

impl Member {
    fn ends(&self) -> impl Iterator<Item = End> {
        self.holds.iter().flatten().map(|hold| hold.end).chain([self.leaves])
    }
}

/// Where on a body a hand has closed, and in what clasp. Playback has no latency, so a hand left to
/// find the nearest skin could land on the other side.
fn manner(hold: Hold) -> (Option<Vec3>, Option<Clasp>) {
    match hold {
        Hold::Grabbed { target: Target::Body(_, bone), placement, clasp } => {
            // A scene refuses a clasp on anything else, whatever a peer has claimed.
            let is_hand = matches!(bone, Bone::LeftHand | Bone::RightHand);
            (Some(placement.position), clasp.filter(|_| is_hand))
        }
        _ => (None, None),
    }
}
