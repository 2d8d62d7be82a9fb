//! StoredId is here, and who may touch the local player where.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_handfast::handfast::interaction::{Consent, Parts};
use bevy_handfast::handfast::net::Remote;
use bevy_handfast::prelude::*;
use bevy_handfast::to_isometry;

use super::camera::Viewpoint;
use crate::base::consent::{Part, StoredId};
use crate::base::notices::{Agreed, Question};
use crate::base::players::name_of;
use crate::base::{Eyes, Notices, Settings, Stage, settings};
use crate::movement::SharedOrigin;
use crate::ui::{self, Page, Sheet, Tab};

pub fn plugin(app: &mut App) {
    let rules = |it: &Settings| (it.touch.clone(), it.blocked.clone(), it.partners.clone());
    let act = (ask, allow, enforce.run_if(settings::changed(rules))).chain();
    app.add_systems(
        Update,
        (act.in_set(Stage::Act), ui::page(Tab::People, (write_page, draw_names))),
    );
}

fn enforce(settings: Res<Settings>, mut peer: ResMut<LocalPeer>) {
    let bones =
        |parts: &BTreeSet<Part>| parts.iter().fold(Parts::NONE, |all, part| all | part.bones());
    let mut consent = Consent::new(bones(&settings.touch));
    settings
        .partners
        .iter()
        .for_each(|(who, parts)| consent.set_partner(who.0, Some(bones(parts))));
    settings.blocked.iter().for_each(|who| consent.set_blocked(who.0, true));
    peer.set_consent(consent);
}

fn ask(mut refusals: MessageReader<Refused>, peer: Res<LocalPeer>, mut notices: ResMut<Notices>) {
    for Refused(grip) in refusals.read() {
        let Target::Body(touched, bone) = grip.target else { continue };
        let Some(part) = Part::of(bone) else { continue };
        if touched != peer.id() {
            notices.say(format!(
                "{} has not let you hold their {}",
                name_of(&peer, touched),
                part.name()
            ));
        } else if !peer.consent().is_blocked(grip.player) {
            let question =
                format!("May {} hold your {}?", name_of(&peer, grip.player), part.name());
            notices.ask(question, Question::Touch(grip.player, part));
        }
    }
}

fn allow(
    mut answers: MessageReader<Agreed>,
    peer: Res<LocalPeer>,
    mut settings: ResMut<Settings>,
    mut notices: ResMut<Notices>,
) {
    for answer in answers.read() {
        if let Agreed(Question::Touch(player, part)) = *answer {
            let usual = settings.touch.clone();
            settings.partners.entry(StoredId(player)).or_insert(usual).insert(part);
            notices.say(format!("{} may hold your {}", name_of(&peer, player), part.name()));
        }
    }
}

fn write_page(
    mut page: Page,
    mut peer: ResMut<LocalPeer>,
    mut settings: ResMut<Settings>,
    mut shared: ResMut<SharedOrigin>,
    mut viewpoint: ResMut<Viewpoint>,
    mut chosen: Local<Option<PlayerId>>,
    mut page_index: Local<usize>,
) {
    page.heading("Anyone may hold my");
    write_parts(&mut page, &mut settings.touch);
    if page.button("Shake everyone off") {
        peer.shake_off();
    }
    let remotes: Vec<Remote> = peer.remotes().collect();
    page.heading(if remotes.is_empty() { "Nobody else is here" } else { "Here" });
    for &remote in page.paged(&remotes, 6, &mut page_index) {
        let id = remote.id();
        page.scope(id, |page| {
            page.row(|row| {
                if row.lit_button(&name_of(&peer, id), *chosen == Some(id)) {
                    *chosen = (*chosen != Some(id)).then_some(id);
                }
                row.note(ping(remote));
                row.scope(format!("{id} block"), |row| {
                    write_member(row, "Block", &mut settings.blocked, StoredId(id))
                });
            });
        });
    }
    if let Some(remote) = chosen.and_then(|id| peer.remote(id)) {
        page.scope(format!("{} rules", remote.id()), |page| {
            write_rules(page, &name_of(&peer, remote.id()), remote, &mut settings);
            viewpoint.write_follow_button(page, remote.id());
            shared.write_controls(page, remote.id());
        });
    }
}

fn ping(remote: Remote) -> String {
    match (remote.statistics().round_trip, remote.avatar_progress()) {
        _ if remote.is_lost() => "lost".to_owned(),
        (_, Some(share)) => format!("avatar {:.0}%", 100.0 * share),
        (Some(seconds), _) => format!("ping {:.0} ms", 1000.0 * seconds),
        (None, _) => "ping …".to_owned(),
    }
}

fn write_rules(page: &mut Sheet, name: &str, remote: Remote, settings: &mut Settings) {
    let (who, link) = (StoredId(remote.id()), remote.statistics());
    page.heading(format!("{name} may hold my"));
    let before = settings.partners.get(&who).unwrap_or(&settings.touch);
    let mut parts = before.clone();
    write_parts(page, &mut parts);
    if parts != *before {
        settings.partners.insert(who, parts);
    }
    if page.lit_button("The same as anyone", !settings.partners.contains_key(&who)) {
        settings.partners.remove(&who);
    }
    let (delay, jitter, loss) = (1000.0 * remote.delay(), 1000.0 * link.jitter, 100.0 * link.loss);
    page.note(format!("Seen {delay:.0} ms late · jitter {jitter:.0} ms · loss {loss:.0}%"));
    page.note(format!("Id {}", who.0));
}

fn write_parts(page: &mut Sheet, allowed: &mut BTreeSet<Part>) {
    page.row(|row| {
        Part::ALL.into_iter().for_each(|part| write_member(row, part.name(), allowed, part))
    });
}

/// A switch for whether `member` is in `set`.
fn write_member<T: Ord>(sheet: &mut Sheet, label: &str, set: &mut BTreeSet<T>, member: T) {
    if sheet.lit_button(label, set.contains(&member)) && !set.remove(&member) {
        set.insert(member);
    }
}

/// So that the list can be matched with the people.
fn draw_names(
    origin: Single<&Transform, With<LocalPlayer>>,
    eyes: Res<Eyes>,
    peer: Res<LocalPeer>,
    mut gizmos: Gizmos,
) {
    let facing = (to_isometry(&origin) * eyes.level()).rotation;
    for player in peer.players().filter(|player| player.id != peer.id()) {
        let above = player.shown[Bone::Head].position + Vec3::Y * 0.16 * player.skeleton.height();
        gizmos.text(
            Isometry3d::new(above, facing),
            &name_of(&peer, player.id),
            0.05,
            Vec2::ZERO,
            ui::PAPER,
        );
    }
}
