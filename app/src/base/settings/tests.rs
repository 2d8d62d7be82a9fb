use std::sync::atomic::{AtomicUsize, Ordering};

use bevy_handfast::prelude::{Bone, PlayerId};

use super::*;

const ADA: StoredId = StoredId(PlayerId(0xada));
const BEN: StoredId = StoredId(PlayerId(0xbe));

fn sound(text: &str) -> Settings {
    let (settings, faults) = read(text).unwrap();
    assert_eq!(faults, [""; 0], "{text}");
    settings
}

fn may_hold(settings: &Settings, player: StoredId, bone: Bone) -> bool {
    settings.consent().parts(player.0).contains(bone)
}

fn changed(text: &str, change: impl FnOnce(&mut Settings)) -> String {
    let before = read(text).unwrap().0;
    let mut after = before.clone();
    change(&mut after);
    let saved = update(text, &before, &after).unwrap();
    assert_eq!(read(&saved).unwrap().0, after, "{saved}");
    saved
}

#[test]
fn the_first_releases_file_keeps_its_meaning() {
    let text = include_str!("../../../../tests/released/settings.toml");
    let settings = sound(text);
    let now = settings.to_table();
    for (key, value) in text.parse::<toml::Table>().unwrap() {
        assert_eq!(now[&key], value);
    }
    assert!(settings.consent().is_blocked(BEN.0));
    let stranger = StoredId(PlayerId(1));
    assert!(
        may_hold(&settings, stranger, Bone::Chest) && !may_hold(&settings, stranger, Bone::Spine)
    );
    assert!(may_hold(&settings, ADA, Bone::Spine) && !may_hold(&settings, ADA, Bone::Chest));
}

#[test]
fn keys_and_words_are_read_in_any_case_but_names_keep_theirs() {
    let read = sound("Name = 'Ada'\r\n\r\nQUALITY = 'Low'\r\nsnap_turn = 30\nosc_in = 9000");
    let meant = Settings {
        name: "Ada".into(),
        quality: Quality::Low,
        snap_turn: 30.0,
        osc_in: "9000".into(),
        ..default()
    };
    assert_eq!(read, meant);
}

#[test]
fn a_fault_costs_only_its_setting_and_names_its_line() {
    let around = |fault| format!("touch = []\n{fault}\nblocked = ['{}']\nhost_port = 1", BEN.0);
    for (fault, cause) in [
        ("nmae = 'Ada'", "did you mean \"name\"?"),
        ("quality = 'hihg'", "did you mean \"high\"?"),
        ("quality = 'best'", "low, medium, high"),
        ("walking_speed = nan", "from 0.5 to 4"),
        ("vignette = 'yes'", "boolean"),
        ("name = Ada", "quoted"),
        ("name = \"Ada", "`name`"),
        ("name = [1,", "`name`"),
        ("name: Ada", "`name`"),
        ("name = 'Zo\u{fffd}'", "UTF-8"),
        ("avatar = \"C:\\Users\\me.vrm\"", "Windows path"),
        ("carries.wand = 'porp'", "did you mean \"prop\"?"),
    ] {
        let (settings, faults) = read(&around(fault)).unwrap();
        assert_eq!(settings, sound(&around("")), "{fault}");
        let [said] = &faults[..] else { panic!("{fault}: {faults:?}") };
        assert!(said.starts_with("line 2: ") && said.contains(cause), "{fault}: {said}");
    }
}

#[test]
fn a_fault_that_may_concern_consent_lets_nobody_touch() {
    for fault in [
        "toch = []",
        "touch = ['hnads']",
        "touch = 'none'",
        "touch = [",
        "banned = ['00000000000000aa']",
        "ignore = ['00000000000000aa']",
        "Blocked = ['00000000000000aa']",
        "blocked = ['00000000000000aa']",
        "[partners]\nada = []",
        "[partner]\n00000000000000aa = []",
        "[exceptions.00000000000000aa]\nhands = 'never'",
        "[carries]\ntouch = []",
        "[carries]\ntouch = 'none'",
    ] {
        let text = format!("name = 'Cy'\nblocked = ['{}']\n{fault}", BEN.0);
        let (settings, faults) = read(&text).unwrap();
        assert!(!may_hold(&settings, ADA, Bone::LeftHand) && !faults.is_empty(), "{fault}");
        assert!(settings.consent().is_blocked(BEN.0) && settings.name == "Cy", "{fault}");
    }
}

#[test]
fn another_versions_file_or_other_text_is_neither_read_nor_changed() {
    let settings = Settings::default();
    for (text, cause) in
        [("version = 2\nnew = 1", "version 2"), (&"prose\n".repeat(50), "not a file")]
    {
        assert!(read(text).unwrap_err().contains(cause));
        assert!(update(text, &settings, &settings).is_err());
    }
}

#[test]
fn saving_keeps_comments_spelling_and_faulty_lines() {
    let text = "# Mine\nName = 'Ada' # for now\nsnap_turn = fast\nqualty = 'low'\n\n[carries]\n# The wand\nW = 'prop'\n";
    let saved = changed(text, |it| {
        it.name = "Zoë \"Z\"".into();
        it.vignette = false;
        it.carries.insert("W".into(), Carries::Camera);
    });
    let expected = (text.replace("'Ada'", "'Zoë \"Z\"'").replace("'prop'", "\"camera\""))
        .replace("'low'\n", "'low'\nvignette = false\n");
    assert_eq!(saved, expected);
}

#[test]
fn a_list_keeps_its_comments_and_its_faulty_words() {
    let text =
        format!("blocked = [\n  '{}', # rude\n  '{}', # loud\n  'typo', # who?\n]", ADA.0, BEN.0);
    let saved = changed(&text, |it| it.blocked = [ADA, StoredId(PlayerId(u64::MAX))].into());
    assert!(
        ["0ada', # rude", "# loud", "'typo', # who?"].iter().all(|it| saved.contains(it)),
        "{saved}"
    );
}

#[test]
fn a_yes_to_one_part_leaves_the_others_to_the_general_rule() {
    let saved = changed("", |it| it.set_access(Some(ADA), Part::Waist, Access::Hold));
    let saved = changed(&saved, |it| it.set_access(None, Part::Hands, Access::No));
    assert!(
        may_hold(&sound(&saved), ADA, Bone::Spine)
            && !may_hold(&sound(&saved), ADA, Bone::LeftHand)
    );
    let saved = changed(&saved, |it| it.exceptions.clear());
    assert!(!may_hold(&sound(&saved), ADA, Bone::Spine));
}

#[test]
fn a_stored_torso_is_the_back_and_chest_until_one_is_changed_and_touching_is_no_holding() {
    let anyone = |text: &str| sound(text).consent().anyone();
    assert_eq!(anyone("touch = ['torso']"), Parts::TORSO);
    let saved = changed("touch = ['torso']", |it| it.set_access(None, Part::Chest, Access::Touch));
    assert_eq!(anyone(&saved), Parts::BACK | Parts::CHEST.touch_only());

    let text = format!("touch_only = ['head']\n[partners]\n{} = ['hands']", ADA.0);
    assert_eq!(sound(&text).consent().parts(ADA.0), Parts::HANDS);
    assert_eq!(sound(&text).consent().parts(BEN.0), Parts::HANDS | Parts::HEAD.touch_only());
    assert_eq!(read("touch_only = ['haed']").unwrap().0.consent().anyone(), Parts::NONE);
}

#[test]
fn a_condition_looks_at_the_settings_only_when_they_may_have_changed() {
    static LOOKS: AtomicUsize = AtomicUsize::new(0);
    let mut world = World::new();
    world.init_resource::<Settings>();
    let condition = world.register_system(super::changed(|it| {
        LOOKS.fetch_add(1, Ordering::Relaxed);
        it.vignette
    }));
    for (vignette, holds, looks) in
        [(None, true, 1), (None, false, 1), (Some(true), false, 2), (Some(false), true, 3)]
    {
        vignette.into_iter().for_each(|it| world.resource_mut::<Settings>().vignette = it);
        assert_eq!(world.run_system(condition).unwrap(), holds);
        assert_eq!(LOOKS.load(Ordering::Relaxed), looks);
    }
}

#[test]
fn a_change_that_a_faulty_line_would_undo_is_not_called_saved() {
    let text = "exceptions = 1\n[exceptions]\n0000000000000ada = { head = 'touch' }\n";
    let before = read(text).unwrap().0;
    let mut after = before.clone();
    after.set_access(Some(ADA), Part::Chest, Access::No);
    assert!(update(text, &before, &after).unwrap_err().contains("faulty line"));
}

/// `fuzz/run settings` runs this for longer.
#[test]
fn whatever_is_typed_is_read_and_a_change_to_it_is_kept() {
    const TYPED: &str = r#"name = "Ada" # me
snap_turn = 30
osc_in = 9000
touch = [
    "hands", # always
    "torso",
]
blocked = ["0000000000000ada"]
partners.00000000000000be = ["waist"]
[exceptions]
0000000000000ada = { head = "touch" }
[carries]
LHR-1 = "prop"
"#;
    for mut rng in mutate::rounds(200) {
        let mut bytes = TYPED.as_bytes().to_vec();
        (0..rng.u8(..4)).for_each(|_| mutate::mutate(&mut bytes, &mut rng));
        for _ in 0..rng.u8(..3) {
            let at = rng.usize(..bytes.len());
            bytes.splice(at..at + rng.usize(..2), rng.choice(*b"\"'[]{}=,.#\\ \r\nA"));
        }
        let text = String::from_utf8_lossy(&bytes);
        let Ok((before, _)) = read(&text) else { continue };
        let mut after = before.clone();
        after.set_access(rng.choice([None, Some(ADA)]).unwrap(), Part::Chest, Access::No);
        (after.name, after.blocked) = ("Ben".into(), [BEN].into());
        let Ok(saved) = update(&text, &before, &after) else { continue };
        let kept = read(&saved).unwrap_or_else(|cause| panic!("{cause}:\n{saved}")).0;
        // Saving may mend a fault.
        after.is_consent_unread &= kept.is_consent_unread;
        assert_eq!(kept, after, "{text}\nwas saved as\n{saved}");
    }
}
