//! Certificates, for both ends of a TLS connection.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    client::verify_server_name,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject},
    server::ParsedCertificate,
};

use crate::{Error, files};

/// The PEM files with which a server proves its name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Certificate {
    /// The server's certificate, followed by any intermediate ones.
    pub chain: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

impl Certificate {
    /// The files of a `chain` and of its private `key`. They are read when a server starts.
    pub fn new(chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { chain: chain.into(), key: key.into() }
    }
}

const PROVIDER_SUFFICES: &str = "ring supports the default versions of TLS";

#[allow(deprecated, reason = "WebRTC needs ring anyway, so it is the provider in the build")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

pub(crate) fn server_config(certificate: &Certificate) -> Result<Arc<ServerConfig>, Error> {
    let Certificate { chain, key: key_path } = certificate;
    let chain = read_certificates(chain)?;
    let key = PrivateKeyDer::from_pem_slice(files::read_text(key_path)?.as_bytes())
        .map_err(|error| Error::file(key_path, format!("not a PEM private key: {error}")))?;
    ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect(PROVIDER_SUFFICES)
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map(Arc::new)
        .map_err(|error| Error::file(key_path, format!("not this certificate's key: {error}")))
}

/// Whether `certificate` was issued for the host of `server`, a `HOST:PORT`.
pub(crate) fn is_issued_for(certificate: &CertificateDer, server: &str) -> bool {
    let host = server.rsplit_once(':').map_or(server, |(host, _)| host.trim_matches(['[', ']']));
    match (ParsedCertificate::try_from(certificate), ServerName::try_from(host)) {
        (Ok(certificate), Ok(name)) => verify_server_name(&certificate, &name).is_ok(),
        _ => false,
    }
}

/// Trusts the certificates in the file `authority`, or else the public authorities.
pub(crate) fn client_config(authority: Option<&Path>) -> Result<Arc<ClientConfig>, Error> {
    let mut roots = RootCertStore::empty();
    match authority {
        None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
        Some(path) => {
            for certificate in read_certificates(path)? {
                roots.add(certificate).map_err(|error| Error::file(path, error))?;
            }
        }
    }
    let config = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect(PROVIDER_SUFFICES)
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config))
}

pub(crate) fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let text = files::read_text(path)?;
    match CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(certificates) if certificates.is_empty() => Err(Error::file(path, "no PEM certificate")),
        result => result.map_err(|error| Error::file(path, error)),
    }
}
