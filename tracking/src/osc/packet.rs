//! Takes datagrams apart. Bundles are walked here, as rosc would nest without limit and lose
//! everything after one bad element.

use rosc::{OscPacket, OscType};

pub(super) const BUNDLE: &[u8] = b"#bundle\0";
/// Bundles may lie this deep in each other.
const DEEPEST: usize = 8;
/// The largest message that is decoded, in bytes, which bounds how deep its arrays can nest.
const LARGEST: usize = 2048;

/// A message, not yet decoded past its address.
pub(super) struct Message<'a> {
    pub address: &'a str,
    bytes: &'a [u8],
}

impl Message<'_> {
    pub fn arguments(&self) -> Option<Vec<OscType>> {
        let bytes = Some(self.bytes).filter(|bytes| bytes.len() <= LARGEST)?;
        match rosc::decoder::decode_udp(bytes).ok()? {
            (_, OscPacket::Message(message)) => Some(message.args),
            (_, OscPacket::Bundle(_)) => None,
        }
    }
}

/// Calls `visit` with every message in `datagram`, and with `None` for each unreadable part.
pub(super) fn walk<'a>(datagram: &'a [u8], visit: &mut impl FnMut(Option<Message<'a>>)) {
    walk_from(0, datagram, visit);
}

fn walk_from<'a>(depth: usize, bytes: &'a [u8], visit: &mut impl FnMut(Option<Message<'a>>)) {
    let Some(bundle) = bytes.strip_prefix(BUNDLE) else {
        let address =
            std::ffi::CStr::from_bytes_until_nul(bytes).ok().and_then(|text| text.to_str().ok());
        let address = address.filter(|address| address.starts_with('/'));
        return visit(address.map(|address| Message { address, bytes }));
    };
    // The time tag is skipped: senders leave it at "immediately", or use a clock we do not have.
    let Some(mut rest) = bundle.get(8..).filter(|_| depth < DEEPEST) else { return visit(None) };
    while !rest.is_empty() {
        let element = rest.split_first_chunk().and_then(|(size, rest)| {
            rest.split_at_checked(usize::try_from(u32::from_be_bytes(*size)).ok()?)
        });
        let Some((element, after)) = element else { return visit(None) };
        walk_from(depth + 1, element, visit);
        rest = after;
    }
}

/// The first `N` arguments, if they are all finite floats.
pub(super) fn floats<const N: usize>(arguments: &[OscType]) -> Option<[f32; N]> {
    let mut numbers = [0.0; N];
    for (number, argument) in numbers.iter_mut().zip(arguments.get(..N)?) {
        *number = match *argument {
            OscType::Float(float) => float,
            OscType::Double(double) => double as f32,
            _ => return None,
        };
    }
    numbers.iter().all(|number| number.is_finite()).then_some(numbers)
}
