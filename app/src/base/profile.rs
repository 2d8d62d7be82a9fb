//! The folder of one user's identity, settings, calibration and recordings.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy::window::ExitSystems;
use bevy_handfast::handfast::avatars::files;
use bevy_handfast::transport::{self, Identity};

use super::Notices;
use super::questions::{Answer, Question};
use super::{Settings, Stage, settings};

const SETTINGS: &str = "settings.toml";
const LARGEST_FILE: u64 = 1 << 20;

pub fn plugin(app: &mut App) {
    let is_due = on_real_timer(Duration::from_secs(1)).or_else(on_message::<AppExit>);
    app.add_systems(Update, read_again.in_set(Stage::Act))
        .add_systems(Last, save_settings.after(ExitSystems).run_if(is_due));
}

#[derive(Resource)]
pub struct Profile {
    folder: PathBuf,
    identity: PathBuf,
    /// Held by the one app that may write here.
    lock: Option<File>,
    /// The settings as they were last read or saved.
    saved: Settings,
    /// Why the last try to save them failed.
    failure: Option<String>,
}

impl Profile {
    /// The profile in `folder`, or the user's usual one.
    pub fn at(folder: Option<PathBuf>) -> Result<Self, transport::Error> {
        let usual = Identity::default_path();
        let identity = folder.map_or(usual, |folder| Ok(folder.join("identity")))?;
        let folder = identity.with_file_name("");
        Ok(Self { folder, identity, lock: None, saved: default(), failure: None })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Takes the profile for this run. What cannot be read is reported, and replaced for this run.
    pub fn enter(&mut self, notices: &mut Notices) -> (Identity, Settings) {
        let identity = match self.take_lock() {
            Ok(()) => Identity::load_or_create(&self.identity).map_err(|error| error.to_string()),
            Err(TryLockError::WouldBlock) => Err("Another window has your profile".to_owned()),
            Err(TryLockError::Error(error)) => Err(format!("{}: {error}", self.folder.display())),
        };
        let identity = identity.unwrap_or_else(|cause| {
            notices.warn(format!("{cause}. You are someone new for this run"));
            Identity::generate()
        });
        (identity, self.load_settings(notices))
    }

    /// Reads the settings, and tells the user of each fault.
    pub fn load_settings(&mut self, notices: &mut Notices) -> Settings {
        let faults;
        (self.saved, faults) = self.read_settings();
        faults.iter().rev().for_each(|fault| notices.warn(fault));
        if self.saved.is_consent_unread {
            let text = "Your consent settings cannot all be read. Until the file is mended, nobody \
                        may touch you, and someone whom you blocked may be able to see you.";
            notices.questions.ask(text, Question::ConsentUnread);
        }
        self.saved.clone()
    }

    /// What can be read of the settings, and a sentence for each fault.
    pub fn read_settings(&self) -> (Settings, Vec<String>) {
        let (settings, faults) =
            self.settings_text().and_then(|text| settings::read(&text)).unwrap_or_else(|cause| {
                let mut settings = Settings::default();
                settings.is_consent_unread = true;
                (settings, vec![cause])
            });
        let path = self.path(SETTINGS);
        (settings, faults.iter().map(|fault| format!("{}: {fault}", path.display())).collect())
    }

    fn settings_text(&self) -> Result<String, String> {
        self.read(SETTINGS).map(Option::unwrap_or_default).map_err(|error| error.to_string())
    }

    /// The file is read again first, since the user may have edited it meanwhile. After a failure
    /// the changes are still owed, so the next call tries again.
    fn save_settings(&mut self, settings: &Settings, notices: &mut Notices) {
        if self.saved == *settings {
            return;
        }
        let failure = (self.settings_text())
            .and_then(|text| settings::update(&text, &self.saved, settings))
            .map_err(|cause| format!("Not saved in {}: {cause}", self.path(SETTINGS).display()))
            .and_then(|text| self.write(SETTINGS, &text).map_err(|error| error.to_string()))
            .err();
        match &failure {
            None => self.saved = settings.clone(),
            Some(cause) if failure != self.failure => notices.warn(cause),
            Some(_) => {}
        }
        self.failure = failure;
    }

    /// The text of a file, if there is one.
    pub fn read(&self, name: &str) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        match File::open(self.path(name)) {
            Ok(file) => file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error),
        };
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(io::Error::other("it is larger than 1 MiB"));
        }
        Ok(Some(files::text(&bytes).into_owned()))
    }

    /// Replaces a file, whole or not at all, unless another app has the profile.
    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        self.lock.as_ref().map_or(Ok(()), |_| files::write(self.path(name), text))
    }

    fn take_lock(&mut self) -> Result<(), TryLockError> {
        let file =
            fs::create_dir_all(&self.folder).and_then(|()| File::create(self.path("app.lock")));
        let file = file.map_err(TryLockError::Error)?;
        file.try_lock()?;
        self.lock = Some(file);
        Ok(())
    }
}

fn save_settings(
    settings: Res<Settings>,
    mut profile: ResMut<Profile>,
    mut notices: ResMut<Notices>,
) {
    profile.save_settings(&settings, &mut notices);
}

fn read_again(
    mut answers: MessageReader<Answer>,
    mut settings: ResMut<Settings>,
    mut profile: ResMut<Profile>,
    mut notices: ResMut<Notices>,
) {
    if answers.read().any(|it| it.question == Question::ConsentUnread && !it.is_yes) {
        profile.save_settings(&settings, &mut notices);
        *settings = profile.load_settings(&mut notices);
    }
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;
    use bevy_handfast::handfast::interaction::Consent;

    use super::*;

    /// A run in which the user takes this name. Gives who they were, and keeps the profile.
    fn visit(folder: &std::path::Path, name: &str) -> (Identity, Settings, World) {
        let mut profile = Profile::at(Some(folder.to_owned())).unwrap();
        let (identity, settings) = profile.enter(&mut Notices::default());
        let mut changed = settings.clone();
        changed.name = name.into();
        let mut world = World::new();
        world.insert_resource(profile);
        world.insert_resource(changed);
        world.init_resource::<Notices>();
        world.run_system_once(save_settings).unwrap();
        (identity, settings, world)
    }

    #[test]
    fn a_second_window_is_someone_else_and_saves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (first, _, still_open) = visit(folder.path(), "Ada");
        let (second, ..) = visit(folder.path(), "Ben");
        drop(still_open);
        let (again, settings, _) = visit(folder.path(), "Ada");
        assert_ne!(first.id(), second.id());
        assert_eq!((again.id(), &*settings.name), (first.id(), "Ada"));
    }

    #[test]
    fn a_change_that_could_not_be_saved_is_told_once_and_saved_later() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(SETTINGS);
        let (.., mut world) = visit(folder.path(), "Ada");
        let writable = path.metadata().unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        fs::set_permissions(&path, read_only).unwrap();
        world.resource_mut::<Settings>().name = "Ben".into();
        for warnings in [1, 0] {
            world.run_system_once(save_settings).unwrap();
            assert_eq!(world.resource_mut::<Notices>().passing.drain(..).count(), warnings);
        }
        fs::set_permissions(&path, writable).unwrap();
        world.run_system_once(save_settings).unwrap();
        assert_eq!(world.resource::<Profile>().read_settings().0.name, "Ben");
    }

    #[test]
    fn a_file_that_cannot_be_read_allows_no_touch_and_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(SETTINGS);
        fs::write(&path, "version = 2").unwrap();
        assert_eq!(visit(folder.path(), "Ben").1.consent(), Consent::none());
        assert_eq!(fs::read_to_string(path).unwrap(), "version = 2");
    }
}
