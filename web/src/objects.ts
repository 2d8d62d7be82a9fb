import { asFields, asId } from "./arguments.js";
import { check, type Handle, passText, reserve, takeList, takeText, wasm } from "./module.js";
import { OWNERSHIPS, type Ownership, SHAPES, SHARINGS, type Shape, type Sharing } from "./names.js";
import { passPose, Reader, readList, Writer } from "./structs.js";
import type { Pose, Vec3 } from "./values.js";

const OBJECT_BYTES = 36;
const MOTION_BYTES = 52;
const STATE_BYTES = 112;
const STILL: Vec3 = [0, 0, 0];

/** What an object is. By default, a movable ball with a radius of 5 cm. */
export interface ObjectKind {
  shape: Shape;
  /** A sphere's radius is x. A capsule has the radius x and the length y. A plane is x by z. */
  size: Vec3;
  /** How far from its surface it attracts an open hand, in metres. */
  range: number;
  /** Its weight against other attractors. */
  strength: number;
  /** What a second player's grab does. */
  sharing: Sharing;
  ownership: Ownership;
  /** Whether it follows the hand. Otherwise the hand follows it. */
  movable: boolean;
  /** Whether a hand on it, if it is fixed, moves the player. */
  climbable: boolean;
  /** Whether your physics moves it once it is let go. */
  physics: boolean;
}

/** An object as this screen shows it. */
export interface ObjectState {
  id: bigint;
  owner: bigint | undefined;
  kind: ObjectKind;
  pose: Pose;
  /** These two are zero unless it is `simulated`. */
  velocity: Vec3;
  spin: Vec3;
  scale: number;
  held: boolean;
  /** Whether it is your physics that should {@link Objects.move} it now. */
  simulated: boolean;
}

/** Things that hands hold, other than bodies. */
export class Objects {
  readonly #peer: Handle;

  /** @internal */
  constructor(peer: Handle) {
    this.#peer = peer;
  }

  /** Adds a part of the world, which every peer adds with the same `id` and `pose`. */
  add(id: bigint, kind: Partial<ObjectKind>, pose: Readonly<Pose>, label = ""): void {
    check(wasm.hf_peer_add_object(this.#peer.pointer, asId(id), passKind(kind), passText(label), passPose(pose)));
  }

  /** Makes a new object for everyone, also for those who join later. */
  spawn(kind: Partial<ObjectKind>, pose: Readonly<Pose>, label = ""): bigint {
    const object = passKind(kind);
    const id = reserve(8);
    check(wasm.hf_peer_spawn_object(this.#peer.pointer, object, passText(label), passPose(pose), id));
    return new Reader(id).id();
  }

  /** Removes an added object from this peer, or deletes a spawned one for everyone. */
  remove(id: bigint): void {
    check(wasm.hf_peer_remove_object(this.#peer.pointer, asId(id)));
  }

  /** Moves an object that is ours and in nobody's hand, or a fixed part of the world. */
  move(id: bigint, pose: Readonly<Pose>, velocity = STILL, spin = STILL): void {
    const motion = new Writer(MOTION_BYTES).pose(pose).vec3(velocity).vec3(spin);
    check(wasm.hf_peer_move_object(this.#peer.pointer, asId(id), motion.start));
  }

  /** Makes an object ours without a hand, as when a ball of ours strikes it. */
  claim(id: bigint): void {
    check(wasm.hf_peer_claim_object(this.#peer.pointer, asId(id)));
  }

  /** Names the player who grants `granted` objects. Name the same one on every peer. */
  setAuthority(player: bigint): void {
    check(wasm.hf_peer_set_authority(this.#peer.pointer, asId(player)));
  }

  /** Every object, in order of id. */
  list(): ObjectState[] {
    const states = takeList(STATE_BYTES, (...list) => wasm.hf_peer_objects(this.#peer.pointer, ...list));
    return readList(states, readState);
  }

  /** That of a spawned object is another player's text. */
  label(id: bigint): string {
    return takeText((...text) => wasm.hf_peer_object_label(this.#peer.pointer, asId(id), ...text));
  }
}

/** It makes a call of its own, so it must come first among a call's arguments. */
function passKind(given: Partial<ObjectKind>): number {
  const defaults = reserve(OBJECT_BYTES);
  check(wasm.hf_object_defaults(defaults));
  const usual = readKind(new Reader(defaults));
  const kind = { ...usual, ...asFields(given, Object.keys(usual)) };
  return new Writer(OBJECT_BYTES)
    .name(SHAPES, kind.shape)
    .vec3(kind.size)
    .float(kind.range)
    .float(kind.strength)
    .name(SHARINGS, kind.sharing)
    .name(OWNERSHIPS, kind.ownership)
    .flag(kind.movable)
    .flag(kind.climbable)
    .flag(kind.physics).start;
}

function readKind(fields: Reader): ObjectKind {
  return {
    shape: fields.name(SHAPES),
    size: fields.vec3(),
    range: fields.float(),
    strength: fields.float(),
    sharing: fields.name(SHARINGS),
    ownership: fields.name(OWNERSHIPS),
    movable: fields.flag(),
    climbable: fields.flag(),
    physics: fields.flag(),
  };
}

function readState(fields: Reader): ObjectState {
  const id = fields.id();
  const owner = fields.id();
  return {
    id,
    kind: readKind(fields),
    pose: fields.pose(),
    velocity: fields.vec3(),
    spin: fields.vec3(),
    scale: fields.float(),
    owner: fields.flag() ? owner : undefined,
    held: fields.flag(),
    simulated: fields.flag(),
  };
}
