// What a browser must work out exactly as a native player does. It needs `npm run build`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Identity, Invitation } from "../dist/index.js";
import { Link } from "../dist/room/link.js";
import { Signer } from "../dist/room/signal.js";

test("a native player's identity file is the same player", () => {
  const text = "\ufeffHANDFAST-identity 1\r\nf3bacf17c75c0e7feb49309d936d9c584d7e2ff7825cb7b51a5e9f5bb1808d26\r\n";
  assert.equal(Identity.fromText(text).id, 0x144a501f30619984n);
  const items = new Map();
  const storage = { getItem: (key) => items.get(key), setItem: (key, value) => items.set(key, value) };
  assert.equal(Identity.stored(storage).id, Identity.stored(storage).id);
  items.set("handfast-identity", "damaged");
  assert.throws(() => Identity.stored(storage), /64 hexadecimal digits/);
  assert.equal(items.get("handfast-identity"), "damaged");
});

test("a pasted invitation reads like the clean one, and mistakes are named", () => {
  const pasted = new Invitation("\ufeff WS://LocalHost/CAF%C3%89%20au%2050%/?Secret=a%26b+c\r\n");
  assert.deepEqual([pasted.server, pasted.room, pasted.secret], ["localhost:80", "café au 50%", "a&b c"]);
  assert.equal(`${new Invitation(`${pasted}`)}`, `${pasted}`);
  assert.equal(new Invitation("wss://localhost").withoutSecret, "wss://localhost/lobby");
  for (const [text, cause] of [
    ["localhost:3536/room", /expected ws:/],
    ["nats://localhost/hall", /relayed/],
    ["ws://localhost/a/b", /no slash/],
    ["ws://localhost/a%0Ab", /printable/],
    ["ws://localhost/%FF", /UTF-8/],
    ["ws://localhost/a?secert=x", /only option/],
    ["ws://localhost/a?secret=x#y", /%23/],
  ]) {
    assert.throws(() => new Invitation(text), cause);
  }
});

test("an offer holds only as it was made", () => {
  const signer = (secret) => new Signer(Identity.generate(), new Invitation(`ws://localhost/room?secret=${secret}`));
  const [a, b, c, stranger] = ["s", "s", "s", "wrong"].map(signer);
  const offer = { link: 7, step: { kind: "Offer", sdp: "a=fingerprint:sha-256 AA:AA" } };
  const honest = a.write(b.id, offer);
  assert.deepEqual(b.read(a.id, honest), offer);
  assert.equal(b.read(c.id, honest), undefined, "under another's name");
  assert.equal(c.read(a.id, honest), undefined, "passed on to another player");
  assert.equal(b.read(stranger.id, stranger.write(b.id, offer)), undefined, "without the secret");
  for (const [was, changed] of [
    ["AA:AA", "BB:BB"],
    ["Offer", "Answer"],
    [":7", ":8"],
    ["proof", "roof"],
    ["}}", ""],
  ]) {
    assert.equal(b.read(a.id, honest.replace(was, changed)), undefined, changed);
  }
});

test("no TCP candidate reaches the browser, alone or within a description", () => {
  const given = [];
  globalThis.RTCPeerConnection = class {
    createDataChannel = () => ({});
    createAnswer = async () => ({});
    setLocalDescription = async () => {};
    setRemoteDescription = async ({ sdp }) => given.push(sdp);
    addIceCandidate = async ({ candidate }) => given.push(candidate);
  };
  const [udp, tcp] = ["udp", "TCP"].map((kind) => `candidate:1 1 ${kind} 9 127.0.0.1 9 typ host`);
  const sdp = `v=0\r\na=${tcp}\r\na=${udp}\na=${tcp} tcptype passive\ra=${tcp}\r\na=mid:0\r\n`;
  const link = new Link(1, { kind: "Offer", sdp }, [], 0, { step() {} });
  link.take({ kind: "Answer", sdp });
  for (const sdp of [tcp, `${udp}\r\na=${tcp}`, udp]) link.take({ kind: "Candidate", sdp });
  const clean = `v=0\r\na=${udp}\r\na=mid:0\r\n`;
  assert.deepEqual(given, [clean, clean, udp]);
});
