// Someone to dance with: a peer of their own behind a simulated line, who answers only to what has reached them.

import { Quaternion, Vector3 } from "three";
import { type Envelope, Peer, type Pose, SIDES, type Side } from "../src/index.js";
import { easing, palm, pose, sign, yaw } from "./space.js";

const ID = 2n;
/** From the player while dancing, in metres. */
const APART = 0.95;
/** In metres a second. */
const PACE = 1.2;
/** Of a bar of four steps, in seconds. */
const BAR = 3.2;

/** Delays the packets of one peer on their way to another. */
class Line {
  #inFlight: [due: number, packet: Envelope][] = [];

  constructor(
    private readonly from: Peer,
    private readonly to: Peer,
  ) {
    from.connected(to.id);
  }

  carry(now: number, latency: number): void {
    this.#inFlight.push(...this.from.packets().map((packet): [number, Envelope] => [now + latency, packet]));
    while ((this.#inFlight[0]?.[0] ?? Infinity) <= now) {
      const [, { bytes }] = this.#inFlight.shift() as [number, Envelope];
      this.to.receive(now, this.from.id, bytes);
    }
  }
}

export class Partner {
  readonly #peer = new Peer({ id: ID, name: "Partner" });
  readonly #lines: Line[];
  /** On the floor, before the steps of the dance are added. */
  readonly #stance = new Vector3();
  readonly #facing = new Quaternion();
  /** From 0 while waiting to 1 while dancing. */
  #dancing = 0;
  /** How far each hand is held out, from 0 to 1. */
  readonly #out = { left: 1, right: 0 };

  constructor(private readonly player: Peer) {
    this.#lines = [new Line(player, this.#peer), new Line(this.#peer, player)];
    this.#peer.allowAnyone(["all"]);
    // The dance is no attempt to get free.
    this.#peer.configure({ shakeGesture: false });
  }

  /** `latency` is the seconds each way. */
  step(now: number, elapsed: number, latency: number): void {
    const holds = this.#peer.players().find(({ id }) => id === this.player.id)?.holds;
    const holder = (own: Side): Side | undefined =>
      SIDES.find((side) => holds?.[side].kind === "grabbed" && holds[side].target?.bone === `${own}Hand`);
    this.#follow(SIDES.some(holder), elapsed);

    const phase = (2 * Math.PI * now) / BAR;
    const steps = new Vector3(0.22 * Math.sin(phase), -0.008 - 0.008 * Math.cos(4 * phase), 0.05 * Math.sin(2 * phase));
    const position = steps.multiplyScalar(this.#dancing).applyQuaternion(this.#facing).add(this.#stance);
    const rotation = this.#facing.clone().multiply(yaw(-0.2 * this.#dancing * Math.sin(phase)));
    const placed = (at: Vector3, turn: Quaternion): Pose =>
      pose(at.applyQuaternion(rotation).add(position), turn.premultiply(rotation));

    const swing = new Vector3(0.1 * Math.sin(phase), 0.1 * Math.sin(2 * phase), 0).multiplyScalar(this.#dancing);
    const [leftPalm, rightPalm] = SIDES.map((side) => {
      const theirs = holder(side);
      this.#out[side] += (Number(side === "left" || !!theirs) - this.#out[side]) * easing(3, elapsed);
      this.#peer.setHand(side, theirs ? { grip: true, target: { player: this.player.id, bone: `${theirs}Hand` } } : {});
      return placed(...palm(side, 1, new Vector3(0.2 * sign(side), 1.22, 0.44).add(swing), this.#out[side]));
    });
    this.#peer.setTrackers({ head: placed(new Vector3(0, 1.53, 0), new Quaternion()), leftPalm, rightPalm });
    this.#peer.step(now);
    for (const line of this.#lines) line.carry(now, latency);
  }

  free(): void {
    this.#peer.free();
  }

  /** Faces the player, and keeps with them while dancing. */
  #follow(isDancing: boolean, elapsed: number): void {
    this.#dancing += (Number(isDancing) - this.#dancing) * easing(2, elapsed);
    const head = this.#peer.pose(this.player.id, "base")?.position("head");
    if (!head) return;
    const towards = new Vector3(...head).setY(0).sub(this.#stance);
    this.#facing.slerp(yaw(Math.atan2(towards.x, towards.z)), easing(3, elapsed));
    const stride = Math.min((towards.length() - APART) * easing(3, elapsed), PACE * elapsed);
    if (isDancing) this.#stance.addScaledVector(towards.normalize(), stride);
  }
}
