//! Who a player is.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use curve25519_dalek::Scalar;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey, hazmat};
use handfast_net::PlayerId;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha512};

use crate::{Error, files};

const FORMAT: &str = "handfast-identity";
const VERSION: &str = "1";

/// A player's Ed25519 key pair. Whoever has it is that player, in every room.
#[derive(Clone)]
pub struct Identity(SigningKey);

/// The half of an [`Identity`] that may be shown, written as 64 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PublicKey(pub(crate) [u8; 32]);

/// Something to be signed: the SHA-256 hash of some lines of text, which a browser can work out too.
pub(crate) struct Statement([u8; 32]);

/// Evidence that the owner of a key made a [`Statement`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Proof {
    key: PublicKey,
    signature: String,
}

impl Identity {
    /// A new identity, from the system's random numbers.
    pub fn generate() -> Self {
        Self(SigningKey::from_bytes(&random()))
    }

    /// Where this user's identity is usually kept.
    pub fn default_path() -> Result<PathBuf, Error> {
        Ok(files::user_folders()?.config_dir().join("identity"))
    }

    /// The identity stored at `path`, which is created on first use. A damaged file is an error,
    /// and is never overwritten.
    pub fn load_or_create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if !path.exists() {
            let text = format!("{FORMAT} {VERSION}\n{}\n", hex::encode(random::<32>()));
            files::create_if_absent(path, text.as_bytes())?;
        }
        let text = files::read_text(path)?.to_lowercase();
        let mut secret = [0; 32];
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [FORMAT, VERSION, digits] if hex::decode_to_slice(digits, &mut secret).is_ok() => {
                Ok(Self(SigningKey::from_bytes(&secret)))
            }
            [FORMAT, version, ..] if version != VERSION && version.parse::<u32>().is_ok() => Err(
                Error::file(path, format!("it is version {version}; update Handfast to use it")),
            ),
            _ => Err(Error::file(
                path,
                format!(
                    "expected the line \"{FORMAT} {VERSION}\" and 64 hexadecimal digits; \
                     restore the file, or move it away to become a new player"
                ),
            )),
        }
    }

    /// The id by which others know this player.
    pub fn id(&self) -> PlayerId {
        self.public_key().id()
    }

    /// The key that a relay's operator needs in order to admit this player.
    pub fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub(crate) fn prove(&self, statement: &Statement) -> Proof {
        let signature = hex::encode(self.0.sign(&statement.0).to_bytes());
        Proof { key: self.public_key(), signature }
    }

    /// Signs `message` with the private half of [`PublicKey::blinded`].
    pub(crate) fn sign_blinded(&self, scope: &blake3::Hash, message: &[u8]) -> Signature {
        let secret = hazmat::ExpandedSecretKey {
            scalar: self.0.to_scalar() * self.public_key().blinding_factor(scope),
            hash_prefix: digest("handfast 1 blinded nonce", &[self.0.as_bytes(), scope.as_bytes()])
                .into(),
        };
        hazmat::raw_sign::<Sha512>(&secret, message, &VerifyingKey::from(&secret))
    }
}

impl PublicKey {
    /// The id of the player who has this key: the first 64 bits of its BLAKE3 hash.
    pub fn id(&self) -> PlayerId {
        let hash = blake3::derive_key("handfast 1 player id", &self.0);
        PlayerId(u64::from_be_bytes(std::array::from_fn(|i| hash[i])))
    }

    /// This player's key within `scope`, by the key blinding that Tor's onion services use. Anyone
    /// can work it out, only the player can sign with it, and such a signature is valid nowhere else.
    pub(crate) fn blinded(&self, scope: &blake3::Hash) -> Self {
        let key = VerifyingKey::from_bytes(&self.0).expect("keys are checked when they are read");
        Self((key.to_edwards() * self.blinding_factor(scope)).compress().to_bytes())
    }

    fn blinding_factor(&self, scope: &blake3::Hash) -> Scalar {
        let hash = digest("handfast 1 key blinding", &[&self.0, scope.as_bytes()]);
        Scalar::from_bytes_mod_order(hash.into())
    }
}

impl Statement {
    /// The first line names the purpose, so that a proof for one is worthless for another. Only the
    /// last may itself hold line breaks.
    pub fn new(lines: &[&str]) -> Self {
        Self(Sha256::digest(lines.join("\n")).into())
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl Proof {
    /// The player who made `statement`, if this proves that anyone did.
    pub fn author_of(&self, statement: &Statement) -> Option<PlayerId> {
        let key = VerifyingKey::from_bytes(&self.key.0).ok()?;
        let signature = Signature::from_slice(&hex::decode(&self.signature).ok()?).ok()?;
        key.verify_strict(&statement.0, &signature).ok()?;
        Some(self.key.id())
    }
}

/// A hash that differs for each purpose, and for each way of splitting bytes into parts.
pub(crate) fn digest(purpose: &str, parts: &[&[u8]]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new_derive_key(purpose);
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    bytes
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Identity({})", self.id())
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut key = [0; 32];
        hex::decode_to_slice(files::trimmed(text), &mut key)
            .map_err(|_| Error::invalid("public key", "expected 64 hexadecimal digits"))?;
        VerifyingKey::from_bytes(&key)
            .map_err(|_| Error::invalid("public key", "not an Ed25519 key; was it mistyped?"))?;
        Ok(Self(key))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for PublicKey {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_stored_identity_stays_the_same_after_an_editor_saved_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new folder/identité");
        let id = Identity::load_or_create(&path).unwrap().id();
        let text = fs::read_to_string(&path).unwrap().to_uppercase().replace('\n', "\r\n\r\n");
        fs::write(&path, format!("\u{feff}{text}")).unwrap();
        assert_eq!(Identity::load_or_create(&path).unwrap().id(), id);
        assert_ne!(Identity::generate().id(), id);
    }

    #[test]
    fn an_identity_that_version_0_1_wrote_is_the_same_player() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "handfast-identity 1\nf3bacf17c75c0e7feb49309d936d9c584d7e2ff7825cb7b51a5e9f5bb1808d26\n").unwrap();
        let identity = Identity::load_or_create(&file).unwrap();
        let key = "a23b5fb5bea76163d4c2dd0b7e3e11bf5a9a00abcf1a05eb3e276bf3904fede7";
        assert_eq!(identity.public_key().to_string(), key);
        assert_eq!(identity.id().to_string(), "144a501f30619984");
    }

    #[test]
    fn a_damaged_identity_is_reported_and_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "handfast-identity 1\nabc").unwrap();
        let error = Identity::load_or_create(&file).unwrap_err();
        assert!(matches!(error, Error::File { path, .. } if path == file.path()));
        assert_eq!(fs::read_to_string(&file).unwrap(), "handfast-identity 1\nabc");
        fs::write(&file, "handfast-identity 2\nabc").unwrap();
        assert!(Identity::load_or_create(&file).unwrap_err().to_string().contains("version 2"));
    }

    #[test]
    fn a_proof_holds_for_one_statement_only() {
        let identity = Identity::generate();
        let statement = Statement::new(&["join", "ab", "c"]);
        let proof = identity.prove(&statement);
        assert_eq!(proof.author_of(&statement), Some(identity.id()));
        assert_eq!(proof.author_of(&Statement::new(&["join", "a", "bc"])), None);
        assert_eq!(proof.author_of(&Statement::new(&["link", "ab", "c"])), None);
    }
}
