import { asBytes, asFields, asFlag, asId } from "./arguments.js";
import { Avatar } from "./avatar.js";
import { invalid, numberOf } from "./error.js";
import { check, passBytes, passFloats, passText, takeHandle, takeText, wasm } from "./module.js";
import { BONES, EXPRESSIONS, type Expression, ROLES, type Role } from "./names.js";
import { type Envelope, Screen } from "./screen.js";
import { passPose, Writer } from "./structs.js";
import { BodyPose, type Pose, type Vec3 } from "./values.js";

export interface PeerOptions {
  /** In a {@link Room}, that of your identity. */
  id: bigint;
  name?: string;
  /** By default, the mannequin. */
  avatar?: Avatar;
  /** From 1 to 65535, to make a simulation repeat. By default it is random. */
  run?: number;
}

/**
 * One player's end of a room. Each frame: pass on what arrived, set the input, step, send the packets and
 * draw the poses. The player has no body until they are given trackers or a pose.
 */
export class Peer extends Screen {
  // The module has no random numbers, and without a new run others would take a reloaded page for the old one.
  constructor(options: PeerOptions) {
    asFields(options, ["id", "name", "avatar", "run"]);
    const { id, name = "", avatar, run = 1 + Math.floor(Math.random() * 0xffff) } = options;
    if (!Number.isInteger(run) || run < 1 || run > 0xffff) throw invalid(`a run is from 1 to 65535, not ${run}`);
    const body = avatar ?? Avatar.mannequin();
    super(
      id,
      takeHandle((out) => wasm.hf_peer_new(asId(id), passText(name), Avatar.pointerOf(body), run, out)),
    );
    if (!avatar) body.free();
  }

  /** Has the body solved from these, in the tracking space. One that is left out fades to an estimate. */
  setTrackers(trackers: { [role in Role]?: Readonly<Pose> | undefined }): void {
    const list = new Writer(32 * Object.keys(asFields(trackers, ROLES)).length);
    let count = 0;
    for (const [role, pose] of Object.entries(trackers)) {
      if (!pose) continue;
      list.name(ROLES, role as Role).pose(pose);
      count++;
    }
    check(wasm.hf_peer_set_trackers(this.pointer, list.start, count));
  }

  /** Sets a body that you have posed, in the tracking space. Only its {@link BONES} are read. */
  setPose(pose: BodyPose): void {
    check(wasm.hf_peer_set_pose(this.pointer, passFloats(BodyPose.numbersOf(pose)), BONES.length));
  }

  /** Takes the body away: the player watches, and is not seen. */
  clearBody(): void {
    check(wasm.hf_peer_clear_body(this.pointer));
  }

  /** Places the tracking space in the world. With `teleport`, others see a cut, and holds end. */
  setOrigin(origin: Readonly<Pose>, teleport = false): void {
    check(wasm.hf_peer_set_origin(this.pointer, passPose(origin), asFlag(teleport)));
  }

  /** Sets the face, with weights from 0 to 1. Those that are left out are 0. */
  setExpressions(face: Partial<Record<Expression, number>>): void {
    const weights = EXPRESSIONS.map(() => 0);
    for (const [name, weight] of Object.entries(asFields(face, EXPRESSIONS)))
      weights[numberOf(EXPRESSIONS, name as Expression)] = weight;
    check(wasm.hf_peer_set_expressions(this.pointer, passFloats(weights), weights.length));
  }

  setName(name: string): void {
    check(wasm.hf_peer_set_name(this.pointer, passText(name)));
  }

  /** Tells everyone, also those who join later, whether this player records the room. */
  setRecording(recording: boolean): void {
    check(wasm.hf_peer_set_recording(this.pointer, asFlag(recording)));
  }

  /** At first, a tracker that leaps, freezes or shakes is caught. Switch that off if a mouse or a script moves them. */
  setGlitchGuard(on: boolean): void {
    check(wasm.hf_peer_set_glitch_guard(this.pointer, asFlag(on)));
  }

  /** What a player calls themselves. It proves nothing, and must be shown as plain text. */
  nameOf(player: bigint): string {
    return takeText((...text) => wasm.hf_peer_player_name(this.pointer, asId(player), ...text));
  }

  /** A new avatar that has a player's present proportions and no model. */
  bodyOf(player: bigint): Avatar {
    return Avatar.adopt(takeHandle((out) => wasm.hf_peer_player_body(this.pointer, asId(player), out)));
  }

  /** Changes the player's body. Others see the mannequin in its proportions, and get no file. */
  setAvatar(avatar: Avatar): void {
    check(wasm.hf_peer_set_avatar(this.pointer, Avatar.pointerOf(avatar)));
  }

  /** Changes the player's body, and offers everyone its file. If it has a question, the wearer must have `confirmed`. */
  shareAvatar(avatar: Avatar, confirmed = false): void {
    check(wasm.hf_peer_share_avatar(this.pointer, Avatar.pointerOf(avatar), asFlag(confirmed)));
  }

  /** Answers `avatarOffered`. */
  answerAvatar(player: bigint, fetch: boolean): void {
    check(wasm.hf_peer_answer_avatar(this.pointer, asId(player), asFlag(fetch)));
  }

  /** After `avatarArrived`. It throws for a file that is broken or over budget, and the wearer is told. */
  takeAvatar(player: bigint): Avatar | undefined {
    const pointer = takeHandle((out) => wasm.hf_peer_take_avatar(this.pointer, asId(player), out));
    return pointer ? Avatar.adopt(pointer) : undefined;
  }

  /** Sends a message of your own `to` one player, or to all who are in the room. */
  sendMessage(message: Uint8Array | ArrayBuffer, options: { to?: bigint; reliable?: boolean } = {}): void {
    const { to, reliable = true } = asFields(options, ["to", "reliable"]);
    const bytes = asBytes(message);
    const recipient = to === undefined ? 0 : new Writer(8).id(to).start;
    check(wasm.hf_peer_send_message(this.pointer, recipient, asFlag(reliable), passBytes(bytes), bytes.length));
  }

  /** Takes the messages that have come, from blocked players too. */
  messages(): Omit<Envelope, "reliable">[] {
    return this.takeEnvelopes(wasm.hf_peer_next_message).map(({ player, bytes }) => ({ player, bytes }));
  }

  /** Queues a goodbye among the packets. The peer meets nobody after it. */
  leave(): void {
    check(wasm.hf_peer_leave(this.pointer));
  }
}

/** What a host knows of a body besides its pose. */
export interface Movement {
  /** Of their tracking origin, in metres a second: movement by stick, not by walking in the room. */
  velocity?: Readonly<Vec3>;
  /** How old the pose is, in seconds. */
  delay?: number;
  teleported?: boolean;
}

/** Contact for a host that replicates poses itself. Its packets carry only holds, consent and objects. */
export class Overlay extends Screen {
  constructor(id: bigint) {
    super(
      id,
      takeHandle((out) => wasm.hf_overlay_new(asId(id), out)),
    );
  }

  /** Sets the body of a player, this one or another, in world space, as the host shows it before contact. */
  setBody(player: bigint, avatar: Avatar, pose: BodyPose, movement: Movement = {}): void {
    const { velocity = [0, 0, 0], delay = 0, teleported } = asFields(movement, ["velocity", "delay", "teleported"]);
    const fields = new Writer(20).vec3(velocity).float(delay).flag(teleported);
    const bones = passFloats(BodyPose.numbersOf(pose));
    check(
      wasm.hf_overlay_set_body(this.pointer, asId(player), Avatar.pointerOf(avatar), bones, BONES.length, fields.start),
    );
  }
}
