import { check, reserve, takeText, wasm } from "./module.js";
import { EVENT_KINDS, type EventKind, PARTS, type Part, RELEASES, type Release, SIDES, type Side } from "./names.js";
import { Reader } from "./structs.js";
import type { Target, Vec3 } from "./values.js";

const PART_NAMES = new Map<number, Part>(Object.entries(PARTS).map(([name, bit]) => [bit, name as Part]));

/** Something that happened in a step. `HfEventKind` in handfast.h says which fields count for each kind. */
export interface PeerEvent {
  kind: EventKind;
  player: bigint;
  side: Side;
  target: Target | undefined;
  /** Why a hold ended. */
  reason: Release;
  /** The part of a body that was grabbed, refused or touched. */
  part: Part | undefined;
  /** Of an object that is let go. */
  velocity: Vec3;
  spin: Vec3;
  /** For the user. Most events have none. */
  text: string;
}

export function takeEvents(peer: number): PeerEvent[] {
  const events: PeerEvent[] = [];
  for (;;) {
    const start = reserve(64);
    if (!check(wasm.hf_peer_next_event(peer, start))) return events;
    const event = new Reader(start);
    events.push({
      player: event.id(),
      target: event.target(),
      kind: event.name(EVENT_KINDS),
      side: event.name(SIDES),
      reason: event.name(RELEASES),
      part: PART_NAMES.get(event.u32()),
      velocity: event.vec3(),
      spin: event.vec3(),
      text: takeText((...text) => wasm.hf_peer_event_text(peer, ...text)),
    });
  }
}
