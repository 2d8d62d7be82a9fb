//! The small texts by which players meet: an address, a key, a request for the web page or of
//! OSCQuery, and each message of signalling.

#![no_main]

use std::sync::LazyLock;

use handfast_transport::fuzzing::Listeners;
use handfast_transport::{Address, PublicKey};

static LISTENERS: LazyLock<Listeners> = LazyLock::new(Listeners::default);

const UPGRADE: &[u8] = b"GET /hall HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n\
    Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

fn check_invitation(address: &Address) {
    assert!(address.to_string().parse().as_ref() == Ok(address), "{address}");
    _ = (address.is_local(), address.private_room());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    LISTENERS.connection([bytes, &[]]);
    // One frame of text, with a mask of zeros.
    let [high, low] = (bytes.len() as u16).to_be_bytes();
    LISTENERS.connection([UPGRADE, &[&[0x81, 0xfe, high, low, 0, 0, 0, 0], bytes].concat()]);

    let Ok(text) = std::str::from_utf8(bytes) else { return };
    LISTENERS.message(text);
    _ = text.parse::<PublicKey>();
    let lobby: Address = "ws://localhost".parse().unwrap();
    [text.parse(), lobby.with_room(text, Some(text))].iter().flatten().for_each(check_invitation);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    handfast_fuzz::mutate_text(data, size, max_size, seed)
});
