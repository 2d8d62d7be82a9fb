//! What matchbox's server lacks: TLS, and limits on connections, bytes and waiting.
//!
//! Each accepted connection is copied through an in-memory pipe, whose other end the server gets.

use std::{
    collections::HashMap,
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Instant,
};

use axum::serve::Listener;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream},
    net::{TcpListener, TcpStream},
    time::timeout,
};
use tokio_rustls::TlsAcceptor;

use super::protocol::SEAT_TIMEOUT;
use crate::allowance::Allowance;

const MAX_CONNECTIONS: usize = 4096;
/// From one address, but for loopback, where a reverse proxy speaks for everyone.
const MAX_CONNECTIONS_EACH: usize = 128;
const BYTES_PER_SECOND: f64 = 128.0 * 1024.0;
const BYTES_AT_ONCE: f64 = 1024.0 * 1024.0;
const PIPE_BYTES: usize = 8 * 1024;

pub(super) struct Door {
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    /// Each open connection holds a clone of its address's token.
    tokens: HashMap<IpAddr, Arc<()>>,
}

impl Door {
    pub fn new(listener: TcpListener, tls: Option<TlsAcceptor>) -> Self {
        Self { listener, tls, tokens: HashMap::new() }
    }

    fn admit(&mut self, ip: IpAddr) -> Option<Arc<()>> {
        let open = |token: &Arc<()>| Arc::strong_count(token) - 1;
        self.tokens.retain(|_, token| open(token) > 0);
        let total: usize = self.tokens.values().map(open).sum();
        let token = self.tokens.entry(ip).or_default();
        let within_share = ip.is_loopback() || open(token) < MAX_CONNECTIONS_EACH;
        (total < MAX_CONNECTIONS && within_share).then(|| token.clone())
    }
}

impl Listener for Door {
    type Io = DuplexStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (DuplexStream, SocketAddr) {
        loop {
            let (stream, origin) = Listener::accept(&mut self.listener).await;
            let Some(token) = self.admit(origin.ip().to_canonical()) else { continue };
            let (ours, servers) = tokio::io::duplex(PIPE_BYTES);
            let tls = self.tls.clone();
            tokio::spawn(async move {
                match attend(stream, tls, ours).await {
                    Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => {
                        log::warn!("dropped {origin}: it sent too much, too fast");
                    }
                    outcome => log::debug!("{origin} has gone: {outcome:?}"),
                }
                drop(token);
            });
            return (servers, origin);
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

async fn attend(stream: TcpStream, tls: Option<TlsAcceptor>, pipe: DuplexStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(tls) => splice(timeout(SEAT_TIMEOUT, tls.accept(stream)).await??, pipe).await,
        None => splice(stream, pipe).await,
    }
}

async fn splice(outside: impl AsyncRead + AsyncWrite, inside: DuplexStream) -> io::Result<()> {
    let (from_player, to_player) = tokio::io::split(outside);
    let (from_server, to_server) = tokio::io::split(inside);
    let allowance = Allowance::new(BYTES_PER_SECOND, BYTES_AT_ONCE);
    let inward = async {
        match copy(from_player, to_server, Some(allowance)).await {
            // The server has hung up, and its last words are still on their way out.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::future::pending().await,
            outcome => outcome,
        }
    };
    tokio::select! {
        outcome = inward => outcome,
        outcome = copy(from_server, to_player, None) => outcome,
    }
}

/// Copies until either end closes or stalls, or the allowance runs out.
async fn copy(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut allowance: Option<Allowance>,
) -> io::Result<()> {
    let mut buffer = vec![0; PIPE_BYTES];
    loop {
        let length = timeout(SEAT_TIMEOUT, from.read(&mut buffer)).await??;
        if length == 0 {
            return Ok(());
        }
        if allowance.as_mut().is_some_and(|allowance| !allowance.spend(Instant::now(), length)) {
            return Err(io::ErrorKind::QuotaExceeded.into());
        }
        timeout(SEAT_TIMEOUT, to.write_all(&buffer[..length])).await??;
        timeout(SEAT_TIMEOUT, to.flush()).await??;
    }
}
