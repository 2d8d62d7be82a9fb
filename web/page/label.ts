import { CanvasTexture, Sprite, SpriteMaterial, SRGBColorSpace } from "three";

const WIDTH = 768;
const LINE_HEIGHT = 56;

/** Lines of text that float in the scene. They are drawn on a canvas, so no name can be markup. */
export class Label {
  readonly object: Sprite;
  readonly #context: CanvasRenderingContext2D;
  readonly #texture: CanvasTexture;
  #text = "";

  /** `width` is in metres. */
  constructor(width: number, lines = 1) {
    const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: lines * LINE_HEIGHT });
    this.#context = canvas.getContext("2d") as CanvasRenderingContext2D;
    Object.assign(this.#context, {
      font: "40px sans-serif",
      fillStyle: "#e8eaf0",
      textAlign: "center",
      textBaseline: "middle",
    });
    this.#texture = new CanvasTexture(canvas);
    this.#texture.colorSpace = SRGBColorSpace;
    this.object = new Sprite(new SpriteMaterial({ map: this.#texture, depthWrite: false }));
    this.object.scale.set(width, (width * canvas.height) / WIDTH, 1);
  }

  show(...lines: string[]): void {
    if (this.#text === lines.join("\n")) return;
    this.#text = lines.join("\n");
    this.#context.clearRect(0, 0, WIDTH, this.#context.canvas.height);
    for (const [row, line] of lines.entries())
      this.#context.fillText(line, WIDTH / 2, (row + 0.5) * LINE_HEIGHT, WIDTH);
    this.#texture.needsUpdate = true;
  }

  dispose(): void {
    this.object.removeFromParent().material.dispose();
    this.#texture.dispose();
  }
}
