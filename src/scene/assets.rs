//! The motions and avatars that a scene names. Each is read once, since a crowd shares a few.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use handfast_avatars::{Avatar, Clip, Options};
use handfast_ik::Skeleton;
use handfast_tracking::{Take, TakeError};

use super::SceneFault;

/// Each file with the ways in which it has been read: at a scale, or for a body.
type Cache<How, T> = HashMap<PathBuf, Vec<(How, Arc<T>)>>;

#[derive(Default)]
pub(super) struct Files {
    avatars: Cache<Option<f32>, Avatar>,
    clips: Cache<Options, Clip>,
    takes: Cache<Skeleton, Take>,
}

impl Files {
    pub fn avatar(&mut self, path: PathBuf, scale: Option<f32>) -> Result<Arc<Avatar>, SceneFault> {
        cached(&mut self.avatars, &path, &scale, || {
            Ok(Avatar::open(&path, &Options::default().with_scale(scale))?)
        })
    }

    pub fn clip(&mut self, path: PathBuf, options: &Options) -> Result<Arc<Clip>, SceneFault> {
        cached(&mut self.clips, &path, options, || Ok(Clip::open(&path, options)?))
    }

    pub fn take(&mut self, path: PathBuf, body: &Skeleton) -> Result<Arc<Take>, SceneFault> {
        cached(&mut self.takes, &path, body, || {
            let file = File::open(&path).map_err(TakeError::from);
            let take = file.and_then(|file| Take::read(BufReader::new(file), body));
            take.map_err(|error| format!("{}: {error}", path.display()).into())
        })
    }

    pub fn paths(self) -> Vec<PathBuf> {
        let paths = self.avatars.into_keys().chain(self.clips.into_keys());
        let mut paths: Vec<_> = paths.chain(self.takes.into_keys()).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

fn cached<How: Clone + PartialEq, T>(
    cache: &mut Cache<How, T>,
    path: &Path,
    how: &How,
    open: impl FnOnce() -> Result<T, Box<dyn std::error::Error + Send + Sync>>,
) -> Result<Arc<T>, SceneFault> {
    let readings = cache.entry(path.to_owned()).or_default();
    if let Some((_, known)) = readings.iter().find(|(known, _)| known == how) {
        return Ok(Arc::clone(known));
    }
    let opened = Arc::new(open().map_err(SceneFault::Asset)?);
    readings.push((how.clone(), Arc::clone(&opened)));
    Ok(opened)
}

/// A take is JSON Lines whose header names the format, whatever the file is called.
pub(super) fn is_take(path: &Path) -> bool {
    let mut start = Vec::new();
    let named = path.extension().is_some_and(|extension| {
        ["jsonl", "take"].iter().any(|e| extension.eq_ignore_ascii_case(e))
    });
    named
        || File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).is_ok()
            && String::from_utf8_lossy(&start).contains("\"handfast-take\"")
}
