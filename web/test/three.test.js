// The three-vrm adapter. It needs `npm run build`, and the shared data.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Vector3 } from "three";
import { Avatar, init, JOINTS, Peer } from "../dist/index.js";
import { Figure } from "../dist/three.js";

// Node decodes no images, and three.js does without a texture that fails to load.
globalThis.self = globalThis;
globalThis.createImageBitmap = async () => ({ width: 1, height: 1 });
await init();

for (const path of [
  "data/avatars/godette.vrm",
  "data/avatars/human-male.vrm",
  "data/avatars/cool-banana.vrm",
  "data/avatars/mtoon-uv-test.vrm",
]) {
  test(`${path} is drawn where it is shown, and its own animation is read back`, async () => {
    const avatar = Avatar.read(path, readFileSync(new URL(`../../../shared/${path}`, import.meta.url)));
    const [figure, peer] = [await Figure.load(avatar), new Peer({ id: 1n, avatar })];
    const { humanoid } = figure.vrm;
    const bones = JOINTS.filter((bone) => humanoid.getRawBoneNode(bone));
    const drawn = (bone) => humanoid.getRawBoneNode(bone).getWorldPosition(new Vector3());
    const furthest = (names, place) => Math.max(...names.map((bone) => drawn(bone).distanceTo(place(bone))));

    peer.setTrackers({
      head: [0, 0.7 * avatar.height, 0.2, 0.3, 0, 0, 0.954],
      leftPalm: [0.1, 0.6 * avatar.height, 0.4, 0, 0, 0, 1],
    });
    peer.setOrigin([2, 0, 1, 0, 0.6, 0, 0.8]);
    peer.setFingers("left", [1, 1, 0, 1, 0.5]);
    peer.setExpressions({ aa: 0.5 });
    for (let frame = 0; frame < 30; frame++) peer.step(frame / 90);
    figure.update(peer, 1n, 1 / 90);
    assert(furthest(bones, (bone) => new Vector3(...peer.pose(1n).position(bone))) < 0.001);
    assert.equal(figure.vrm.expressionManager?.getValue("aa") ?? 0.5, 0.5);

    // As three-vrm draws an animation of its normalized bones, and then as Handfast does.
    humanoid.getNormalizedBoneNode("hips").rotation.set(0.2, 1, 0);
    humanoid.getNormalizedBoneNode("leftLowerArm").rotation.set(0, -1, 0.3);
    const animated = figure.animatedPose();
    peer.setPose(animated);
    peer.setOrigin([0, 0, 0, 0, 0, 0, 1]);
    peer.step(1);
    const pose = peer.pose(1n);
    const forearm = new Vector3(...pose.position("leftHand")).sub(new Vector3(...pose.position("leftLowerArm")));
    const [x, y, z, w] = pose.get("leftLowerArm").slice(3);
    assert(forearm.angleTo(new Vector3(1, 0, 0).applyQuaternion({ x, y, z, w })) < 0.2);
  });
}
