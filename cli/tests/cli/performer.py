"""Play a take in real time as tracker software sends it: Unity's axes, trackers at offsets.

    performer.py TAKE vmc|mixed|osc VMC_PORT OSC_PORT

`mixed` sends the head and hands by VMC, and the rest as SlimeVR does, in a space of its own.
"""

import json
import sys
import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.udp_client import UDPClient

Floats = NDArray[np.float64]
Pose = tuple[Floats, Floats]
Message = tuple[str, list[str | float]]

OSC_NUMBERS = {
    "hips": 1,
    "leftFoot": 2,
    "rightFoot": 3,
    "leftKnee": 4,
    "rightKnee": 5,
    "chest": 6,
    "leftElbow": 7,
    "rightElbow": 8,
}
# A headset sits before the head's joint, and controllers lie in the palms.
WORN = {"head": (0, 0.08, 0.09), "leftHand": (0.07, -0.02, 0), "rightHand": (-0.07, -0.02, 0)}
SLIME_SPACE = (np.array([1.5, 0.3, -2.0]), np.array([0, np.sin(1.1), 0, np.cos(1.1)]))


def rotate(q: Floats, v: Floats) -> Floats:
    return v + 2 * np.cross(q[:3], np.cross(q[:3], v) + q[3] * v)


def compose(a: Pose, b: Pose) -> Pose:
    (p, q), (r, s) = a, b
    vector = q[3] * s[:3] + s[3] * q[:3] + np.cross(q[:3], s[:3])
    return p + rotate(q, r), np.append(vector, q[3] * s[3] - q[:3] @ s[:3])


def in_unity(pose: Pose) -> Pose:
    return pose[0] * [-1, 1, 1], pose[1] * [1, -1, -1, 1]


def euler_degrees(q: Floats) -> list[float]:
    """Unity's angles, which turn about Z, then X, then Y."""
    right, up, forward = (rotate(q, axis) for axis in np.eye(3))
    pitch = np.arcsin(np.clip(-forward[1], -1, 1))
    yaw, roll = np.arctan2(forward[0], forward[2]), np.arctan2(right[1], up[1])
    return [float(np.degrees(angle)) for angle in (pitch, yaw, roll)]


def mount(role: str, rng: np.random.Generator) -> Pose:
    turn = np.array([0.0, 0, 0, 1]) if role == "head" else rng.normal(size=4)
    return np.array(WORN.get(role, rng.uniform(-0.06, 0.06, 3))), turn / np.linalg.norm(turn)


def by_vmc(devices: dict[str, Pose]) -> Iterator[Message]:
    for index, (role, pose) in enumerate(devices.items()):
        kind = "Hmd" if role == "head" else "Con" if role in WORN else "Tra"
        yield f"/VMC/Ext/{kind}/Pos", [f"LHR-{index * 7 % 11}", *np.concatenate(in_unity(pose))]


def by_osc(head: Pose, devices: dict[str, Pose]) -> Iterator[Message]:
    yield "/tracking/trackers/head/position", [*in_unity(compose(SLIME_SPACE, head))[0]]
    for role in devices.keys() & OSC_NUMBERS:
        position, rotation = in_unity(compose(SLIME_SPACE, devices[role]))
        yield f"/tracking/trackers/{OSC_NUMBERS[role]}/position", [*position]
        yield f"/tracking/trackers/{OSC_NUMBERS[role]}/rotation", [*euler_degrees(rotation)]


def bundle(messages: Iterator[Message]) -> OscBundleBuilder:
    builder = OscBundleBuilder(IMMEDIATELY)
    unrelated: Message = ("/avatar/parameters/Other", [1.0])
    for address, arguments in [unrelated, *messages]:
        message = OscMessageBuilder(address)
        for argument in arguments:
            message.add_arg(argument, "s" if isinstance(argument, str) else "f")
        builder.add_content(message.build())
    return builder


def main(take: str, mode: str, vmc_port: str, osc_port: str) -> None:
    with open(take, encoding="utf-8") as file:
        lines = [json.loads(line) for line in file][1:]
    rng = np.random.default_rng(1)
    mounts = {role: mount(role, rng) for role in lines[0]["trackers"]}
    vmc, osc = (UDPClient("127.0.0.1", int(port)) for port in (vmc_port, osc_port))

    schedule = []
    for line in lines:
        bones = {role: (np.array(p[:3]), np.array(p[3:])) for role, p in line["trackers"].items()}
        devices = {role: compose(bone, mounts[role]) for role, bone in bones.items()}
        if mode != "osc":
            sent = {role: pose for role, pose in devices.items() if mode == "vmc" or role in WORN}
            schedule.append((line["t"], vmc, bundle(by_vmc(sent)).build()))
        if mode != "vmc":
            schedule.append((line["t"], osc, bundle(by_osc(bones["head"], devices)).build()))

    zero = time.monotonic() - lines[0]["t"]
    for due, client, content in schedule:
        if (wait := zero + due - time.monotonic()) > 0:
            time.sleep(wait)
        client.send(content)


if __name__ == "__main__":
    main(*sys.argv[1:])
