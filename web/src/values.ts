import { asNumbers, mistyped } from "./arguments.js";
import { invalid, numberOf } from "./error.js";
import { type Bone, JOINTS, type Joint } from "./names.js";

/** In metres. Space is right-handed with +Y up, as in three.js and WebXR. */
export type Vec3 = [x: number, y: number, z: number];
/** A position and a unit quaternion. */
export type Pose = [x: number, y: number, z: number, qx: number, qy: number, qz: number, qw: number];
/** Something that a hand can hold. */
export type Target =
  { player: bigint; bone: Bone; object?: undefined } | { object: bigint; player?: undefined; bone?: undefined };

/**
 * A pose for each of {@link JOINTS}. A rotation is the identity in a T-pose that faces +Z, with the left
 * arm along +X and the palms down.
 */
export class BodyPose {
  /** Seven numbers for each joint. */
  readonly numbers: Float32Array = new Float32Array(7 * JOINTS.length);

  /** @internal */
  static numbersOf(pose: BodyPose): Float32Array {
    if (!(pose instanceof BodyPose)) throw mistyped("a BodyPose", pose);
    return pose.numbers;
  }

  get(joint: Joint): Pose {
    const start = 7 * numberOf(JOINTS, joint);
    return [...this.numbers.subarray(start, start + 7)] as Pose;
  }

  position(joint: Joint): Vec3 {
    return this.get(joint).slice(0, 3) as Vec3;
  }

  set(joint: Joint, pose: Readonly<Pose>): void {
    if (asNumbers(pose).length !== 7) throw invalid(`a pose has 7 numbers, not ${pose.length}`);
    this.numbers.set(pose, 7 * numberOf(JOINTS, joint));
  }
}
