"""Meet a capture by OSCQuery as SlimeVR does, and print what it offers and what it sends.

Modelled on the server's `VRCOSCQueryHandler`. It announces itself, sends to the first service whose
name begins as VRChat's does, and waits for the head.

    find_by_oscquery.py OWN_ADDRESS
"""

import json
import queue
import socket
import sys
from urllib.request import ProxyHandler, build_opener

from pythonosc.osc_packet import OscPacket
from pythonosc.udp_client import SimpleUDPClient
from zeroconf import ServiceBrowser, ServiceInfo, Zeroconf

OSC = "_osc._udp.local."


def find(zeroconf: Zeroconf, kind: str) -> tuple[str, int]:
    names: queue.Queue[str] = queue.Queue()
    ServiceBrowser(zeroconf, kind, handlers=[lambda name, **_: names.put(name)])
    while not (name := names.get(timeout=30)).startswith("VRChat-Client"):
        pass
    service = zeroconf.get_service_info(kind, name, timeout=10_000)
    assert service and service.port
    return service.parsed_addresses()[0], service.port


def main(address: str) -> None:
    inbox = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    inbox.bind((address, 0))
    inbox.settimeout(0.02)
    zeroconf, port = Zeroconf(interfaces=[address]), inbox.getsockname()[1]
    name = f"SlimeVR-Server-{port}.{OSC}"
    zeroconf.register_service(ServiceInfo(OSC, name, port, parsed_addresses=[address], server="slime.local."))

    host, port = find(zeroconf, "_oscjson._tcp.local.")
    report = {
        key: json.load(build_opener(ProxyHandler({})).open(f"http://{host}:{port}/{path}"))
        for key, path in (("host", "?HOST_INFO"), ("node", "tracking/trackers/1/position"))
    }
    host, report["port"] = find(zeroconf, OSC)
    capture = SimpleUDPClient(host, report["port"])
    for _ in range(1500):
        capture.send_message("/VMC/Ext/Hmd/Pos", ["hmd", 0.5, 1.5, 0.25, 0.0, 0.0, 0.0, 1.0])
        capture.send_message("/tracking/trackers/1/position", [0.0, 1.0, 0.0])
        try:
            message = OscPacket(inbox.recv(1500)).messages[0].message
        except TimeoutError:
            continue
        report["told"] = [message.address, *message.params]
        break
    zeroconf.close()
    print(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1])
