"""Prints where bvhio puts each joint, for every frame of each file given."""

import json
import sys

import bvhio  # type: ignore[import-untyped]


def frames(path: str) -> list[dict[str, list[float]]]:
    root = bvhio.readAsHierarchy(path)
    joints = [joint for joint, _, _ in root.layout()]
    poses = []
    for frame in range(len(root.Keyframes)):
        root.loadPose(frame)
        poses.append({joint.Name: list(joint.PositionWorld) for joint in joints})
    return poses


json.dump([frames(path) for path in sys.argv[1:]], sys.stdout)
