use std::io::{self, BufWriter, Write};

use handfast_ik::Fingers;
use handfast_tracking::{
    Controls, DeviceKind, Performer, Source, Take, TakeError, TakeHeader, TakeReader, TakeWriter,
};

use super::*;

const CLEAN: &str = r#"{"format": "handfast-take", "version": 1}
{"t": 0.0, "trackers": {"head": [0, 1.5, 0, 0, 0, 0, 1], "leftHand": [1, 1, 0, 0, 0, 0, 1]}}
{"t": 1.0, "trackers": {"head": [2, 1.5, 0, 0, 0, 0, 1]}}
"#;

fn read(text: impl AsRef<[u8]>) -> Result<Take, TakeError> {
    Take::read(text.as_ref(), &Skeleton::mannequin())
}

/// Records `seconds` of the dance from six calibrated trackers.
fn record(output: impl Write, seconds: f64, controls: &Controls) -> io::Result<()> {
    let body = Skeleton::mannequin();
    let mut header = TakeHeader::default();
    header.performer = Some(Performer::of(&body));
    let mut writer = TakeWriter::new(output, &header)?;
    for time in (0..=(seconds / STEP).round() as u32).map(|frame| f64::from(frame) * STEP) {
        writer.trackers(time, &Trackers::on(&dance(&body, time), 6), controls)?;
    }
    writer.finish().map(drop)
}

#[test]
fn a_take_is_interpolated_and_a_missing_role_is_lost() {
    let take = read(CLEAN).unwrap();
    assert_eq!(take.duration(), 1.0);
    let head = |time| take.at(time).trackers[Role::Head].unwrap().position.x;
    assert_eq!([head(-1.0), head(0.25), head(9.0)], [0.0, 0.5, 2.0]);
    assert_eq!(take.at(1.0).trackers[Role::LeftHand], None);
}

#[test]
fn the_origin_grips_and_fingers_come_back() {
    let mut controls = Controls::default();
    controls.origin = place(3.0, 4.0, 0.0);
    controls.grips = [false, true];
    controls.fingers = Some([Fingers::all(0.5), Fingers::all(1.0)]);
    let mut bytes = Vec::new();
    record(&mut bytes, 1.0, &controls).unwrap();
    let sample = read(&bytes).unwrap().at(0.5);
    assert_eq!(sample.controls, controls);
    assert!(worst_error(&sample.trackers, &dance(&Skeleton::mannequin(), 0.5), 6) < 2e-4);
}

#[test]
fn a_take_stands_on_the_floor_in_an_avatar_of_another_build() {
    let body = Skeleton::mannequin();
    let short_legs = |joint: Vec3| joint.with_y(joint.y - 0.5 * joint.y.min(0.9));
    let avatar = Skeleton::new(|bone| Some(short_legs(body.rest(bone)))).unwrap();
    let mut bytes = Vec::new();
    record(&mut bytes, 0.0, &Controls::default()).unwrap();
    let trackers = Take::read(&bytes[..], &avatar).unwrap().at(0.0).trackers;
    for role in [Role::Head, Role::Hips, Role::LeftFoot] {
        assert!(
            (trackers[role].unwrap().position.y - avatar.rest(role.bone()).y).abs() < 1e-4,
            "{role}"
        );
    }
}

#[test]
fn a_raw_take_calibrates_from_its_lead_in_or_from_what_was_recorded() {
    let body = Skeleton::mannequin();
    let mut live = Studio::new(&body, &body, 8, 1);
    let new = || TakeWriter::new(Vec::new(), &TakeHeader::default()).unwrap();
    let [mut with_lead_in, mut with_calibration, mut with_neither] = [new(), new(), new()];
    for time in (-90..90).map(|frame| f64::from(frame) * STEP) {
        let devices = live.worn.devices(&dance(&body, time), STEP as f32);
        live.tracking.update(time, &devices);
        let controls = Controls::default();
        with_lead_in.devices(time, &devices, None, &controls).unwrap();
        if time >= 0.0 {
            with_calibration
                .devices(time, &devices, live.tracking.calibration(), &controls)
                .unwrap();
            with_neither.devices(time, &devices, None, &controls).unwrap();
        }
    }
    for writer in [with_lead_in, with_calibration] {
        let take = read(writer.finish().unwrap()).unwrap();
        assert!(worst_error(&take.at(0.5).trackers, &dance(&body, 0.5), 8) < 0.005);
    }
    assert!(matches!(read(with_neither.finish().unwrap()), Err(TakeError::Uncalibrated)));
}

#[test]
fn devices_keep_their_kind_source_and_odd_serials() {
    let pose = Isometry::IDENTITY;
    let devices = [
        Device::new("a \"NaN\" é\n", pose).with_kind(DeviceKind::Labelled(Role::Hips)),
        Device::new("head", pose).with_kind(DeviceKind::Prop).with_source(Source::Vmc),
    ];
    let mut writer = TakeWriter::new(Vec::new(), &TakeHeader::default()).unwrap();
    for time in [0.0, 1.0] {
        writer.devices(time, &devices, None, &Controls::default()).unwrap();
    }
    let bytes = writer.finish().unwrap();
    let lines: Vec<_> =
        TakeReader::new(&bytes[..]).unwrap().map(|line| line.unwrap().devices).collect();
    assert_eq!(lines, [&devices, &devices]);
}

#[test]
fn a_take_stays_readable_through_thousands_of_passing_devices() {
    let at = |number: u32| {
        let device =
            |serial: String| Device::new(serial, Isometry::IDENTITY).with_source(Source::Vmc);
        [device("constant".into()), device(format!("passing {number}"))]
    };
    let mut writer = TakeWriter::new(Vec::new(), &TakeHeader::default()).unwrap();
    for number in 0..10_000 {
        writer.devices(number.into(), &at(number), None, &Controls::default()).unwrap();
    }
    let bytes = writer.finish().unwrap();
    let lines = TakeReader::new(&bytes[..]).unwrap().map(|line| line.unwrap().devices);
    assert!(lines.eq((0..10_000).map(at)));
}

#[test]
fn a_take_cut_at_any_byte_keeps_every_whole_line() {
    let first_line_ends = CLEAN.find("}}\n").unwrap() + 2;
    for cut in first_line_ends..CLEAN.len() - 1 {
        assert_eq!(read(&CLEAN[..cut]).unwrap().samples().len(), 1, "cut at {cut}");
    }
    assert_eq!(read(format!("{CLEAN}\0\0\0\0")).unwrap().samples().len(), 2);
}

#[test]
fn a_full_disk_is_an_error_that_keeps_what_was_written() {
    let mut disk = [0; 100_000];
    assert!(record(BufWriter::new(&mut disk[..]), 60.0, &Controls::default()).is_err());
    let whole_lines = disk.iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(read(disk).unwrap().samples().len(), whole_lines - 1);
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean = read(CLEAN).unwrap();
    for variant in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("\n{}", CLEAN.replace('\n', " \n\n")),
        CLEAN.to_uppercase(),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace(r#""t":"#, r#""note": [1], "t":"#),
    ] {
        assert_eq!(read(&variant).unwrap().samples(), clean.samples(), "{variant}");
    }
}

#[test]
fn a_sample_that_is_not_finite_is_a_lost_tracker() {
    for number in ["NaN", "-Infinity", "null", "1e999", "1e39"] {
        let take = read(CLEAN.replace("[1, 1,", &format!("[{number}, 1,"))).unwrap();
        let roles: Vec<_> = take.at(0.0).trackers.iter().map(|(role, _)| role).collect();
        assert_eq!(roles, [Role::Head], "{number}");
    }
}

#[test]
fn a_bad_take_names_its_line_and_cause() {
    for (text, cause) in [
        (String::new(), "not a take"),
        ("HIERARCHY\nROOT hips\n".into(), "not a take"),
        (CLEAN.chars().flat_map(|letter| [letter, '\0']).collect(), "UTF-8"),
        (CLEAN.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (CLEAN.replace("trackers", "tracers"), "no trackers"),
        (
            CLEAN.replace("leftHand", "leftHnad"),
            r#"line 2: no tracker role is called "leftHnad"; did you mean "leftHand"?"#,
        ),
        (CLEAN.replace("[2, 1.5,", "[2,"), r#"line 3: "head" must be seven numbers"#),
        (CLEAN.replace("1.0", "-1.0"), "line 3: time goes back"),
        (CLEAN.replace("[2, 1.5,", "[2, 1, 5,"), r#"line 3: "head" must be seven numbers"#),
        (CLEAN.replace("0.0,", r#"0.0, "origin": [0, 0, 0],"#), r#""origin" must be seven"#),
        (CLEAN.replace("0.0,", r#"0.0, "grips": [true, true, true],"#), "invalid length 3"),
        (CLEAN.replace("0.0,", r#"0.0, "fingers": [[0], [0]],"#), "invalid length 1"),
        (CLEAN.replacen("1}", r#"1, "tPose": {"head": [0, 1, 5, 0]}}"#, 1), "invalid length 4"),
        (CLEAN.replace("\"t\": 0.0,", ""), r#"line 2: its time "t" is missing"#),
        (CLEAN.replace('\n', "\r"), "CR alone"),
        (CLEAN.replacen("}}", "", 1), "line 2: not a JSON object"),
        (CLEAN.replace("0.0", &"[".repeat(100_000)), "line 2: not a JSON object"),
        (CLEAN.replace("0.0", &" ".repeat(1 << 20)), "line 2: the line is over 1 MiB"),
    ] {
        let error = read(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause:?} is not in {error:?}");
    }
}

/// 30 lines of a standing body, with lengths and times multiplied, as trackers or as devices.
fn standing_take(key: &str, lengths: f32, times: f64) -> String {
    let body = Skeleton::mannequin();
    let pose = |role: Role| (role.name(), Isometry::at(body.rest(role.bone()) * lengths));
    let poses = std::collections::BTreeMap::from(Role::ALL.map(pose));
    let line = |frame| serde_json::json!({"t": f64::from(frame) * STEP * times, key: poses});
    let lines = (0..30).map(|frame| format!("{}\n", line(frame)));
    CLEAN.lines().next().unwrap().to_owned() + "\n" + &lines.collect::<String>()
}

#[test]
fn a_take_in_other_units_is_refused() {
    for key in ["trackers", "devices"] {
        assert!(read(standing_take(key, 1.0, 1.0)).is_ok());
        for (lengths, times, cause) in [
            (100.0, 1.0, "not in metres"),
            (3.28, 1.0, "not in metres"),
            (39.4, 1.0, "not in metres"),
            (1000.0, 1.0, "not in metres"),
            (1.0, 1e3, "not in seconds"),
            (1.0, 1e9, "not in seconds"),
        ] {
            let error = read(standing_take(key, lengths, times)).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
    let short = CLEAN.replace("1.5", "150");
    assert!(matches!(read(short), Err(TakeError::Units(_))));
}

/// A head at this height and a hand 0.7 below it, at each of these times.
fn take_at(times: impl IntoIterator<Item = f64>, head: f32) -> String {
    let pose = |y: f32| format!("[0, {y}, 0, 0, 0, 0, 1]");
    let trackers = format!(r#"{{"head": {}, "leftHand": {}}}"#, pose(head), pose(head - 0.7));
    let lines =
        times.into_iter().map(|time| format!("\n{{\"t\": {time}, \"trackers\": {trackers}}}"));
    CLEAN.lines().next().unwrap().to_owned() + &String::from_iter(lines)
}

#[test]
fn milliseconds_are_noticed_at_any_rate_and_length() {
    let at_one_kilohertz = (0..200).map(f64::from).collect();
    for times in [at_one_kilohertz, vec![0.0, 11.1, 22.2], vec![500.0, 517.0, 533.0, 550.0]] {
        let error = read(take_at(times, 1.6)).unwrap_err().to_string();
        assert!(error.contains("not in seconds"), "{error}");
    }
}

#[test]
fn typed_poses_and_a_body_on_a_platform_are_not_taken_for_other_units() {
    let each_second = (0..60).map(f64::from).collect();
    for times in [each_second, vec![0.0, 12.0], vec![0.0, 10.0, 20.0], vec![0.0, 7.0, 19.0]] {
        assert!(read(take_at(times, 9.0)).is_ok());
    }
}

#[test]
fn times_keep_apart_and_in_order_whatever_their_size() {
    let take = read(take_at([0.0, 1e-45, 0.5, 3e38], 1.6)).unwrap();
    assert!(take.samples().iter().map(|sample| sample.time).eq([0.0, 0.5, 1.5]));
}

#[test]
fn a_pause_of_hours_is_cut_and_both_sides_are_kept() {
    let resumed = r#"{"t": 9001.5, "trackers": {"head": [3, 1.5, 0, 0, 0, 0, 1]}}"#;
    let take = read(format!("{CLEAN}{resumed}\n{}", resumed.replace("9001", "9002"))).unwrap();
    let times: Vec<_> = take.samples().iter().map(|sample| sample.time).collect();
    assert_eq!(times, [0.0, 1.0, 2.0, 3.0]);
}
