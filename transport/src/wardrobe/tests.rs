//! Two peers in the simulated room: one wears avatars, the other has a wardrobe.

use std::time::{Duration, Instant};

use handfast::{
    Event, Input, Settings,
    ik::{Bone, Skeleton},
    net,
    sim::{Link, Room},
};
use serde_json::{Map, json};
use tempfile::TempDir;

use super::*;

const WEARER: PlayerId = PlayerId(1);
const VIEWER: PlayerId = PlayerId(2);

/// A VRM file of the mannequin's bones.
fn vrm(name: &str, may_redistribute: bool) -> Vec<u8> {
    let skeleton = Skeleton::mannequin();
    let node = |bone: Bone| {
        let parent = bone.parent().map(|parent| skeleton.rest(parent)).unwrap_or_default();
        let children = Bone::ALL.into_iter().filter(|child| child.parent() == Some(bone));
        let children: Vec<_> = children.map(|child| child as usize).collect();
        json!({"translation": skeleton.rest(bone) - parent, "children": children})
    };
    let bones = Bone::ALL.map(|bone| (bone.name().to_owned(), json!({"node": bone as usize})));
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": Vec::from(Bone::ALL.map(node)),
        "extensions": {"VRMC_vrm": {
            "specVersion": "1.0",
            "meta": {"name": name, "allowRedistribution": may_redistribute, "avatarPermission": "everyone"},
            "humanoid": {"humanBones": Map::from_iter(bones)},
        }},
    });
    file.to_string().into_bytes()
}

struct Meeting {
    room: Room,
    wardrobe: Wardrobe,
    now: f64,
}

impl Meeting {
    fn new(cache: &TempDir) -> Self {
        let mut room = Room::new(Link::with_latency(0.05));
        for id in [WEARER, VIEWER] {
            room.join(Peer::new(id, &Skeleton::mannequin(), Settings::default()));
        }
        Self { room, wardrobe: Wardrobe::new(cache.path(), 1 << 20), now: 0.0 }
    }

    /// Changes the wearer's avatar. Returns what the viewer gets, or why the wearer is refused.
    fn show(&mut self, file: &[u8], rights: AvatarRights) -> Result<Outfit, AvatarRefusal> {
        let offer = AvatarOffer::file(file, rights).unwrap();
        self.room.peer_mut(WEARER).unwrap().set_avatar(&Skeleton::mannequin(), Some(offer));
        let deadline = Instant::now() + Duration::from_secs(60);
        while Instant::now() < deadline {
            self.now += 0.01;
            self.room.step(self.now, |_| Input::default());
            if let Some(outfit) = self.wardrobe.update(self.room.peer_mut(VIEWER).unwrap()) {
                return Ok(outfit);
            }
            for event in self.room.peer(WEARER).unwrap().events() {
                if let Event::Network(net::Event::AvatarRefused { reason, .. }) = event {
                    return Err(*reason);
                }
            }
            thread::sleep(Duration::from_millis(1));
        }
        panic!("nothing came of it");
    }
}

#[test]
fn an_avatar_travels_once_and_can_be_changed() {
    let (cache, fox, owl) = (TempDir::new().unwrap(), vrm("fox", true), vrm("owl", true));
    for cached in [false, true] {
        let mut meeting = Meeting::new(&cache);
        for (file, name) in [(&fox, "fox"), (&owl, "owl")] {
            let outfit = meeting.show(file, AvatarRights::Redistributable).unwrap();
            assert_eq!((outfit.player, outfit.cached, &*outfit.file), (WEARER, cached, &file[..]));
            assert_eq!(outfit.avatar.licence().title(), Some(name));
        }
        let sent = meeting.room.peer(WEARER).unwrap().traffic().bytes_sent;
        assert_eq!(sent < (fox.len() + owl.len()) as u64, cached);
    }
}

#[test]
fn an_avatar_reaches_the_disk_only_if_both_its_wearer_and_its_licence_allow() {
    let cache = TempDir::new().unwrap();
    let mut meeting = Meeting::new(&cache);
    meeting.show(&vrm("fox", false), AvatarRights::Redistributable).unwrap();
    meeting.show(&vrm("owl", true), AvatarRights::ConfirmedByWearer).unwrap();
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_wearer_of_an_unusable_file_is_told() {
    let cache = TempDir::new().unwrap();
    let outcome = Meeting::new(&cache).show(b"no avatar", AvatarRights::Redistributable);
    assert_eq!(outcome.err(), Some(AvatarRefusal::Unusable));
}

#[test]
fn a_wearer_confirms_once_for_each_file_whose_licence_is_silent() {
    let cache = TempDir::new().unwrap();
    let offer = |file: &[u8]| {
        let avatar = Avatar::from_bytes("file", file, &Default::default()).unwrap();
        Wardrobe::new(cache.path(), 0).offer(file, avatar.licence()).map(|o| o.may_be_stored())
    };
    let (free, fox, owl) = (vrm("free", true), vrm("fox", false), vrm("owl", false));
    assert_eq!([offer(&free), offer(&fox)], [Ok(true), Err(Error::Unconfirmed)]);
    Wardrobe::new(cache.path(), 0).confirm(&fox).unwrap();
    assert_eq!([offer(&fox), offer(&owl)], [Ok(false), Err(Error::Unconfirmed)]);
}

#[test]
fn an_avatar_that_only_its_author_may_wear_is_not_sent_unasked() {
    let cache = TempDir::new().unwrap();
    let file = String::from_utf8(vrm("own", true)).unwrap().replace("everyone", "onlyAuthor");
    let avatar = Avatar::from_bytes("file", file.as_bytes(), &Default::default()).unwrap();
    let offer = Wardrobe::new(cache.path(), 0).offer(file.as_bytes(), avatar.licence());
    assert_eq!(offer, Err(Error::Unconfirmed));
}

#[test]
fn the_wearer_of_an_avatar_over_the_budget_is_told() {
    let cache = TempDir::new().unwrap();
    let mut meeting = Meeting::new(&cache);
    meeting.wardrobe.budget.nodes = 10;
    let outcome = meeting.show(&vrm("large", true), AvatarRights::Redistributable);
    assert_eq!(outcome.err(), Some(AvatarRefusal::OverBudget));
}
