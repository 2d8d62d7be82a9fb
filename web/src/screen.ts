import { asBytes, asFields, asFlag, asId, asNumber, mistyped } from "./arguments.js";
import { Avatar } from "./avatar.js";
import { numberOf } from "./error.js";
import { type PeerEvent, takeEvents } from "./events.js";
import { check, floats, Handle, heap, passBytes, passFloats, reserve, takeList, wasm } from "./module.js";
import {
  CLASPS,
  type Clasp,
  EXPRESSIONS,
  type Expression,
  HOLD_KINDS,
  type HoldKind,
  JOINTS,
  LAYERS,
  type Layer,
  PARTS,
  type Part,
  SIDES,
  type Side,
} from "./names.js";
import { Objects } from "./objects.js";
import { readSettings, type Settings, writeSettings } from "./settings.js";
import { Reader, readList, Writer } from "./structs.js";
import { BodyPose, type Pose, type Target, type Vec3 } from "./values.js";

const PLAYER_BYTES = 64;
const NODE_POSE_BYTES = 32;
/** No packet or message is larger. */
const MESSAGE_BYTES = 65536;

const HAND_FIELDS = ["grip", "slide", "target", "spot", "clasp"];

/** The controls of one hand. */
export interface Hand {
  /** Whether the hand is closed. */
  grip?: boolean;
  /** Whether the closed hand moves over what it holds. */
  slide?: boolean;
  /** What it takes, at any distance. Without one, it takes what it is nearest to. */
  target?: Target | undefined;
  /** Where on that target, in its frame. By default, nearest to the hand. */
  spot?: Readonly<Vec3>;
  /** How it holds a hand. By default that follows from how the two meet. */
  clasp?: Clasp;
}

/** What a hand does to what, on this screen. */
export interface Hold {
  kind: HoldKind;
  /** A palm that is `offered` for a high five has that player's head. */
  target: Target | undefined;
  /** How it is drawn, if it is joined to another hand. */
  clasp: Clasp;
}

/** Someone in the room. */
export interface Player {
  id: bigint;
  holds: Record<Side, Hold>;
  /** How old their pose is, in seconds. Delay their voice to this. */
  delay: number;
  /** Whether there is a pose to draw. A spectator or a blocked player has none. */
  shown: boolean;
  blocked: boolean;
  /** Whether they say that they are recording the room. Tell your user. */
  recording: boolean;
  /** Whether they still wear what `takeAvatar` last gave for them. */
  wearsTakenAvatar: boolean;
}

/** What the last step asks of the controllers and the tracking origin. */
export interface Feedback {
  /** How hard each controller should vibrate, from 0 to 1. */
  haptics: Record<Side, number>;
  /** How strongly each hand is drawn to something, from 0 to 1. */
  magnetization: Record<Side, number>;
  /** What to add to the origin before the next step: for climbing, or else for being led. */
  originShift: Vec3;
  climbing: boolean;
}

/** A packet for `player`, or a message from them. */
export interface Envelope {
  player: bigint;
  /** Whether a packet needs a reliable, ordered channel. */
  reliable: boolean;
  bytes: Uint8Array<ArrayBuffer>;
}

/** Where one node of an avatar's file goes in its parent's frame. */
export interface NodePose {
  /** Its glTF index. */
  node: number;
  pose: Pose;
}

/** One player's view of a room: what a {@link Peer} and an {@link Overlay} have in common. */
export abstract class Screen extends Handle {
  readonly objects: Objects = new Objects(this);

  protected constructor(
    readonly id: bigint,
    pointer: number,
  ) {
    super(pointer, wasm.hf_peer_free);
  }

  /** Runs one frame at `now`, in seconds on a clock that never goes back. Inputs stay until they are set again. */
  step(now: number): PeerEvent[] {
    check(wasm.hf_peer_step(this.pointer, asNumber(now)));
    return takeEvents(this.pointer);
  }

  setHand(side: Side, controls: Hand): void {
    const { grip, slide, target, spot, clasp = "none" } = asFields(controls, HAND_FIELDS);
    const hand = new Writer(40)
      .target(target)
      .vec3(spot ?? [0, 0, 0])
      .name(CLASPS, clasp);
    hand.flag(grip).flag(slide).flag(!!spot);
    check(wasm.hf_peer_set_hand(this.pointer, numberOf(SIDES, side), hand.start));
  }

  /** Five curls, thumb first, from 0 for straight to 1 for a fist. */
  setFingers(side: Side, curls: ArrayLike<number>): void {
    check(wasm.hf_peer_set_fingers(this.pointer, numberOf(SIDES, side), passFloats(curls), curls.length));
  }

  /** Tells that your transport has a link to `player`. Until then their packets are dropped. */
  connected(player: bigint): void {
    check(wasm.hf_peer_connected(this.pointer, asId(player)));
  }

  disconnected(player: bigint): void {
    check(wasm.hf_peer_disconnected(this.pointer, asId(player)));
  }

  /** Takes in a packet that your transport vouches is `from` that player. Nothing in it is trusted. */
  receive(now: number, from: bigint, packet: Uint8Array | ArrayBuffer): void {
    const bytes = asBytes(packet);
    check(wasm.hf_peer_receive(this.pointer, asNumber(now), asId(from), passBytes(bytes), bytes.length));
  }

  /** Takes the packets to send. */
  packets(): Envelope[] {
    return this.takeEnvelopes(wasm.hf_peer_next_packet);
  }

  /** Everyone in the room: this player first, then the others in order of id. */
  players(): Player[] {
    const players = takeList(PLAYER_BYTES, (...list) => wasm.hf_peer_players(this.pointer, ...list));
    return readList(players, readPlayer);
  }

  /** A player's pose in world space, if they are shown. `base` is as if nothing touched. */
  pose(player: bigint, layer: Layer = "shown", into: BodyPose = new BodyPose()): BodyPose | undefined {
    const start = reserve(BodyPose.numbersOf(into).byteLength);
    if (!check(wasm.hf_peer_pose(this.pointer, asId(player), numberOf(LAYERS, layer), start, JOINTS.length))) return;
    into.numbers.set(floats.subarray(start / 4, start / 4 + into.numbers.length));
    return into;
  }

  /** A player's face, in time with their pose, if they are shown. An overlay has no faces. */
  expressions(player: bigint): Record<Expression, number> | undefined {
    const start = reserve(4 * EXPRESSIONS.length);
    if (!check(wasm.hf_peer_expressions(this.pointer, asId(player), start, EXPRESSIONS.length))) return;
    const weights = new Reader(start);
    return Object.fromEntries(EXPRESSIONS.map((name) => [name, weights.float()])) as Record<Expression, number>;
  }

  /** The shown pose of a player who wears `avatar`, for its file's own nodes. It is empty if they are not shown. */
  nodePoses(player: bigint, avatar: Avatar): NodePose[] {
    const nodes = takeList(NODE_POSE_BYTES, (...list) =>
      wasm.hf_peer_node_poses(this.pointer, asId(player), Avatar.pointerOf(avatar), ...list),
    );
    return readList(nodes, (it) => ({ node: it.u32(), pose: it.pose() }));
  }

  /** Tells whether you draw a player. Contact is not solved for those whom you do not. */
  setVisible(player: bigint, visible: boolean): void {
    check(wasm.hf_peer_set_visible(this.pointer, asId(player), asFlag(visible)));
  }

  feedback(): Feedback {
    const start = reserve(32);
    check(wasm.hf_peer_feedback(this.pointer, start));
    const fields = new Reader(start);
    return {
      haptics: { left: fields.float(), right: fields.float() },
      magnetization: { left: fields.float(), right: fields.float() },
      originShift: fields.vec3(),
      climbing: fields.flag(),
    };
  }

  settings(): Settings {
    return readSettings(this.pointer);
  }

  configure(changes: Partial<Settings>): void {
    const settings = this.settings();
    writeSettings(this.pointer, { ...settings, ...asFields(changes, Object.keys(settings)) });
  }

  /** Sets the parts that anyone may hold, at first the hands, and those that they may also touch with an open hand. */
  allowAnyone(hold: readonly Part[], touch: readonly Part[] = []): void {
    check(wasm.hf_peer_allow_anyone(this.pointer, bits(hold), bits(touch)));
  }

  /** Gives one player a rule of their own, wider or narrower than anyone's. */
  allowPlayer(player: bigint, hold: readonly Part[], touch: readonly Part[] = []): void {
    check(wasm.hf_peer_allow_player(this.pointer, asId(player), bits(hold), bits(touch)));
  }

  /** Takes a player's own rule away. */
  forgetRule(player: bigint): void {
    check(wasm.hf_peer_forget_rule(this.pointer, asId(player)));
  }

  /** A blocked player may touch nothing, is not shown, and gets neither this player's motion nor their avatar. */
  setBlocked(player: bigint, blocked: boolean): void {
    check(wasm.hf_peer_set_blocked(this.pointer, asId(player), asFlag(blocked)));
  }

  /** Ends every hold on this player. */
  shakeOff(): void {
    check(wasm.hf_peer_shake_off(this.pointer));
  }

  protected takeEnvelopes(
    next: (peer: number, envelope: number, bytes: number, capacity: number) => number,
  ): Envelope[] {
    const envelopes: Envelope[] = [];
    for (;;) {
      const envelope = reserve(16);
      const start = reserve(MESSAGE_BYTES);
      if (!check(next(this.pointer, envelope, start, MESSAGE_BYTES))) return envelopes;
      const fields = new Reader(envelope);
      envelopes.push({ player: fields.id(), bytes: heap.slice(start, start + fields.u32()), reliable: fields.flag() });
    }
  }
}

function bits(parts: readonly Part[]): number {
  if (!Array.isArray(parts as unknown)) throw mistyped("an array of parts", parts);
  for (const part of parts) numberOf(Object.keys(PARTS), part);
  return parts.reduce((all, part) => all | PARTS[part], 0);
}

function readHold(fields: Reader): Hold {
  return { target: fields.target(), kind: fields.name(HOLD_KINDS), clasp: fields.name(CLASPS) };
}

function readPlayer(fields: Reader): Player {
  return {
    id: fields.id(),
    holds: { left: readHold(fields), right: readHold(fields) },
    delay: fields.float(),
    shown: fields.flag(),
    blocked: fields.flag(),
    recording: fields.flag(),
    wearsTakenAvatar: fields.flag(),
  };
}
