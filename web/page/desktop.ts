// Without a headset: the user is seen from the side, takes a hand with a click and leads it with the pointer.

import { PerspectiveCamera, type Quaternion, Vector2, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import { type Avatar, type Peer, type Pose, SIDES, type Target } from "../src/index.js";
import type { Session } from "./session.js";
import { easing, palm, pose, sign, UP, yaw } from "./space.js";

/** In the tracking space: where the camera starts, and what it looks at. */
const CAMERA = new Vector3(2.7, 1.65, 0.5);
const FOCUS = new Vector3(0, 1, -0.45);
/** The furthest hand that a click takes, and how far the pointer leads it, in metres. */
const REACH = 3;
const LEAD = 0.35;
/** A pointer that moves further, in pixels, orbits and does not click. */
const CLICK_SLACK = 5;
/** In radians a second. */
const TURNING_SPEED = 2;
/** How far the hand is held out when its hold has closed. */
const HELD_OUT = 0.95;
/** A hand that falls short by this many metres is walked up to at full speed. */
const FAR_SHORT = 0.15;
const MANNEQUIN_HEIGHT = 1.73;

export class Desktop {
  readonly camera = new PerspectiveCamera(45, 1, 0.05, 50);
  readonly #orbit: OrbitControls;
  readonly #keys = new Set<string>();
  /** From -1 to 1 across the canvas. */
  readonly #pointer = new Vector2();
  readonly #lead = new Vector3();
  /** How far the right hand is held out, from 0 to 1. */
  #out = 0;
  #isHolding = false;

  constructor(canvas: HTMLCanvasElement, onClick: () => void) {
    this.#orbit = new OrbitControls(this.camera, canvas);
    Object.assign(this.#orbit, { enablePan: false, minDistance: 1, maxDistance: 8, maxPolarAngle: 1.7 });
    const pressed = new Vector2();
    canvas.addEventListener("pointerdown", ({ x, y }) => pressed.set(x, y));
    canvas.addEventListener("pointerup", ({ x, y }) => pressed.distanceTo({ x, y }) < CLICK_SLACK && onClick());
    canvas.addEventListener("pointermove", ({ offsetX, offsetY, buttons }) => {
      if (!buttons) this.#pointer.set((2 * offsetX) / canvas.clientWidth - 1, 1 - (2 * offsetY) / canvas.clientHeight);
    });
    addEventListener("keydown", (event) => isTyping(event) || this.#keys.add(event.code));
    addEventListener("keyup", ({ code }) => this.#keys.delete(code));
    addEventListener("blur", () => this.#keys.clear());
  }

  /** Starts again, for a new session or after a headset. */
  reset({ origin, heading, peer }: Session): void {
    this.camera.position.copy(CAMERA).applyQuaternion(yaw(heading)).add(origin);
    this.#orbit.target.copy(FOCUS).applyQuaternion(yaw(heading)).add(origin);
    this.#orbit.update();
    this.#isHolding = false;
    for (const side of SIDES) peer.setHand(side, {});
  }

  /** Takes a hand, or lets go. False if there is none to take. */
  toggleHold(peer: Peer): boolean {
    const target = this.#isHolding ? undefined : handToTake(peer);
    const wasHolding = this.#isHolding;
    this.#isHolding = !!target;
    peer.setHand("right", { grip: !!target, target });
    return wasHolding || !!target;
  }

  /** Opens the hand once its hold has ended, as after being shaken off. */
  letGo(peer: Peer): void {
    if (this.#isHolding) this.toggleHold(peer);
  }

  drive(session: Session, avatar: Avatar, elapsed: number): void {
    const axis = (less: string, more: string): number => Number(this.#keys.has(more)) - Number(this.#keys.has(less));
    session.heading += axis("KeyE", "KeyQ") * TURNING_SPEED * elapsed;
    session.walk(axis("KeyA", "KeyD"), axis("KeyW", "KeyS"), session.heading, elapsed);
    if (this.#out > HELD_OUT) walkUp(session, elapsed);
    const follow = FOCUS.clone().applyQuaternion(yaw(session.heading)).add(session.origin).sub(this.#orbit.target);
    this.camera.position.add(follow);
    this.#orbit.target.add(follow);
    this.#orbit.update();

    // The body faces +Z in its own frame, and -Z in the tracking space.
    const toBody = yaw(-session.heading - Math.PI);
    const lead = new Vector3(this.#pointer.x, 0, 0).applyQuaternion(this.camera.quaternion).applyQuaternion(toBody);
    this.#lead.lerp(lead.addScaledVector(UP, this.#pointer.y).multiplyScalar(LEAD), easing(10, elapsed));
    this.#out += (Number(this.#isHolding) - this.#out) * easing(6, elapsed);

    const size = avatar.height / MANNEQUIN_HEIGHT;
    const tracked = (at: Vector3, turn: Quaternion): Pose =>
      pose(at.applyQuaternion(yaw(Math.PI)), turn.premultiply(yaw(Math.PI)));
    const goal = new Vector3(0.2 * sign("right"), 1.22, 0.4).add(this.#lead);
    session.peer.setTrackers({
      head: tracked(new Vector3(...avatar.rest().position("head")).multiplyScalar(0.995), yaw(0)),
      leftPalm: tracked(...palm("left", size, goal, 0)),
      rightPalm: tracked(...palm("right", size, goal, this.#out)),
    });
  }
}

export function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof HTMLInputElement && target.type === "text";
}

/** Closes what gap the arm leaves to the hand that it holds, which nothing else would: only a holder is moved. */
function walkUp(session: Session, elapsed: number): void {
  const { peer, origin } = session;
  const { player, bone } = peer.players()[0]?.holds.right.target ?? {};
  const theirs =
    player === undefined ? undefined : peer.pose(player)?.position(bone === "leftHand" ? "leftPalm" : "rightPalm");
  const own = peer.pose(peer.id)?.position("rightPalm");
  if (!theirs || !own || peer.settings().magnet === "off") return;
  const { x, z } = new Vector3(...theirs).sub(new Vector3(...own)).divideScalar(FAR_SHORT);
  session.walk(x, z, 0, elapsed);
  const bearing = Math.atan2(origin.x - theirs[0], origin.z - theirs[2]) - session.heading;
  session.heading += Math.sin(bearing) * Math.min(Math.hypot(x, z), 1) * TURNING_SPEED * elapsed;
}

/** A hand that holds the user's right one, or else the nearest within reach. */
function handToTake(peer: Peer): Target | undefined {
  const own = new Vector3(...(peer.pose(peer.id)?.position("rightPalm") ?? [0, 0, 0]));
  let best: { target: Target; distance: number } | undefined;
  for (const { id, holds } of peer.players().slice(1)) {
    const shown = peer.pose(id);
    for (const side of shown ? SIDES : []) {
      const { target } = holds[side];
      const holdsUser = target?.player === peer.id && target.bone === "rightHand";
      const distance = holdsUser ? 0 : own.distanceTo(new Vector3(...(shown?.position(`${side}Palm`) ?? [0, 0, 0])));
      if (distance < (best?.distance ?? REACH)) best = { target: { player: id, bone: `${side}Hand` }, distance };
    }
  }
  return best?.target;
}
