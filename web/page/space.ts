// Between Handfast's poses and three.js.

import { Matrix4, Quaternion, Vector3 } from "three";
import type { Pose, Side } from "../src/index.js";

export const UP = new Vector3(0, 1, 0);

export function pose(position: Vector3, rotation: Quaternion): Pose {
  return [...position.toArray(), ...rotation.toArray()];
}

export function yaw(radians: number): Quaternion {
  return new Quaternion().setFromAxisAngle(UP, radians);
}

/** The direction of a side along X, on a body that faces +Z. */
export function sign(side: Side): number {
  return side === "left" ? 1 : -1;
}

/** The share of the way that something goes in `elapsed` seconds, as it closes in at `rate` a second. */
export function easing(rate: number, elapsed: number): number {
  return 1 - Math.exp(-rate * elapsed);
}

function palmRotation(side: Side, fingers: Vector3, facing: Vector3): Quaternion {
  const x = fingers.normalize().multiplyScalar(sign(side));
  const y = facing.projectOnPlane(x).normalize().negate();
  return new Quaternion().setFromRotationMatrix(new Matrix4().makeBasis(x, y, x.clone().cross(y)));
}

/**
 * A palm of a body that faces +Z and is `size` times the mannequin's height. With `out` at 0 it hangs at the
 * side, and at 1 it is held out to `goal`, as for a handshake.
 */
export function palm(side: Side, size: number, goal: Vector3, out: number): [Vector3, Quaternion] {
  const inwards = (): Vector3 => new Vector3(-sign(side), 0, 0);
  const hanging = palmRotation(side, new Vector3(0, -1, 0.3), inwards());
  const offered = palmRotation(side, new Vector3(0, 0.2, 1), inwards());
  return [new Vector3(0.25 * sign(side), 0.84, 0.08).lerp(goal, out).multiplyScalar(size), hanging.slerp(offered, out)];
}
