// The package's own work: layouts, names and errors. It needs `npm run build`, and the shared data.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Avatar, BodyPose, init, JOINTS, Overlay, Peer } from "../dist/index.js";

await init();
const body = Avatar.mannequin();
const avatarFile = (name) => readFileSync(new URL(`../../../shared/data/avatars/${name}`, import.meta.url));
const distance = (a, b) => Math.hypot(...a.map((number, axis) => number - b[axis]));
let now = 0;

/** Plays two seconds, and gives the first screen's events. */
function play(a, b) {
  const events = [];
  for (const end = now + 2; now < end; now += 1 / 90) {
    events.push(...a.step(now));
    b.step(now);
    for (const { bytes } of a.packets()) b.receive(now, a.id, bytes);
    for (const { bytes } of b.packets()) a.receive(now, b.id, bytes);
  }
  return events;
}

function couple() {
  const [ada, ben] = [new Peer({ id: 1n }), new Peer({ id: 2n ** 64n - 1n, name: "<b>Bén" })];
  for (const peer of [ada, ben]) peer.setPose(body.rest());
  ben.setOrigin([-0.9, 0, 0.4, 0, 1, 0, 0]);
  ada.connected(ben.id);
  ben.connected(ada.id);
  return [ada, ben];
}

test("holds follow consent", () => {
  const [ada, ben] = couple();
  const target = { player: ben.id, bone: "rightLowerArm" };
  ada.setHand("right", { grip: true, target });
  const refusal = play(ada, ben).find(({ kind }) => kind === "refused");
  assert.deepEqual([refusal.player, refusal.side, refusal.target, refusal.part], [1n, "right", target, "arms"]);
  ben.allowPlayer(1n, ["hands", "arms"]);
  play(ada, ben);
  assert.deepEqual(ben.players()[1].holds.right, { kind: "grabbed", target, clasp: "none" });
  assert.deepEqual(ada.feedback().magnetization, { left: 0, right: 1 });
  ben.forgetRule(1n);
  assert.equal(play(ada, ben).find(({ kind }) => kind === "released").reason, "forbidden");
  ben.setBlocked(1n, true);
  play(ada, ben);
  assert.deepEqual([ben.players()[1].blocked, ada.players()[1].shown, ada.pose(ben.id)], [true, false, undefined]);
});

test("a clasp is asked for, and the back is told from the chest", () => {
  const [ada, ben] = couple();
  ada.setHand("right", { grip: true, target: { player: ben.id, bone: "rightHand" }, clasp: "hook" });
  ada.setHand("left", { grip: true, target: { player: ben.id, bone: "chest" }, spot: [0, 0, -0.2] });
  ben.allowAnyone(["hands", "chest"], ["back"]);
  assert.equal(play(ada, ben).find(({ kind }) => kind === "refused").part, "back");
  assert.equal(ben.players()[1].holds.right.clasp, "hook");
});

test("a pat raises events only once it is allowed", () => {
  const [ada, ben] = couple();
  const pat = (height) => {
    ada.setTrackers({
      head: [-0.7, 1.54, 0.05, 0, 0, 0, 1],
      rightPalm: [-0.9, height, 0.38, 0, Math.SQRT1_2, 0, Math.SQRT1_2],
    });
    return play(ada, ben).filter(({ kind }) => kind.startsWith("touch"));
  };
  assert.deepEqual([...pat(2), ...pat(1.72)], []);
  ben.allowAnyone([], ["head"]);
  const [touch] = pat(1.72);
  assert.deepEqual([touch.kind, touch.part, touch.target.bone], ["touched", "head", "head"]);
  assert.equal(ben.players()[1].holds.right.kind, "touching");
  assert.equal(pat(2).at(-1).kind, "touchEnded");
});

test("a headset and a controller are in WebXR's axes", () => {
  const peer = new Peer({ id: 1n });
  peer.setTrackers({ headset: [1, 1.6, 2, 0, 0, 0, 1], rightController: [1.2, 1.2, 1.65, 0.5, 0, 0, 0.866] });
  play(peer, new Peer({ id: 2n }));
  const pose = peer.pose(1n);
  assert(distance(pose.position("head"), [1, 1.6 - body.eye[1], 2 + body.eye[2]]) < 0.01);
  assert(distance(pose.position("rightPalm"), [1.22, 1.2, 1.66]) < 0.02);
  assert(pose.position("rightIndexDistal")[2] < 1.6 && pose.position("rightThumbDistal")[1] > 1.22);
});

test("objects, names, faces and messages travel", () => {
  const [ada, ben] = couple();
  const kind = { shape: "box", size: [0.5, 0.25, 1], sharing: "take", physics: true };
  const ids = [0, 1].map((z) => ben.objects.spawn(kind, [3, 1, z, 0, 0, 0, 1], "箱"));
  ben.setExpressions({ aa: 0.5, custom4: 1 });
  play(ada, ben);
  ben.sendMessage(new Uint8Array(65536).fill(7), { to: 1n });
  play(ada, ben);
  const box = ada.objects.list().find(({ id }) => id === ids[1]);
  assert.deepEqual({ ...box.kind, ...kind }, box.kind);
  assert.deepEqual(
    [box.owner, box.pose, box.scale, box.held, box.simulated],
    [ben.id, [3, 1, 1, 0, 0, 0, 1], 1, false, false],
  );
  assert.deepEqual([ada.objects.label(box.id), ada.nameOf(ben.id)], ["箱", "<b>Bén"]);
  assert.throws(() => ada.objects.move(box.id, box.pose), { code: "refused" });
  assert.deepEqual(ada.messages(), [{ player: ben.id, bytes: new Uint8Array(65536).fill(7) }]);
  const { aa, ih, custom4 } = ada.expressions(ben.id);
  assert.deepEqual([aa, ih, custom4], [0.5, 0, 1]);
  ben.objects.remove(box.id);
  assert.deepEqual(
    play(ada, ben).map(({ kind, target }) => [kind, target]),
    [["objectDeleted", { object: box.id }]],
  );
});

test("an avatar travels once its wearer has confirmed, and until they change it", () => {
  const [ada, ben] = couple();
  const worn = Avatar.read("cesium-man.glb", avatarFile("cesium-man.glb"));
  assert.throws(() => ben.shareAvatar(worn), { code: "refused", message: /Do you have the right/ });
  ben.shareAvatar(worn, true);
  ada.answerAvatar(play(ada, ben).find(({ kind }) => kind === "avatarOffered").player, true);
  assert([...play(ada, ben), ...play(ada, ben)].some(({ kind }) => kind === "avatarArrived"));
  assert.deepEqual(ada.takeAvatar(ben.id).file(), worn.file());
  assert.deepEqual([ada.players()[1].wearsTakenAvatar, ada.bodyOf(ben.id).height], [true, worn.height]);
  ben.setAvatar(body);
  play(ada, ben);
  assert.equal(ada.players()[1].wearsTakenAvatar, false);
});

test("an overlay joins hands over poses that it is given, and carries objects", () => {
  const screens = [new Overlay(1n), new Overlay(2n)];
  const beside = body.rest();
  for (const joint of JOINTS)
    beside.set(
      joint,
      beside.get(joint).map((number, axis) => number + ([1.4, 0, 0.2][axis] ?? 0)),
    );
  const small = Avatar.fromJoints(
    Object.fromEntries(JOINTS.slice(0, 22).map((bone) => [bone, body.rest().position(bone)])),
  );
  for (const screen of screens) {
    screen.setBody(1n, small, body.rest());
    screen.setBody(2n, body, beside, { delay: 0.25 });
  }
  screens[0].setHand("left", { grip: true, target: { player: 2n, bone: "rightHand" } });
  screens[1].setHand("right", { grip: true, target: { player: 1n, bone: "leftHand" } });
  play(...screens);
  assert.equal(screens[0].players()[0].holds.left.kind, "free", "nobody is held until their consent has come");

  for (const screen of screens) screen.connected(3n - screen.id);
  const ball = screens[1].objects.spawn({}, [5, 1, 0, 0, 0, 0, 1]);
  assert(play(...screens).some(({ kind, target }) => kind === "objectSpawned" && target.object === ball));
  for (const screen of screens)
    assert(distance(screen.pose(1n).position("leftPalm"), screen.pose(2n).position("rightPalm")) < 0.01);
  assert.deepEqual(screens[0].step(now) && screens[0].packets(), [], "holding on costs no traffic");
});

test("bad input throws, and leaves the peer usable", () => {
  const [ada, ben] = couple();
  const whole = avatarFile("human-male.vrm");
  for (const [call, code, message] of [
    [() => ada.step(Number.NaN), "invalidArgument", /now/],
    [() => ada.setOrigin([Infinity, 0, 0, 0, 0, 0, 1]), "invalidArgument", /origin/],
    [() => ada.setOrigin([0, 0, 0]), "invalidArgument", /a pose has 7 numbers/],
    [() => ada.setPose(new BodyPose()), "invalidArgument", /unit quaternion/],
    [() => ada.setTrackers({ tail: [0, 0, 0, 0, 0, 0, 1] }), "invalidArgument", /"tail" is not one of/],
    [() => ada.setFingers("left", [0, 0]), "shortBuffer", /curls/],
    [() => ada.allowAnyone(["hand"]), "invalidArgument", /"hand"/],
    [() => ada.configure({ threshold: 2 }), "invalidArgument", /threshold/],
    [() => ada.sendMessage(new Uint8Array(1 << 20)), "refused", /may have 65536/],
    [() => Avatar.read("torn.vrm", whole.subarray(0, whole.length / 2)), "badAvatar", /torn.vrm/],
    [() => Avatar.read("noise.vrm", new Uint8Array(20 << 20).fill(200)), "badAvatar", /noise.vrm/],
  ]) {
    assert.throws(call, { name: "HandfastError", code, message });
  }
  ada.receive(now, ben.id, new Uint8Array(300000).fill(1));
  play(ada, ben);
  assert(distance(ben.pose(1n).position("hips"), [0, 0.96, 0]) < 0.01);
  ada.free();
  ada.free();
  assert.throws(() => ada.step(now), { code: "nullPointer" });
});

test("an argument of the wrong type is named, not guessed at", () => {
  const [ada, ben] = couple();
  for (const [call, message] of [
    [() => ada.sendMessage("hello"), /expected bytes.*got string/],
    [() => ada.sendMessage(new Uint8Array(1), ben.id), /an object/],
    [() => ada.receive(now, ben.id, [1, 2]), /expected bytes.*got Array/],
    [() => ada.setBlocked(ben.id), /true or false.*got undefined/],
    [() => ada.setBlocked(2, true), /bigint.*got number/],
    [() => ada.setBlocked(-1n, true), /from 0 to/],
    [() => ada.setAvatar(ben), /an Avatar.*got Peer/],
    [() => ada.nodePoses(1n, ben), /an Avatar/],
    [() => new Peer({ id: 9n, avatar: ben }), /an Avatar/],
    [() => new Peer({ id: 9n, run: 65536 }), /a run/],
    [() => new Overlay(1n).setBody(1n, body, body), /a BodyPose/],
    [() => ada.step(null), /a number.*got null/],
    [() => ada.setName(), /a string/],
    [() => ada.setOrigin([null, 0, 0, 0, 0, 0, 1]), /a number/],
    [() => ada.setFingers("left", "00000"), /an array of numbers/],
    [() => ada.setHand("left", true), /an object/],
    [() => ada.setHand("left", { grip: "false" }), /true or false/],
    [() => ada.configure({ magent: "off" }), /"magent" is not one of/],
    [() => ada.allowAnyone("hands"), /an array of parts/],
    [() => ada.objects.spawn({ radius: 1 }, [0, 0, 0, 0, 0, 0, 1]), /"radius"/],
    [() => new BodyPose().set("hips", [1, 2, 3]), /7 numbers/],
  ]) {
    assert.throws(call, { name: "HandfastError", code: "invalidArgument", message });
  }
  play(ada, ben);
  ada.sendMessage(Uint8Array.of(1, 2).buffer);
  ada.step(now);
  for (const { bytes } of ada.packets()) ben.receive(now, ada.id, bytes.buffer);
  play(ada, ben);
  assert.deepEqual(ben.messages(), [{ player: 1n, bytes: Uint8Array.of(1, 2) }]);
});

test("a recording is announced until it ends", () => {
  const [ada, ben] = couple();
  for (const isOn of [true, false]) {
    ben.setRecording(isOn);
    play(ada, ben);
    assert.deepEqual([ada.players()[1].recording, ben.players()[0].recording], [isOn, isOn]);
  }
});

test("without the glitch guard, a scripted hand leaps at once", () => {
  const [guarded, free] = [true, false].map((isOn) => {
    const peer = new Peer({ id: 1n });
    peer.setGlitchGuard(isOn);
    for (let frame = 0; frame <= 90; frame++) {
      const sway = 0.01 * Math.sin(frame / 9);
      const leftPalm = [0.3 + sway, frame < 90 ? 1 : 1.7, 0.2, 0, 0, 0, 1];
      peer.setTrackers({ head: [sway, 1.54, 0, 0, 0, 0, 1], leftPalm });
      peer.step(frame / 90);
    }
    return peer.pose(1n).position("leftPalm")[1];
  });
  assert(guarded < 1.1 && free > 1.6, `${guarded} ${free}`);
});
