//! Other players' avatars, kept between meetings.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::SystemTime,
};

use handfast_net::AvatarHash;

use crate::{Error, files};

/// A folder of avatar files named by their BLAKE3 hash. The methods wait for the disk.
#[derive(Clone, Debug)]
pub(super) struct Cache {
    folder: PathBuf,
    capacity: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, capacity: u64) -> Self {
        Self { folder, capacity }
    }

    /// The file with this hash, if an undamaged copy is here.
    pub fn get(&self, hash: &AvatarHash) -> Option<Vec<u8>> {
        let path = self.path(hash);
        let bytes = fs::read(&path).ok().filter(|bytes| blake3::hash(bytes) == *hash)?;
        // A read-only cache still serves; it merely forgets what was used.
        let _ = File::options().write(true).open(path).and_then(|file| touch(&file));
        Some(bytes)
    }

    /// Stores a file and makes room for it. One larger than the whole cache is not kept.
    pub fn put(&self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() as u64 > self.capacity {
            return Ok(());
        }
        files::replace(&self.path(blake3::hash(bytes).as_bytes()), bytes)?;
        self.trim().map_err(|error| Error::file(&self.folder, error))
    }

    /// Notes that the user may show the file with this hash.
    pub fn confirm(&self, hash: &AvatarHash) -> Result<(), Error> {
        files::replace(&self.confirmation(hash), b"")
    }

    pub fn is_confirmed(&self, hash: &AvatarHash) -> bool {
        self.confirmation(hash).is_file()
    }

    fn confirmation(&self, hash: &AvatarHash) -> PathBuf {
        self.path(hash).with_extension("confirmed")
    }

    fn path(&self, hash: &AvatarHash) -> PathBuf {
        self.folder.join(hex::encode(hash))
    }

    fn trim(&self) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| blake3::Hash::from_hex(entry.file_name().as_encoded_bytes()).is_ok())
            .filter_map(|entry| {
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        entries.sort();
        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, path) in entries {
            if total <= self.capacity {
                break;
            }
            match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => total -= size,
            }
        }
        Ok(())
    }
}

fn touch(file: &File) -> io::Result<()> {
    file.set_modified(SystemTime::now())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    fn hash(bytes: &[u8]) -> AvatarHash {
        blake3::hash(bytes).into()
    }

    #[test]
    fn a_damaged_copy_is_a_miss_until_it_is_stored_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().join("avatars"), 100);
        assert_eq!(cache.get(&hash(b"fox")), None);
        cache.put(b"fox").unwrap();
        fs::write(cache.path(&hash(b"fox")), b"fo").unwrap();
        assert_eq!(cache.get(&hash(b"fox")), None);
        cache.put(b"fox").unwrap();
        assert_eq!(cache.get(&hash(b"fox")).unwrap(), b"fox");
    }

    #[test]
    fn the_least_recently_used_avatar_makes_room_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("notes.txt"), "not an avatar").unwrap();
        let cache = Cache::new(folder.path().into(), 7);
        for (age, name) in [b"fox", b"owl"].into_iter().enumerate() {
            cache.put(name).unwrap();
            let file = File::options().write(true).open(cache.path(&hash(name))).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(age as u64)).unwrap();
        }
        cache.get(&hash(b"fox")).unwrap();
        cache.put(b"cat").unwrap();
        cache.put(b"elephant").unwrap();

        let kept = ["fox", "owl", "cat", "elephant"].map(|n| cache.get(&hash(n.as_bytes())));
        assert_eq!(kept.map(|bytes| bytes.is_some()), [true, false, true, false]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
