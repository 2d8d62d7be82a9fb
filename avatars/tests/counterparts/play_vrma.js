// For each pair of a VRM and a VRMA file, prints where three-vrm puts each bone at each key.
import { readFileSync } from "node:fs";
import { VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import { VRMAnimationLoaderPlugin, createVRMAnimationClip } from "@pixiv/three-vrm-animation";
import { AnimationMixer, LoopOnce, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

async function load(path, Plugin) {
  const loader = new GLTFLoader().register((parser) => {
    // Node cannot decode images.
    parser.loadImageSource = async () => new Texture();
    // three.js binds tracks to nodes by name, so it cannot animate those without one.
    parser.json.nodes.forEach((node, index) => (node.name ||= `node${index}`));
    return new Plugin(parser);
  });
  return (await loader.parseAsync(new Uint8Array(readFileSync(path)).buffer, "")).userData;
}

async function play(avatar, motion) {
  const { vrm } = await load(avatar, VRMLoaderPlugin);
  const { vrmAnimations } = await load(motion, VRMAnimationLoaderPlugin);
  VRMUtils.rotateVRM0(vrm);
  const clip = createVRMAnimationClip(vrmAnimations[0], vrm);
  const mixer = new AnimationMixer(vrm.scene);
  mixer.clipAction(clip).setLoop(LoopOnce).play().clampWhenFinished = true;
  return Array.from(clip.tracks[0].times, (time) => {
    mixer.setTime(time);
    vrm.humanoid.update();
    const bones = Object.entries(vrm.humanoid.rawHumanBones);
    return Object.fromEntries(bones.map(([name, { node }]) => [name, node.getWorldPosition(new Vector3()).toArray()]));
  });
}

globalThis.self = globalThis;
const paths = process.argv.slice(2);
const played = [];
while (paths.length > 0) {
  played.push(await play(...paths.splice(0, 2)));
}
console.log(JSON.stringify(played));
