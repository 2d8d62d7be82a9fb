import { type VRM, VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import { LoadingManager, type Object3D, Quaternion, Vector3 } from "three";
import { MeshoptDecoder } from "three/addons/libs/meshopt_decoder.module.js";
import { type GLTF, GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { Avatar } from "../avatar.js";
import { HandfastError } from "../error.js";
import { BONES } from "../names.js";
import type { Screen } from "../screen.js";
import { BodyPose } from "../values.js";

const HALF_TURN = new Quaternion(0, 1, 0, 0);

/** A VRM or glTF avatar in three.js, posed as Handfast shows a player. */
export class Figure {
  /** Add this to your scene, and leave it at the origin. */
  readonly object: Object3D;
  /** None for plain glTF. Its springs, constraints and expressions run in {@link update}. */
  readonly vrm: VRM | undefined;
  /** The file's names for `custom1` and the rest. */
  readonly #ownExpressions: Map<string, string>;

  private constructor(
    readonly avatar: Avatar,
    gltf: GLTF,
    private readonly nodes: Object3D[],
  ) {
    this.object = gltf.scene;
    this.vrm = gltf.userData.vrm ?? undefined;
    const names = Object.keys(this.vrm?.expressionManager?.customExpressionMap ?? {}).sort();
    this.#ownExpressions = new Map(names.map((name, index) => [`custom${index + 1}`, name]));
    // Handfast poses the file's own nodes, twist bones included.
    if (this.vrm) this.vrm.humanoid.autoUpdateHumanBones = false;
    // The bounds of a skinned mesh stay where the file put them, while its bones walk away.
    this.object.traverse((node) => {
      node.frustumCulled = false;
    });
  }

  /** Loads the avatar's file. Nothing that the file names is fetched, so it may be another player's. */
  static async load(avatar: Avatar): Promise<Figure> {
    const offline = new LoadingManager().setURLModifier((url) => (/^(blob|data):/.test(url) ? url : "data:,"));
    const loader = new GLTFLoader(offline).setMeshoptDecoder(MeshoptDecoder);
    loader.register((parser) => new VRMLoaderPlugin(parser));
    return Figure.fromGltf(avatar, await loader.parseAsync(avatar.file().buffer, ""));
  }

  /** For the same file as your own loader has read it. Do not call `VRMUtils.rotateVRM0` on it. */
  static async fromGltf(avatar: Avatar, gltf: GLTF): Promise<Figure> {
    return new Figure(avatar, gltf, await gltf.parser.getDependencies("node"));
  }

  /** Poses it as `screen` shows `player`, or hides it. `elapsed` is the seconds since the last call. */
  update(screen: Screen, player: bigint, elapsed: number): void {
    const poses = screen.nodePoses(player, this.avatar);
    this.object.visible = poses.length > 0;
    for (const { node, pose } of poses) {
      this.nodes[node]?.position.fromArray(pose);
      this.nodes[node]?.quaternion.fromArray(pose, 3);
    }
    for (const [expression, weight] of Object.entries(screen.expressions(player) ?? {})) {
      this.vrm?.expressionManager?.setValue(this.#ownExpressions.get(expression) ?? expression, weight);
    }
    this.object.updateMatrixWorld();
    this.vrm?.update(elapsed);
  }

  /** The pose of three-vrm's normalized bones, which your animation or IK drives, for `setPose` or `setBody`. */
  animatedPose(into: BodyPose = new BodyPose()): BodyPose {
    if (!this.vrm) throw new HandfastError("badAvatar", "only a VRM has normalized bones");
    const [position, rotation] = [new Vector3(), new Quaternion()];
    for (const bone of BONES) {
      const node = this.vrm.humanoid.getNormalizedBoneNode(bone);
      node?.getWorldPosition(position);
      node?.getWorldQuaternion(rotation);
      // VRM 0.x faces -Z.
      if (node && this.vrm.meta.metaVersion === "0") rotation.multiply(HALF_TURN);
      into.set(bone, [...position.toArray(), ...rotation.toArray()]);
    }
    return into;
  }

  /** Takes it out of the scene, and frees its meshes and textures. The avatar stays yours. */
  dispose(): void {
    VRMUtils.deepDispose(this.object.removeFromParent());
  }
}
