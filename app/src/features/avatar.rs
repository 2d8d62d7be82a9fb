//! Choosing an avatar: from a list of files, or by dropping one on the window.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_handfast::handfast::avatars::Model;
use bevy_handfast::prelude::*;
use bevy_handfast::{AvatarWorn, ConfirmAvatar, ConfirmWearing, Wears};

use crate::base::questions::{Answer, Question};
use crate::base::{Notices, Options, Settings, Stage};
use crate::ui::{Page, Sheet};

const ENDINGS: [&str; 3] = ["vrm", "glb", "gltf"];
/// A folder is read this far, so that a huge one does not stall the frame.
const MOST_ENTRIES: usize = 5000;
/// On the banner. The log has them all.
const WARNINGS_SHOWN: usize = 3;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, wear_first).add_systems(
        Update,
        (take_drops, withdraw_questions, remember, confirm).chain().in_set(Stage::Act),
    );
}

/// On the local player, while the file that they chose is being read.
#[derive(Component)]
struct Chosen(PathBuf);

/// On the local player: the file that they wear, which one that fails does not replace.
#[derive(Component)]
pub struct Worn(PathBuf);

fn choose(player: &mut EntityCommands, path: &Path) {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    player.insert((AvatarFile::new(&path), Chosen(path)));
}

fn wear_first(
    player: Single<Entity, With<LocalPlayer>>,
    options: Res<Options>,
    settings: Res<Settings>,
    mut commands: Commands,
) {
    let path = options.avatar.as_ref().unwrap_or(&settings.avatar);
    commands.entity(*player).insert_if(AvatarFile::new(path), || path != "");
}

fn take_drops(
    player: Single<Entity, With<LocalPlayer>>,
    mut drops: MessageReader<FileDragAndDrop>,
    mut commands: Commands,
) {
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            choose(&mut commands.entity(*player), path_buf);
        }
    }
}

/// A yes about one avatar must not count for the next.
pub fn withdraw_questions(
    _: Single<(), (With<LocalPlayer>, Or<(Changed<AvatarFile>, Changed<Wears>)>)>,
    mut notices: ResMut<Notices>,
) {
    notices.questions.withdraw(Question::Wearing);
    notices.questions.withdraw(Question::Avatar);
}

/// Only an avatar that could be drawn is worn next time.
fn remember(
    mut worn: MessageReader<AvatarWorn>,
    player: Query<(Entity, &AvatarFile, &Wears, Option<&Chosen>), With<LocalPlayer>>,
    mut settings: ResMut<Settings>,
    mut notices: ResMut<Notices>,
    mut commands: Commands,
) {
    for (entity, AvatarFile(path), wears, chosen) in
        player.iter_many(worn.read().map(|it| it.entity))
    {
        commands.entity(entity).insert(Worn(std::path::absolute(path).unwrap_or(path.clone())));
        let credit = wears.licence().credit().map(|credit| format!(": {credit}"));
        notices.say(format!("You wear {}{}", file_name(path), credit.unwrap_or_default()));
        let unseen = wears.model().and_then(Model::unwearable);
        let unseen = unseen.map(|cause| format!("others will see the mannequin, because {cause}"));
        for warning in unseen.iter().chain(wears.warnings()).take(WARNINGS_SHOWN) {
            notices.warn(format!("{}: {warning}", file_name(path)));
        }
        settings.avatar = chosen.map_or(&settings.avatar, |chosen| &chosen.0).clone();
    }
}

fn confirm(mut answers: MessageReader<Answer>, mut commands: Commands) {
    for answer in answers.read().filter(|answer| answer.is_yes) {
        match answer.question {
            Question::Wearing => _ = commands.write_message(ConfirmWearing),
            Question::Avatar => _ = commands.write_message(ConfirmAvatar),
            _ => {}
        }
    }
}

/// Names the avatar's authors, and what its licence forbids.
pub fn write_credit(page: &mut Sheet, wears: &Wears) {
    let licence = wears.licence();
    licence.credit().into_iter().for_each(|credit| page.note(format!("Avatar: {credit}")));
    if !licence.restrictions().is_empty() {
        page.note(format!("Its licence forbids {}", licence.restrictions().join(", ")));
    }
}

/// The avatars and the folders in one folder.
pub struct Browser {
    folder: PathBuf,
    /// The folder, or a path that was typed and could not be used, so that it can be corrected.
    typed: String,
    /// Each with whether it is a folder.
    entries: Vec<(bool, PathBuf)>,
    page: usize,
}

impl Browser {
    fn open(folder: PathBuf, notices: &mut Notices) -> Self {
        let found = folder
            .read_dir()
            .map_err(|error| notices.warn(format!("{}: {error}", folder.display())));
        let paths = found
            .into_iter()
            .flatten()
            .take(MOST_ENTRIES)
            .filter_map(|entry| Some(entry.ok()?.path()));
        let is_avatar = |path: &Path| {
            path.extension()
                .is_some_and(|own| ENDINGS.iter().any(|it| own.eq_ignore_ascii_case(it)))
        };
        let mut entries: Vec<_> = (paths.filter(|path| !file_name(path).starts_with('.')))
            .map(|path| (path.is_dir(), path))
            .filter(|(is_folder, path)| *is_folder || is_avatar(path))
            .collect();
        entries
            .sort_by_cached_key(|(is_folder, path)| (*is_folder, file_name(path).to_lowercase()));
        Self { typed: folder.display().to_string(), folder, entries, page: 0 }
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn write_page(
    mut page: Page,
    player: Single<(Entity, Option<&Worn>, &Wears), With<LocalPlayer>>,
    mut settings: ResMut<Settings>,
    mut notices: ResMut<Notices>,
    mut browser: Local<Option<Browser>>,
    mut commands: Commands,
) {
    let (entity, file, wears) = *player;
    let (mut player, file) = (commands.entity(entity), file.map(|file| &file.0));
    let browser = browser.get_or_insert_with(|| {
        let beside = file.and_then(|file| file.parent().map(Path::to_owned));
        let last = Some(settings.avatar_folder.clone()).filter(|it| it.is_dir());
        Browser::open(
            last.or(beside).or_else(std::env::home_dir).unwrap_or(".".into()),
            &mut notices,
        )
    });
    page.heading("Avatar");
    write_credit(&mut page, wears);
    page.note("Choose a VRM or glTF file, or drop one on the window");
    let mut picked = page
        .field("Path", &mut browser.typed)
        .then(|| PathBuf::from(browser.typed.trim_matches('"')));
    page.row(|row| {
        if row.lit_button("The mannequin", file.is_none()) {
            player.remove::<(AvatarFile, Worn)>().insert(Wears::default());
            settings.avatar.clear();
        }
        if row.button("Folder above") {
            picked = browser.folder.parent().map(Path::to_owned);
        }
    });
    for (is_folder, path) in page.paged(&browser.entries, 5, &mut browser.page) {
        if page
            .lit_button(&(file_name(path) + if *is_folder { "/" } else { "" }), file == Some(path))
        {
            picked = Some(path.clone());
        }
    }
    let Some(path) = picked.map(|path| std::path::absolute(&path).unwrap_or(path)) else { return };
    let folder = if path.is_file() { path.with_file_name("") } else { path.clone() };
    if folder.is_dir() && (folder != browser.folder || path.is_dir()) {
        settings.avatar_folder = folder.clone();
        *browser = Browser::open(folder, &mut notices);
    }
    if !path.is_dir() {
        choose(&mut player, &path);
    }
}
