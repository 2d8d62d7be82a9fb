//! OSCQuery: announces a tracker port by mDNS, describes it over HTTP, and finds SlimeVR.

use std::collections::BTreeMap;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use axum::Json;
use axum::http::{StatusCode, Uri};
use mdns_sd::{IfKind, Receiver, ServiceDaemon, ServiceEvent, ServiceInfo};
use serde_json::{Value, json};

use crate::runtime::Task;

const OSC: &str = "_osc._udp.local.";
const DESCRIPTION: &str = "_oscjson._tcp.local.";
/// SlimeVR sends only to services whose names begin as VRChat's do.
const OUR_NAME: &str = "VRChat-Client-Handfast";
const SLIMEVR: &str = "SlimeVR-Server";
/// More servers than this are not sent to.
const MOST_SERVERS: usize = 4;

pub(crate) struct OscQuery {
    daemon: ServiceDaemon,
    /// The full names of our services.
    announced: Vec<String>,
    news: Receiver<ServiceEvent>,
    servers: BTreeMap<String, SocketAddr>,
    _description: Task,
}

impl OscQuery {
    /// For trackers that are awaited on this UDP `port`.
    pub fn start(port: u16) -> Result<Self, Box<dyn std::error::Error>> {
        let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, 0))?;
        listener.set_nonblocking(true)?;
        let (http_port, name) = (listener.local_addr()?.port(), format!("{OUR_NAME}-{port}"));
        let host = json!({"NAME": name, "OSC_PORT": port, "OSC_TRANSPORT": "UDP", "EXTENSIONS": {"ACCESS": true}});
        let description = Task::spawn(async move {
            let answer = move |uri: Uri| std::future::ready(describe(&uri, &host));
            if let Ok(listener) = tokio::net::TcpListener::from_std(listener) {
                _ = axum::serve(listener, axum::Router::new().fallback(answer)).await;
            }
        });

        let daemon = ServiceDaemon::new()?;
        // SlimeVR sends to the first address that it hears of, and the port is IPv4's.
        daemon.disable_interface(IfKind::IPv6)?;
        let (news, servers) = (daemon.browse(OSC)?, BTreeMap::new());
        let mut query =
            Self { daemon, announced: Vec::new(), news, servers, _description: description };
        let machine = format!("handfast-{port}-{http_port}.local.");
        for (kind, port) in [(OSC, port), (DESCRIPTION, http_port)] {
            let service =
                ServiceInfo::new(kind, &name, &machine, (), port, &[("txtvers", "1")][..])?;
            query.announced.push(service.get_fullname().into());
            query.daemon.register(service.enable_addr_auto())?;
        }
        Ok(query)
    }

    /// Where each SlimeVR on the network listens.
    pub fn servers(&mut self) -> impl Iterator<Item = SocketAddr> + use<'_> {
        for event in self.news.try_iter() {
            match event {
                ServiceEvent::ServiceResolved(it) if it.fullname.starts_with(SLIMEVR) => {
                    let has_room = self.servers.len() < MOST_SERVERS;
                    let local = it.get_addresses_v4().into_iter().filter(|ip| is_local(*ip)).min();
                    if let Some(ip) = local.filter(|_| has_room) {
                        let address = SocketAddr::from((ip, it.port));
                        if self.servers.insert(it.fullname.clone(), address) != Some(address) {
                            log::info!("sending the head and wrists to SlimeVR at {address}");
                        }
                    }
                }
                ServiceEvent::ServiceRemoved(_, name) => _ = self.servers.remove(&name),
                _ => {}
            }
        }
        self.servers.values().copied()
    }
}

/// An announcement may name any address, and the user's motion must not leave their network.
fn is_local(ip: Ipv4Addr) -> bool {
    ip.is_private() || ip.is_loopback() || ip.is_link_local()
}

pub(crate) fn describe(uri: &Uri, host: &Value) -> Result<Json<Value>, StatusCode> {
    if uri.query() == Some("HOST_INFO") {
        return Ok(Json(host.clone()));
    }
    let mut parts = uri.path().split('/').filter(|part| !part.is_empty());
    let tree = tree();
    let node = parts.try_fold(&tree, |node, part| node["CONTENTS"].get(part));
    node.cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

/// The addresses that we take.
fn tree() -> Value {
    let folder =
        |path: &str, contents: Value| json!({"FULL_PATH": path, "ACCESS": 0, "CONTENTS": contents});
    let tracker = |name: &'static str| {
        let path = format!("/tracking/trackers/{name}");
        let part = |part| {
            (part, json!({"FULL_PATH": format!("{path}/{part}"), "ACCESS": 2, "TYPE": "fff"}))
        };
        (name, folder(&path, ["position", "rotation"].into_iter().map(part).collect()))
    };
    let trackers =
        ["head", "1", "2", "3", "4", "5", "6", "7", "8"].into_iter().map(tracker).collect();
    let tracking = json!({"trackers": folder("/tracking/trackers", trackers)});
    folder("/", json!({"tracking": folder("/tracking", tracking)}))
}

impl Drop for OscQuery {
    fn drop(&mut self) {
        self.announced.iter().for_each(|name| _ = self.daemon.unregister(name));
        _ = self.daemon.shutdown();
    }
}

impl fmt::Debug for OscQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OscQuery").field("servers", &self.servers).finish_non_exhaustive()
    }
}
