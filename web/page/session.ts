// The user's peer, and whoever it plays with: the built-in partner or a room.

import { Vector3 } from "three";
import { Identity, type Invitation, Peer, type PeerEvent, Room, type RoomEvent } from "../src/index.js";
import { Partner } from "./partner.js";
import { type Profile, storage } from "./profile.js";
import { pose, yaw } from "./space.js";

/** How far from the middle of the floor a player starts, in metres. */
const START_RADIUS = 0.95;
/** In metres a second. */
const WALKING_SPEED = 1.2;

export class Session {
  readonly peer: Peer;
  readonly room: Room | undefined;
  /** The tracking space, in which the player faces -Z. */
  readonly origin: Vector3;
  heading: number;
  readonly #partner: Partner | undefined;

  constructor(profile: Profile, invitation?: Invitation) {
    const identity = invitation && Identity.stored(storage);
    this.peer = new Peer({ id: identity?.id ?? 1n });
    profile.applyTo(this.peer);
    this.room = invitation && identity && new Room(invitation, identity, this.peer);
    this.#partner = this.room ? undefined : new Partner(this.peer);
    // Each player has a place of their own on a circle, and faces its middle.
    this.heading = identity ? (2 * Math.PI * Number(identity.id % 360n)) / 360 : 0;
    this.origin = new Vector3(0, 0, START_RADIUS).applyQuaternion(yaw(this.heading));
  }

  /** Walks for `elapsed` seconds. `right` and `back` are from -1 to 1, as seen along `heading`. */
  walk(right: number, back: number, heading: number, elapsed: number): void {
    const direction = new Vector3(right, 0, back).clampLength(0, 1).applyQuaternion(yaw(heading));
    this.origin.addScaledVector(direction, WALKING_SPEED * elapsed);
  }

  /** `latency` is the seconds each way to the built-in partner. */
  step(now: number, elapsed: number, latency: number): (PeerEvent | RoomEvent)[] {
    const news = this.room?.receive(now) ?? [];
    this.peer.setOrigin(pose(this.origin, yaw(this.heading)));
    const events = this.peer.step(now);
    this.room?.send();
    this.#partner?.step(now, elapsed, latency);
    return [...news, ...events];
  }

  end(): void {
    this.room?.leave();
    this.#partner?.free();
    this.peer.free();
  }
}
