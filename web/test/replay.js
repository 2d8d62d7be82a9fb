// Plays a script of ffi/tests/ffi/replay.rs: node replay.js SCRIPT OUTPUT

import { readFileSync, writeFileSync } from "node:fs";
import { BONES, BodyPose, init, Peer } from "../dist/index.js";

const RECORD = 7 * 23 + 7;
const TRACKED = ["head", "leftHand", "rightHand", "hips", "leftFoot", "rightFoot"];

await init();
const script = new Float32Array(new Uint8Array(readFileSync(process.argv[2])).buffer);
const [players, frames, latency] = script;
const peers = Array.from({ length: players }, (_, index) => new Peer({ id: BigInt(index + 1), run: 1 }));
for (const peer of peers) for (const other of peers) if (other !== peer) peer.connected(other.id);
const inboxes = peers.map(() => []);
const pose = new BodyPose();
const output = [];

function play(peer, inbox, frame, record) {
  while (inbox[0]?.due <= frame) {
    const { from, bytes } = inbox.shift();
    peer.receive(frame / 90, from, bytes);
  }
  pose.numbers.set(record.subarray(7, 7 * 23));
  if (peer.id % 2n === 1n) peer.setPose(pose);
  else peer.setTrackers(Object.fromEntries(TRACKED.map((role) => [role, pose.get(role)])));
  peer.setOrigin([...record.subarray(0, 7)]);
  peer.setFingers("left", record.subarray(RECORD - 7, RECORD - 2));
  const [partner, bone] = record.subarray(RECORD - 2);
  if (partner > 0) peer.setHand("left", { grip: true, target: { player: BigInt(partner), bone: BONES[bone] } });
  peer.step(frame / 90);
  for (const { player, bytes } of peer.packets()) {
    inboxes[Number(player) - 1].push({ due: frame + latency, from: peer.id, bytes });
  }
}

for (let frame = 0; frame < frames; frame++) {
  peers.forEach((peer, index) => {
    const [start, at] = [performance.now(), 3 + (frame * players + index) * RECORD];
    play(peer, inboxes[index], frame, script.subarray(at, at + RECORD));
    if (index > 0) return;
    for (const { id } of peer.players()) peer.pose(id, "shown", pose);
    output.push(Float32Array.of((performance.now() - start) / 1000));
  });
  for (const screen of peers.slice(0, 2)) {
    for (const player of [1n, 2n]) output.push((screen.pose(player) ?? new BodyPose()).numbers);
  }
}
writeFileSync(process.argv[3], Buffer.concat(output.map((numbers) => Buffer.from(numbers.buffer))));
