// Poses a VRM in three-vrm, and reports how its nodes turn and what it looks like.
import { VRMLoaderPlugin, VRMUtils } from "@pixiv/three-vrm";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

let renderer;

function applyPose(vrm, { hips, bones }) {
  // A VRM 0.x model faces -Z inside a scene that is turned round.
  const flip = vrm.meta.metaVersion === "0" ? -1 : 1;
  for (const [name, [x, y, z, w]] of Object.entries(bones)) {
    vrm.humanoid.getNormalizedBoneNode(name)?.quaternion.set(flip * x, y, flip * z, w);
  }
  vrm.humanoid.getNormalizedBoneNode("hips").position.set(flip * hips[0], hips[1], flip * hips[2]);
}

function photograph(vrm, job, view) {
  const scene = new THREE.Scene();
  scene.background = new THREE.Color(`rgb(${job.background})`);
  const sun = new THREE.DirectionalLight(0xffffff, job.sun * Math.PI);
  sun.position.fromArray(job.toSun);
  scene.add(vrm.scene, sun, new THREE.AmbientLight(0xffffff, job.ambient * Math.PI));
  const camera = new THREE.PerspectiveCamera(45, 1, 0.1, 20);
  camera.position.fromArray(view.from);
  camera.lookAt(...view.at);
  for (const material of vrm.materials.filter((it) => it.isMToonMaterial)) {
    for (const offset of ["ScrollXOffset", "ScrollYOffset", "RotationPhase"]) {
      material.uniforms[`uvAnimation${offset}`].value = 0;
    }
    material.update(view.time);
  }

  // An sRGB target blends in linear light, as Unity and Bevy do. A canvas would not.
  const { size } = job;
  const target = new THREE.WebGLRenderTarget(size, size, { colorSpace: THREE.SRGBColorSpace });
  renderer ??= new THREE.WebGLRenderer();
  renderer.setRenderTarget(target);
  renderer.render(scene, camera);
  const rows = new Uint8Array(4 * size * size);
  renderer.readRenderTargetPixels(target, 0, 0, size, size, rows);
  const picture = new ImageData(size, size);
  for (let y = 0; y < size; y++) {
    picture.data.set(rows.subarray(4 * size * y, 4 * size * (y + 1)), 4 * size * (size - 1 - y));
  }
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  canvas.getContext("2d").putImageData(picture, 0, 0);
  return canvas.toDataURL();
}

export async function run(job) {
  const loader = new GLTFLoader().register((parser) => new VRMLoaderPlugin(parser));
  const bytes = Uint8Array.from(atob(job.bytes), (letter) => letter.charCodeAt(0));
  const { vrm } = (await loader.parseAsync(bytes.buffer, "")).userData;
  VRMUtils.rotateVRM0(vrm);
  vrm.scene.traverse((node) => {
    node.frustumCulled = false;
  });
  vrm.expressionManager?.setValue("happy", job.happy ?? 0);

  // three-vrm measures a spring's length to where its child was a frame ago, so that it stretches
  // as the body moves. In the specification it is fixed.
  for (const joint of vrm.springBoneManager?.joints ?? []) {
    const measure = joint._calcWorldSpaceBoneLength.bind(joint);
    joint._calcWorldSpaceBoneLength = () => {
      joint.child?.updateWorldMatrix(false, false);
      measure();
    };
  }

  const byName = (nodes) => nodes.map((node) => [node.userData.name, node]);
  const watched = {
    bones: Object.entries(vrm.humanoid.rawHumanBones).map(([name, { node }]) => [name, node]),
    constraints: byName(Array.from(vrm.nodeConstraintManager?.constraints ?? [], (it) => it.destination)),
    springs: byName(Array.from(vrm.springBoneManager?.joints ?? [], (it) => it.bone)),
  };
  applyPose(vrm, job.frames[0]);
  vrm.update(0);
  vrm.scene.updateMatrixWorld(true);
  vrm.springBoneManager?.reset();
  for (let frame = 0; frame < job.settling; frame++) {
    vrm.update(job.step);
  }

  const result = { bones: {}, constraints: {}, springs: {} };
  for (const pose of job.frames) {
    applyPose(vrm, pose);
    vrm.update(job.step);
    for (const [kind, nodes] of Object.entries(watched)) {
      for (const [name, node] of nodes) {
        result[kind][name] ??= [];
        result[kind][name].push(node.getWorldQuaternion(new THREE.Quaternion()).toArray());
      }
    }
  }
  return { ...result, pictures: (job.views ?? []).map((view) => photograph(vrm, job, view)) };
}
