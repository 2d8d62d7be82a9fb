import { CapsuleGeometry, Group, type Material, Mesh, Quaternion, Vector3 } from "three";
import type { Avatar } from "../avatar.js";
import { JOINTS, type Joint } from "../names.js";
import type { Screen } from "../screen.js";
import { BodyPose } from "../values.js";

const UP = new Vector3(0, 1, 0);

/** A body drawn from its collision capsules, for a player who has no model, or whose file has yet to arrive. */
export class Mannequin {
  /** Add this to your scene, and leave it at the origin. */
  readonly object: Group = new Group();
  readonly #meshes: Mesh[];
  readonly #pose = new BodyPose();

  constructor(avatar: Avatar, material: Material) {
    this.#meshes = avatar.capsules().map(({ start, end, radius }) => {
      const [from, to] = [new Vector3(...start), new Vector3(...end)];
      const axis = to.clone().sub(from);
      const sides = radius < 0.02 ? 6 : 14;
      const geometry = new CapsuleGeometry(radius, axis.length(), sides / 2, sides);
      if (axis.length() > 0) geometry.applyQuaternion(new Quaternion().setFromUnitVectors(UP, axis.normalize()));
      const mesh = new Mesh(geometry.translate(...from.lerp(to, 0.5).toArray()), material);
      mesh.visible = radius > 0;
      return mesh;
    });
    this.object.add(...this.#meshes);
  }

  /** The mesh of one joint, for hiding the head from its owner, say. */
  mesh(joint: Joint): Mesh {
    return this.#meshes[JOINTS.indexOf(joint)] as Mesh;
  }

  /** Poses it as `screen` shows `player`, or hides it. */
  update(screen: Screen, player: bigint): void {
    this.object.visible = screen.pose(player, "shown", this.#pose) !== undefined;
    this.#meshes.forEach((mesh, joint) => {
      mesh.position.fromArray(this.#pose.numbers, 7 * joint);
      mesh.quaternion.fromArray(this.#pose.numbers, 7 * joint + 3);
    });
  }

  /** Takes it out of the scene, and frees its geometry. The material stays yours. */
  dispose(): void {
    this.object.removeFromParent();
    for (const mesh of this.#meshes) mesh.geometry.dispose();
  }
}
