//! Admissions that end with the program that made them, however it ends.
//!
//! That program lists its guests in a file of the cluster's folder, and holds a lock on the file.
//! The system frees the lock when the program is killed, so a list that can be locked has expired.

use std::{
    fs::{self, File},
    io,
    path::Path,
};

use crate::{Cluster, Error, PublicKey, identity::random};

const EXTENSION: &str = "guests";

/// Keeps players admitted to a relayed room until it is dropped.
#[derive(Debug)]
pub struct Guests {
    cluster: Cluster,
    list: File,
}

impl Cluster {
    /// Lets these players into `room` for as long as the returned value lives. If this program is
    /// killed, [`expire_guests`](Self::expire_guests) puts them out.
    pub fn admit_guests(&self, room: &str, players: &[PublicKey]) -> Result<Guests, Error> {
        let path = self.folder().join(hex::encode(random::<8>())).with_extension(EXTENSION);
        let write = || {
            let list = File::create_new(&path)?;
            list.lock()?;
            serde_json::to_writer(&list, &(room, players))?;
            io::Result::Ok(list)
        };
        let list = write().map_err(|error| Error::file(&path, error))?;
        let mut guests = Guests { cluster: self.clone(), list };
        guests.cluster.admit(room, players)?;
        Ok(guests)
    }

    /// Puts out the guests of every program that has ended.
    pub fn expire_guests(&mut self) -> Result<(), Error> {
        let files =
            fs::read_dir(self.folder()).map_err(|error| Error::file(self.folder(), error))?;
        for path in files.flatten().map(|file| file.path()) {
            if let Some((room, players)) = read_if_expired(&path) {
                self.revoke(&room, &players)?;
                // Another program may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn read_if_expired(path: &Path) -> Option<(String, Vec<PublicKey>)> {
    path.extension().filter(|extension| *extension == EXTENSION)?;
    let list = File::open(path).ok()?;
    list.try_lock_shared().ok()?;
    serde_json::from_reader(io::BufReader::new(list)).ok()
}

impl Drop for Guests {
    fn drop(&mut self) {
        let _ = self.list.unlock();
        if let Err(error) = self.cluster.expire_guests() {
            log::warn!("the guests are still admitted: {error}");
        }
    }
}
