// The scene: a floor, its lights, and the renderer.

import {
  CanvasTexture,
  CircleGeometry,
  Color,
  DirectionalLight,
  EquirectangularReflectionMapping,
  HemisphereLight,
  Mesh,
  MeshBasicMaterial,
  PolarGridHelper,
  Scene,
  WebGLRenderer,
} from "three";

const FLOOR_RADIUS = 8;

export class Stage {
  readonly scene = new Scene();
  readonly renderer: WebGLRenderer;

  constructor(readonly canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.renderer.xr.enabled = true;

    const sun = new DirectionalLight(0xffffff, 1.8);
    sun.position.set(2, 4, 3);
    const floor = new Mesh(new CircleGeometry(FLOOR_RADIUS, 64), new MeshBasicMaterial({ color: 0x343b4c }));
    floor.rotateX(-Math.PI / 2).position.y = -0.005;
    const rings = new PolarGridHelper(FLOOR_RADIUS, 12, FLOOR_RADIUS, 64, 0x4a5369, 0x4a5369);
    this.scene.environment = sky();
    this.scene.background = new Color(0x232835);
    this.scene.add(new HemisphereLight(0xffffff, 0x60657a, 1.6), sun, floor, rings);
  }

  /** Gives the canvas a pixel for each that it covers, and returns its width over its height. */
  fit(): number {
    const { clientWidth, clientHeight, width, height } = this.canvas;
    const ratio = this.renderer.getPixelRatio();
    if (width !== Math.floor(clientWidth * ratio) || height !== Math.floor(clientHeight * ratio)) {
      this.renderer.setSize(clientWidth, clientHeight, false);
    }
    return clientWidth / Math.max(clientHeight, 1);
  }
}

/** Something for metal to reflect. Without it, an avatar that has glTF's default material is black. */
function sky(): CanvasTexture {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 32 });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const gradient = context.createLinearGradient(0, 0, 0, canvas.height);
  gradient.addColorStop(0, "#aab");
  gradient.addColorStop(1, "#112");
  context.fillStyle = gradient;
  context.fillRect(0, 0, canvas.width, canvas.height);
  return new CanvasTexture(canvas, EquirectangularReflectionMapping);
}
