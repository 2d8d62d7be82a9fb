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
use super::settings::{Settings, SettingsError};

const SETTINGS: &str = "settings.toml";
const LARGEST_FILE: u64 = 1 << 20;

pub fn plugin(app: &mut App) {
    let is_due = on_real_timer(Duration::from_secs(1)).or_else(on_message::<AppExit>);
    app.add_systems(Last, save_settings.after(ExitSystems).run_if(is_due));
}

#[derive(Resource)]
pub struct Profile {
    folder: PathBuf,
    identity: PathBuf,
    /// Held by the one app that may write here.
    lock: Option<File>,
    /// What the file says. `None` if it could not be read, and so must not be replaced.
    saved: Option<Settings>,
}

impl Profile {
    /// The profile in `folder`, or the user's usual one.
    pub fn at(folder: Option<PathBuf>) -> Result<Self, transport::Error> {
        let usual = Identity::default_path();
        let identity = folder.map_or(usual, |folder| Ok(folder.join("identity")))?;
        let folder = identity.with_file_name("");
        Ok(Self { folder, identity, lock: None, saved: None })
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
        match self.read_settings() {
            Ok(settings) => self.saved = Some(settings),
            Err(error) => notices.warn(format!("Settings are neither used nor saved: {error}")),
        }
        (identity, self.saved.clone().unwrap_or_default())
    }

    pub fn read_settings(&self) -> Result<Settings, SettingsError> {
        let text = self.read(SETTINGS).map_err(|error| error.to_string());
        let settings = text.and_then(|text| Settings::from_toml(&text.unwrap_or_default()));
        settings.map_err(|cause| SettingsError { path: self.path(SETTINGS), cause })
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
    pub fn write(&self, name: &str, text: &str, notices: &mut Notices) {
        if self.lock.is_some()
            && let Err(error) = files::write(self.path(name), text)
        {
            notices.warn(error);
        }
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
    if profile.saved.as_ref().is_some_and(|saved| *saved != *settings) {
        profile.write(SETTINGS, &settings.to_toml(), &mut notices);
        profile.saved = Some(settings.clone());
    }
}

#[cfg(test)]
mod tests {
    use bevy::ecs::system::RunSystemOnce;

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
    fn a_broken_settings_file_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(SETTINGS);
        fs::write(&path, "name = Ada").unwrap();
        assert_eq!(visit(folder.path(), "Ben").1, Settings::default());
        assert_eq!(fs::read_to_string(path).unwrap(), "name = Ada");
    }
}
