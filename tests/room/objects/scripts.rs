//! What scenes can say of objects and moves, and what they cannot.

use super::*;

#[test]
fn the_holds_of_the_shipped_scenes_take_at_any_latency() {
    for (name, hands, at) in
        [("handshake", 2, 6.0), ("closed-hold", 4, 11.0), ("circle-dance", 8, 8.0)]
    {
        for link in links() {
            play(&shipped(name), link, |now, screen| {
                let holds = screen.players().flat_map(|player| player.holds);
                assert!(
                    now != at || holds.filter(|hold| hold.held().is_some()).count() == hands,
                    "{name}, {}",
                    describe(link)
                );
            });
        }
    }
}

#[test]
fn objects_are_spawned_moved_disabled_and_deleted_on_cue() {
    let scene = written(
        r#"player = [{ name = "ada" }, { name = "ben", position = [2, 0, 0] }]
        object = [
            { name = "rail", shape = "capsule", radius = 0.02, length = 1, position = [0, 1, 3] },
            { name = "kite", shape = "plane", size = [0.5, 0.5], position = [0, 2, 1], movable = true },
        ]
        change = [
            { at = 1, object = "kite", action = "spawn", player = "ben" },
            { at = 2, object = "rail", action = "move", position = [0, 1, 4] },
            { at = 2, object = "rail", action = "disable" },
            { at = 3, object = "kite", action = "move", position = [0, 3, 1], player = "ada" },
            { at = 3, object = "rail", action = "enable" },
            { at = 7, object = "kite", action = "delete", player = "ben" },
            { at = 7, object = "rail", action = "delete" },
        ]"#,
    );
    let mut seen = Vec::new();
    play(&scene, Link::with_latency(0.2), |now, screen| {
        if [0.5, 2.5, 6.5, 8.0].contains(&now) {
            let [rail, kite] = [0, 1].map(|index| scene.props()[index].find(screen.objects()));
            let rail = rail.map(|it| (it.pose().position.z, it.is_enabled()));
            seen.push((rail, kite.map(|it| (it.pose().position.y.round(), it.owner().unwrap()))));
        }
    });
    let expected = [
        (Some((3.0, true)), None),
        (Some((4.0, false)), Some((2.0, BEN))),
        (Some((4.0, true)), Some((0.0, ADA))),
        (None, None),
    ];
    assert_eq!(seen, expected.map(|both| [both; 2]).concat());
}

#[test]
fn a_hand_takes_an_object_by_its_grip_point() {
    let scene = written(
        r#"player = [{ name = "ada" }]
        hold = [{ player = "ada", hand = "right", target = "Mug", from = 0, to = 2 }]
        [[object]]
        name = "mug"
        shape = "capsule"
        radius = 0.04
        length = 0.05
        movable = true
        grip = [{ position = [-0.09, 0, 0], palm = [1, 0, 0] }]"#,
    );
    play(&scene, Link::default(), |now, screen| {
        let palm = thing(screen).pose().local(palm(screen, ADA, Side::Right).unwrap());
        assert!(now != 1.0 || palm.distance(Vec3::X * -0.09) < 0.001, "{palm}");
    });
}

#[test]
fn a_trace_has_each_object_by_name() {
    let replay = play(&shipped("throw-and-catch"), Link::default(), |_, _| {});
    let (mut line, screen) = (Vec::new(), replay.room().peer(BEN).unwrap());
    handfast::trace::write_screen(&mut line, 0.0, screen, |_| true).unwrap();
    let line: serde_json::Value = serde_json::from_slice(&line).unwrap();
    assert!((line["objects"]["ball"][1].as_f64().unwrap() - 0.06).abs() < 0.002);
}

#[test]
fn a_wrong_table_is_refused_with_its_line_and_cause() {
    let ball = r#"name = "ball", shape = "sphere", radius = 0.1"#;
    let object = |keys: &str| format!(r#"object = [{{ name = "o", {keys} }}]"#);
    let timed = |table: &str, keys: &str| {
        format!(
            "{table} = [{{ player = \"ada\", from = 1, to = 2, {keys} }}]\nobject = [{{ {ball} }}]"
        )
    };
    let change = |keys: &str| format!("change = [{{ at = 1, {keys} }}]\nobject = [{{ {ball} }}]");
    for (table, cause) in [
        (object(r#"shape = "sphere", radius = 0"#), "radius must be from 0.001"),
        (object(r#"shape = "sphere", radius = nan"#), "radius must be from 0.001"),
        (object(r#"shape = "box", size = [1, -1, 1]"#), "size must be from 0.001"),
        (object(r#"shape = "capsule", radius = 1"#), "\"length\" is missing"),
        (object(r#"shape = "sphere", radius = 1, length = 2"#), "no measure of a sphere"),
        (object(r#"shape = "spere", radius = 1"#), "did you mean \"sphere\""),
        (object(r#"shape = "sphere", radius = 1, two_handed_scale = [2, 1]"#), "scales must rise"),
        (
            object(r#"shape = "sphere", radius = 1, movable = true, climbable = true"#),
            "not movable",
        ),
        (format!("object = [{{ {ball} }}, {{ {ball} }}]"), "repeats \"ball\""),
        (timed("hold", r#"hand = "left", target = "bal""#), "did you mean \"ball\""),
        (timed("hold", r#"hand = "left", slide = [1.5, 3]"#), "two rising times from 1 to 2"),
        (timed("hold", r#"hand = "left", within = 0.1"#), "needs a \"target\""),
        (timed("reach", r#"hand = "left", palm = [0, 0, 0]"#), "must be a direction"),
        (timed("reach", r#"hand = "left", palm = [0, 1, 0], fingers = [0, 2, 0]"#), "differs"),
        (timed("walk", r#"follow = "ada""#), "another player"),
        (timed("walk", "velocity = [0, 0, 500]"), "at most 100 m/s"),
        (change(r#"object = "ball", action = "spawn""#), "\"player\" is missing"),
        (change(r#"object = "bell", action = "delete""#), "unknown object"),
    ] {
        let text = format!("player = [{{ name = \"ada\" }}]\n{table}");
        let error = Scene::parse("wrong.toml", &text).expect_err(&table).to_string();
        assert!(error.starts_with("wrong.toml:2: ") && error.contains(cause), "{table}: {error}");
    }
}
