"""A VMC receiver. Prints its address, then each frame's time and joints, in Unity's world."""

import json

import numpy as np
from performer import Pose, compose
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer

SPINE = ["root", "Hips", "Spine", "Chest", "UpperChest"]
ARM = ["Shoulder", "UpperArm", "LowerArm", "Hand"]
LEG = ["UpperLeg", "LowerLeg", "Foot"]
CHAINS = [[*SPINE, "Neck", "Head"]] + [
    trunk + [side + bone for bone in limb]
    for side in ("Left", "Right")
    for trunk, limb in ((SPINE, ARM), (SPINE[:2], LEG))
]


class Marionette:
    def __init__(self) -> None:
        self.time = 0.0
        self.local: dict[str, Pose] = {}

    def on_bone(self, _address: str, name: str, *pose: float) -> None:
        self.local[name] = (np.array(pose[:3]), np.array(pose[3:7]))

    def on_time(self, _address: str, time: float) -> None:
        if self.local:
            print(json.dumps({"t": self.time, "joints": self.joints()}), flush=True)
        self.time, self.local = time, {}

    def joints(self) -> dict[str, list[float]]:
        joints = {}
        for chain in CHAINS:
            world = (np.zeros(3), np.array([0.0, 0, 0, 1]))
            for bone in filter(self.local.__contains__, chain):
                world = compose(world, self.local[bone])
                joints[bone] = world[0].tolist()
        return joints


def main() -> None:
    marionette, dispatcher = Marionette(), Dispatcher()
    dispatcher.map("/VMC/Ext/T", marionette.on_time)
    dispatcher.map("/VMC/Ext/Root/Pos", marionette.on_bone)
    dispatcher.map("/VMC/Ext/Bone/Pos", marionette.on_bone)
    server = BlockingOSCUDPServer(("127.0.0.1", 0), dispatcher)
    print(f"listening on 127.0.0.1:{server.server_address[1]}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
