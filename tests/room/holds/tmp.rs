use super::clasps::*;
use super::*;
use handfast::Clasp;
use handfast::scene::Scene;
use handfast::sim::Replay;
#[test]
#[ignore]
fn dump() {
    let bodies = bodies();
    let mut out = Vec::new();
    for spec in std::env::var("P").unwrap().split(' ') {
        let n: Vec<usize> = spec.bytes().map(|b| (b - b'0') as usize).collect();
        let pair = Pair::clasped([&bodies[n[0]].1, &bodies[n[1]].1], Clasp::ALL[n[2]]);
        let v = PlayerId(*n.get(3).unwrap_or(&0) as u64);
        let s = pair.seen(v);
        let r = [0, 1].map(|i| s[i].shown[pair.sides[i].hand()].rotation);
        let d = r[0].conjugate() * r[1] * Vec3::X * pair.sides[1].sign();
        println!(
            "{spec}: {:?} {:?} crossing {:.2} facing {:.2}",
            pair.clasp(v),
            pair.flaws(v),
            d.z.atan2(d.x * pair.sides[0].sign()),
            (r[0] * Vec3::Y).dot(r[1] * Vec3::Y)
        );
        let inv = s[0].shown.palm(s[0].skeleton, pair.sides[0]).inverse();
        out.push(pair.capsules(v).map(|h| h.map(|c| c.placed(inv)).to_vec()));
    }
    std::fs::write("/tmp/lead/caps.json", serde_json::to_string(&out).unwrap()).unwrap();
}
#[test]
#[ignore]
fn shapes() {
    for (n, b) in bodies() {
        let h = b.hand(Side::Left);
        println!(
            "{n} h={} palm {:.3} r {:.4} depth {:.4}",
            b.height(),
            h.palm,
            h.finger_radius,
            h.depth()
        );
        for j in h.joints {
            println!("   {:.3} {:.3} {:.3} {:.3}", j[0], j[1], j[2], j[3]);
        }
    }
}
#[test]
#[ignore]
fn pops() {
    for latency in std::env::var("L").unwrap().split(' ') {
        let mut count = 0;
        for name in ["01", "03", "05", "07", "10", "12", "14"] {
            let scene = Scene::open(format!("/work/shared/data/duets/salsa-{name}.toml")).unwrap();
            let mut replay = Replay::new(
                &scene,
                Link::with_latency(latency.parse::<f64>().unwrap() / 1000.0),
                &Settings::default(),
            );
            let mut rows: Vec<(f64, Vec<Option<(Pose, Pose, [handfast::Hold; 2])>>)> = Vec::new();
            while let Some(now) = replay.step() {
                rows.push((
                    now,
                    replay
                        .screens()
                        .flat_map(|(_, s)| {
                            [ADA, BEN].map(|id| {
                                s.player(id)
                                    .map(|p| (p.base.0.clone(), Pose::clone(p.shown), p.holds))
                            })
                        })
                        .collect(),
                ));
            }
            let jolt = |f: usize, k: usize, b: Bone, shown: bool| -> f32 {
                let at = |f: usize| {
                    rows.get(f)?.1[k]
                        .as_ref()
                        .map(|r| if shown { r.1[b].position } else { r.0[b].position })
                };
                (|| Some((at(f.checked_sub(1)?)? - 2.0 * at(f)? + at(f + 1)?).length()))()
                    .unwrap_or(0.0)
            };
            for f in 5..rows.len() {
                for k in 0..4 {
                    for b in ARMS {
                        let j = jolt(f, k, b, true);
                        if j < 0.04 {
                            continue;
                        }
                        let lag = (latency.parse::<f64>().unwrap() / 1000.0 * 90.0 + 5.0) as usize;
                        let mut rough = 0.0f32;
                        for (p, kk) in [(0, 0), (1, 3)] {
                            let g = if p == k / 2 { f } else { f.saturating_sub(lag) };
                            for ff in g.saturating_sub(4)..g + 5 {
                                for bb in ARMS {
                                    rough = rough.max(jolt(ff, kk, bb, false));
                                }
                            }
                        }
                        if j > 3.3 * rough {
                            count += 1;
                            let side = b.side().unwrap();
                            let sh = |f: usize| {
                                rows[f.min(rows.len() - 1)].1[k].as_ref().map_or(0.0, |r| {
                                    100.0
                                        * r.0[Bone::UpperChest]
                                            .local(r.0[side.hand()].position)
                                            .distance(
                                                r.1[Bone::UpperChest]
                                                    .local(r.1[side.hand()].position),
                                            )
                                })
                            };
                            let h = |f: usize| {
                                format!("{:?}", rows[f].1[k].as_ref().map(|r| r.2[side]))
                                    .chars()
                                    .skip(5)
                                    .take(46)
                                    .collect::<String>()
                            };
                            println!(
                                "{latency} {name} t={:.2} viewer {} player {} {b} {:.1} shift {:.0} {:.0} {:.0} {:.0} {:.0} | {} <- {}",
                                rows[f].0,
                                k / 2,
                                k % 2,
                                j * 100.0,
                                sh(f - 3),
                                sh(f - 2),
                                sh(f - 1),
                                sh(f),
                                sh(f + 1),
                                h(f),
                                h(f - 5)
                            );
                        }
                    }
                }
            }
        }
        println!("{latency}: {count}");
    }
}
