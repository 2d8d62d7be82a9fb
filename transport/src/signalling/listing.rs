//! Asking a server for its public rooms.

use std::fmt;

use tokio::sync::oneshot;

use super::{
    client::ServerSocket,
    protocol::{Hello, Reply, Request, RoomInfo, VERSION},
};
use crate::{Address, Error, Options, address::room_name, runtime::Task, sockets};

/// A request for a signalling server's public rooms, answered in the background within seconds.
pub struct Listing {
    answer: oneshot::Receiver<Result<Vec<RoomInfo>, Error>>,
    _task: Option<Task>,
}

impl Listing {
    /// Asks the server of `address`, whose room and secret play no part.
    pub fn request(address: &Address, options: &Options) -> Self {
        let (address, options) = (address.clone(), options.clone());
        let (sender, answer) = oneshot::channel();
        if let Err(error) = sockets::check_descriptors() {
            drop(sender.send(Err(error)));
            return Self { answer, _task: None };
        }
        let task = Task::spawn(async move { drop(sender.send(ask(&address, &options).await)) });
        Self { answer, _task: Some(task) }
    }

    /// The rooms in order of name, once, when the answer has come.
    pub fn poll(&mut self) -> Option<Result<Vec<RoomInfo>, Error>> {
        self.answer.try_recv().ok()
    }
}

async fn ask(address: &Address, options: &Options) -> Result<Vec<RoomInfo>, Error> {
    if address.topology() != handfast_net::Topology::Mesh {
        return Err(Error::invalid(address.without_secret(), "a relay does not list its rooms"));
    }
    let (mut server, _) = ServerSocket::open(address, options.authority.as_deref()).await?;
    server.send(&Hello { version: VERSION, request: Request::List }).await?;
    match server.reply().await? {
        Reply::Rooms(rooms) if rooms.iter().all(|room| is_name(&room.name)) => Ok(rooms),
        _ => Err(server.bad_reply()),
    }
}

fn is_name(text: &str) -> bool {
    room_name(text).is_ok_and(|name| name == text)
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listing").finish_non_exhaustive()
    }
}
