"""Import GLB files into Blender, and write where each hand's wrist and palm are in every frame.

    blender --background --python open_in_blender.py -- JOB.json

The job names an `output`, a count of `frames`, and `motions`: each has a `file`, the names of its
`hands`, and their `palms` in the first frame, since no file has a joint there.
"""

import json
import sys

import bpy
from mathutils import Matrix, Vector

Y_UP = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))


def armature_of(file: str) -> bpy.types.Object:
    before = set(bpy.data.objects)
    # In Debian 12, the default shading fails on every file: it needs an older numpy.
    bpy.ops.import_scene.gltf(filepath=file, import_shading="SMOOTH")
    return next(new for new in set(bpy.data.objects) - before if new.type == "ARMATURE")


def main(job_file: str) -> None:
    with open(job_file, encoding="utf-8") as file:
        job = json.load(file)
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = 90
    hands = []
    for motion in job["motions"]:
        armature = armature_of(motion["file"])
        hands += [(armature, armature.pose.bones[name]) for name in motion["hands"]]

    def frames_at(frame: int) -> list[Matrix]:
        bpy.context.scene.frame_set(frame)
        return [Y_UP @ armature.matrix_world @ bone.matrix for armature, bone in hands]

    first = [Vector(palm) for motion in job["motions"] for palm in motion["palms"]]
    palms = [hand.inverted() @ palm for hand, palm in zip(frames_at(0), first)]
    result = [
        [[hand.translation[:], (hand @ palm)[:]] for hand, palm in zip(frames_at(frame), palms)]
        for frame in range(job["frames"])
    ]
    with open(job["output"], "w", encoding="utf-8") as file:
        json.dump(result, file)


if __name__ == "__main__":
    main(sys.argv[-1])
