//! Tells a browser that asks for the web page from a player's WebSocket, and serves the page.

use std::{io, path::Path, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    time::timeout,
};

use super::{
    server::ServerState,
    session::{self, Accepted, IDLE_TIMEOUT},
};
use crate::{Error, files};

const MAX_HEAD_BYTES: usize = 16 * 1024;
const MAX_HEADERS: usize = 100;
/// For the whole page on the slowest line.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);

const NO_PAGE: &str = "This is a Handfast signalling server. To join its rooms from a browser, \
    build the web page and start the server with --page.\n";

/// Refuses a file of another kind, since whoever reaches the server can read it.
pub(super) fn read_page(path: &Path) -> Result<String, Error> {
    let page = files::read_text(path)?;
    match page.get(..14).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html")) {
        true => Ok(page),
        false => Err(Error::file(path, "not a web page, which begins with <!doctype html>")),
    }
}

enum Request {
    WebSocket,
    Page { has_body: bool },
    Other,
}

/// Serves one connection, of either kind.
pub(crate) async fn serve(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    accepted: Accepted,
    server: &ServerState,
) -> io::Result<()> {
    let mut head = Vec::new();
    let request = timeout(IDLE_TIMEOUT, read_request(&mut stream, &mut head)).await??;
    let (status, kind, body) = match (&request, &server.page) {
        (Request::WebSocket, _) => {
            // The WebSocket library reads the request for itself.
            let (reader, writer) = tokio::io::split(stream);
            session::run(tokio::io::join(head.as_slice().chain(reader), writer), accepted, server)
                .await;
            return Ok(());
        }
        (Request::Page { .. }, Some(page)) => ("200 OK", "html", page.as_str()),
        (Request::Page { .. }, None) => ("404 Not Found", "plain", NO_PAGE),
        (Request::Other, _) => ("404 Not Found", "plain", "There is nothing here but /.\n"),
    };
    // No other site may frame the page, and steer a click to its Join button.
    let headers = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/{kind}; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-cache\r\nX-Frame-Options: DENY\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let body = if matches!(request, Request::Page { has_body: false }) { "" } else { body };
    let respond = async {
        stream.write_all(headers.as_bytes()).await?;
        stream.write_all(body.as_bytes()).await?;
        stream.shutdown().await
    };
    timeout(RESPONSE_TIMEOUT, respond).await?
}

/// Keeps all that it reads in `head`.
async fn read_request(
    stream: &mut (impl AsyncRead + Unpin),
    head: &mut Vec<u8>,
) -> io::Result<Request> {
    let mut stream = stream.take(MAX_HEAD_BYTES as u64);
    while stream.read_buf(head).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(head).map_err(io::Error::other)?.is_partial() {
            continue;
        }
        let is_websocket = request.headers.iter().any(|header| {
            header.name.eq_ignore_ascii_case("upgrade")
                && header.value.eq_ignore_ascii_case(b"websocket")
        });
        let path = request.path.and_then(|target| target.split('?').next());
        return Ok(match (request.method, path) {
            _ if is_websocket => Request::WebSocket,
            (Some(method @ ("GET" | "HEAD")), Some("/")) => {
                Request::Page { has_body: method == "GET" }
            }
            _ => Request::Other,
        });
    }
    Err(io::Error::other("the request is cut short, or too long"))
}
