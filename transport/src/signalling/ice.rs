//! The STUN and TURN servers of a room, and the credentials for them.

use std::{
    fmt,
    net::IpAddr,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use handfast_net::PlayerId;
use ring::hmac;
use rtc::ice::url::{ProtoType, SchemeType, Url};
use serde::{Deserialize, Serialize};

use crate::{Error, identity::random};

/// How long issued TURN credentials can open a relay. One that is open goes on working.
pub(super) const CREDENTIAL_LIFETIME: Duration = Duration::from_secs(3600);

/// The STUN and TURN servers that a signalling server tells its players to use. None by default.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IceServers {
    /// Up to eight addresses such as `stun:HOST:3478` and `turn:HOST:3478`. They must use UDP.
    pub urls: Vec<String>,
    /// The user name, for a TURN server that has only fixed accounts.
    pub username: String,
    /// That user's password, which every player learns.
    pub password: String,
    /// The secret shared with a TURN server (coturn's `static-auth-secret`), in place of a user and
    /// password. Players never learn it: each gets credentials that expire after an hour.
    #[serde(skip)]
    pub secret: Option<String>,
}

impl IceServers {
    /// STUN and TURN at `server`, a `HOST:PORT`, with a random secret to start that server with.
    pub fn with_new_secret(server: &str) -> Self {
        let urls = vec![format!("stun:{server}"), format!("turn:{server}")];
        Self { urls, secret: Some(hex::encode(random::<32>())), ..Self::default() }
    }

    /// What to tell `player` at the time `now`.
    pub(super) fn for_player(&self, player: PlayerId, now: SystemTime) -> Self {
        let Some(secret) = &self.secret else { return self.clone() };
        let expiry = (now + CREDENTIAL_LIFETIME).duration_since(UNIX_EPOCH).unwrap_or_default();
        let username = format!("{}:{player}", expiry.as_secs());
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret.as_bytes());
        let password = data_encoding::BASE64.encode(hmac::sign(&key, username.as_bytes()).as_ref());
        Self { urls: self.urls.clone(), username, password, secret: None }
    }

    /// Refuses what WebRTC would fail on at each link, or skip without a word.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.urls.len() > 8 {
            return Err(Error::invalid("ICE servers", "more than eight"));
        }
        self.urls.iter().try_for_each(|url| {
            self.check_url(url).map_err(|why| Error::invalid(format!("ICE server {url:?}"), why))
        })
    }

    fn check_url(&self, text: &str) -> Result<(), &'static str> {
        let url = Url::parse_url(text).map_err(|_| "expected stun:HOST:PORT or turn:HOST:PORT")?;
        let has_account = !self.username.is_empty() && !self.password.is_empty();
        let is_nobody = |ip: IpAddr| ip.is_unspecified() || ip.is_multicast();
        if url.is_secure() || url.proto != ProtoType::Udp {
            Err("only UDP is supported, not TCP or TLS; use stun:HOST:PORT or turn:HOST:PORT")
        } else if url.port == 0 || url.host.trim_matches(['[', ']']).parse().is_ok_and(is_nobody) {
            Err("players cannot send to this; give the server's public address and port")
        } else if url.scheme == SchemeType::Turn && !has_account && self.secret.is_none() {
            Err("a TURN server needs a shared secret, or a user and password")
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for IceServers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IceServers").field("urls", &self.urls).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signalling::protocol::encode;

    fn servers(url: &str) -> IceServers {
        IceServers { urls: vec![url.into()], secret: Some("north".into()), ..Default::default() }
    }

    #[test]
    fn a_player_gets_credentials_that_expire_and_never_the_secret() {
        let issued = servers("turn:a.example").for_player(PlayerId(0xab), UNIX_EPOCH);
        assert_eq!(issued.username, "3600:00000000000000ab");
        // From Python's hmac module.
        assert_eq!(issued.password, "Q3myfk37VtmMQ2e1i1zTCvGBAC0=");
        assert!(!encode(&servers("turn:a.example")).contains("north"));
    }

    #[test]
    fn addresses_that_would_never_be_used_are_refused() {
        for url in ["stun:a.example", "turn:a.example:3478?transport=udp", "turn:[2001:db8::1]:9"] {
            assert_eq!(servers(url).validate(), Ok(()));
        }
        for (url, cause) in [
            ("turns:a.example:5349", "only UDP"),
            ("stuns:a.example", "only UDP"),
            ("turn:a.example:3478?transport=tcp", "only UDP"),
            ("stun:0.0.0.0:3478", "public address"),
            ("a.example:3478", "expected stun:"),
        ] {
            let error = servers(url).validate().unwrap_err().to_string();
            assert!(error.contains(url) && error.contains(cause), "{error}");
        }
    }
}
