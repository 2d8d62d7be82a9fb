//! Who is here, and who may touch the local player where.

use bevy::prelude::*;
use bevy_handfast::Wears;
use bevy_handfast::handfast::net::Remote;
use bevy_handfast::prelude::*;

use super::avatar;
use super::camera::Viewpoint;
use crate::base::consent::{Access, Part, StoredId};
use crate::base::players::name_of;
use crate::base::questions::{Answer, Question};
use crate::base::{Notices, Settings, Stage, settings};
use crate::movement::SharedOrigin;
use crate::ui::{self, Page, Sheet, Tab, Tone};

pub fn plugin(app: &mut App) {
    let act = (ask, allow, enforce.run_if(settings::changed(Settings::consent))).chain();
    app.add_systems(Update, (act.in_set(Stage::Act), ui::page(Tab::People, write_page)));
}

fn enforce(settings: Res<Settings>, mut peer: ResMut<LocalPeer>) {
    peer.set_consent(settings.consent());
}

fn ask(
    mut refusals: MessageReader<Refused>,
    (peer, settings): (Res<LocalPeer>, Res<Settings>),
    mut notices: ResMut<Notices>,
) {
    for Refused(grip) in refusals.read() {
        let part = peer.part_under(grip.player, grip.side).and_then(Part::of);
        let Some((touched, part)) = grip.target.player().zip(part) else { continue };
        if touched != peer.id() {
            notices.say(format!(
                "{} has not let you hold their {}",
                name_of(&peer, touched),
                part.name()
            ));
        } else if !peer.consent().is_blocked(grip.player) && !settings.is_consent_unread {
            let question =
                format!("May {} hold your {}?", name_of(&peer, grip.player), part.name());
            notices.questions.ask(question, Question::Hold(grip.player, part));
        }
    }
}

fn allow(
    mut answers: MessageReader<Answer>,
    peer: Res<LocalPeer>,
    mut settings: ResMut<Settings>,
    mut notices: ResMut<Notices>,
) {
    for answer in answers.read() {
        if let Answer { question: Question::Hold(player, part), is_yes: true } = *answer {
            settings.set_access(Some(StoredId(player)), part, Access::Hold);
            notices.say(format!("{} may hold your {}", name_of(&peer, player), part.name()));
        }
    }
}

fn write_page(
    mut page: Page,
    mut peer: ResMut<LocalPeer>,
    mut settings: ResMut<Settings>,
    (mut shared, mut viewpoint): (ResMut<SharedOrigin>, ResMut<Viewpoint>),
    (players, outfits): (Res<Players>, Query<&Wears>),
    mut answers: MessageWriter<Answer>,
    (mut chosen, mut page_index): (Local<Option<PlayerId>>, Local<usize>),
) {
    if settings.is_consent_unread {
        page.text("Nobody may touch you until your settings file is mended", Tone::Warning);
        if page.button("Read the file again") {
            answers.write(Answer { question: Question::ConsentUnread, is_yes: false });
        }
    }
    write_parts(&mut page, &mut settings, "Anyone", None);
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
                let mut is_blocked = settings.blocked.remove(&StoredId(id));
                row.scope(format!("{id} block"), |row| row.toggle("Block", &mut is_blocked));
                settings.blocked.extend(is_blocked.then_some(StoredId(id)));
            });
        });
    }
    if let Some(remote) = chosen.and_then(|id| peer.remote(id)) {
        page.scope(format!("{} rules", remote.id()), |page| {
            write_rules(page, &name_of(&peer, remote.id()), remote, &mut settings);
            for wears in outfits.iter_many(players.get(&remote.id())) {
                avatar::write_credit(page, wears);
            }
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
    write_parts(page, settings, name, Some(who));
    if page.lit_button("The same as anyone", !settings.has_own_rule(who)) {
        settings.partners.remove(&who);
        settings.exceptions.remove(&who);
    }
    let (delay, jitter, loss) = (1000.0 * remote.delay(), 1000.0 * link.jitter, 100.0 * link.loss);
    page.note(format!("Seen {delay:.0} ms late · jitter {jitter:.0} ms · loss {loss:.0}%"));
    page.note(format!("Id {}", who.0));
}

fn write_parts(page: &mut Sheet, settings: &mut Settings, name: &str, player: Option<StoredId>) {
    for (verb, level, below) in
        [("hold", Access::Hold, Access::Touch), ("touch", Access::Touch, Access::No)]
    {
        page.heading(format!("{name} may {verb} my"));
        page.scope(format!("{player:?} {verb}"), |page| {
            page.row(|row| {
                for part in Part::ALL {
                    let is_allowed = settings.access(player, part) >= level;
                    if row.lit_button(part.name(), is_allowed) {
                        settings.set_access(player, part, if is_allowed { below } else { level });
                    }
                }
            });
        });
    }
}
