// Draws capsules and boxes by casting a ray through each pixel that they may cover.
// It needs no WebGL, so the page works in any browser and on machines without a GPU.

const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
const sub = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const mix = (a, b, k) => a.map((value, i) => value + (b[i] - value) * k);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function rotate(q, v) {
  const twice = scale(cross(q, v), 2);
  return add(add(v, scale(twice, q[3])), cross(q, twice));
}

const NEAR = 0.05;

/** An orbiting view. Its own space has x to the right, y down and z into the screen. */
class Camera {
  constructor(target, yaw, pitch, distance, width, height) {
    const back = [Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)];
    const right = [Math.cos(yaw), 0, -Math.sin(yaw)];
    this.axes = [right, cross(right, back), scale(back, -1)];
    this.eye = add(target, scale(back, distance));
    this.focal = 2 * Math.min(height, width);
    this.width = width;
    this.height = height;
  }

  direction(v) {
    return this.axes.map((axis) => dot(axis, v));
  }

  point(p) {
    return this.direction(sub(p, this.eye));
  }

  /** The pixel of a point in the camera's space. */
  pixel([x, y, z]) {
    const k = this.focal / Math.max(z, NEAR);
    return [this.width / 2 + x * k, this.height / 2 + y * k];
  }
}

/** A picture with depth. */
class Layer {
  constructor() {
    this.canvas = document.createElement("canvas");
  }

  draw(camera, solids) {
    const { width, height } = (this.camera = camera);
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.image = new ImageData(width, height);
      this.depth = new Float32Array(width * height);
    }
    this.image.data.fill(0);
    this.depth.fill(Infinity);
    for (const solid of solids) solid.half ? this.box(solid) : this.capsule(solid);
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    return this.canvas;
  }

  /** The pixels around some points, each grown by `radius`: left, top, right, bottom. */
  bounds(points, radius) {
    const { camera } = this;
    if (points.every((p) => p[2] + radius < NEAR)) return [0, 0, 0, 0];
    const corners = points.flatMap((p) =>
      [-radius, radius].flatMap((side) => [-radius, radius].map((deep) => camera.pixel(add(p, [side, side, deep])))));
    const edge = (pick, axis, size) => clamp(pick(...corners.map((corner) => corner[axis])), 0, size - 1) | 0;
    const { width, height } = camera;
    return [edge(Math.min, 0, width), edge(Math.min, 1, height), edge(Math.max, 0, width) + 1, edge(Math.max, 1, height) + 1];
  }

  capsule({ from, to, radius, colour }) {
    const { focal, width, height } = this.camera;
    const a = this.camera.point(from), b = this.camera.point(to);
    const [ax, ay, az] = a, [ux, uy, uz] = sub(b, a);
    const uu = ux * ux + uy * uy + uz * uz + 1e-12, au = ax * ux + ay * uy + az * uz;
    const outside = uu * (dot(a, a) - radius * radius) - au * au;
    const [left, top, right, bottom] = this.bounds([a, b], radius);
    for (let y = top; y < bottom; y++) {
      const dy = (y + 0.5 - height / 2) / focal;
      for (let x = left; x < right; x++) {
        const dx = (x + 0.5 - width / 2) / focal;
        // Where the ray meets the endless cylinder tells which sphere of the capsule it meets.
        const dd = dx * dx + dy * dy + 1, du = dx * ux + dy * uy + uz;
        const p = uu * dd - du * du, q = uu * (dx * ax + dy * ay + az) - du * au;
        const cylinder = q * q - p * outside;
        if (cylinder < 0) continue;
        const along = clamp((((q - Math.sqrt(cylinder)) / (p + 1e-18)) * du - au) / uu, 0, 1);
        const cx = ax + ux * along, cy = ay + uy * along, cz = az + uz * along;
        const dc = dx * cx + dy * cy + cz;
        const sphere = dc * dc - dd * (cx * cx + cy * cy + cz * cz - radius * radius);
        if (sphere < 0) continue;
        const z = (dc - Math.sqrt(sphere)) / dd;
        this.shade(y * width + x, z, (dx * z - cx) / radius, (dy * z - cy) / radius, (z - cz) / radius, colour);
      }
    }
  }

  box({ position, rotation, half, colour }) {
    const { focal, width, height } = this.camera;
    const centre = this.camera.point(position);
    const axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((axis) => this.camera.direction(rotate(rotation, axis)));
    const corners = axes.reduce(
      (points, axis, i) => points.flatMap((p) => [-half[i], half[i]].map((k) => add(p, scale(axis, k)))), [centre]);
    const middles = axes.map((axis) => dot(axis, centre));
    const [left, top, right, bottom] = this.bounds(corners, 0);
    for (let y = top; y < bottom; y++) {
      const dy = (y + 0.5 - height / 2) / focal;
      for (let x = left; x < right; x++) {
        const dx = (x + 0.5 - width / 2) / focal;
        let enter = -Infinity, leave = Infinity, face = axes[0], sign = 1;
        for (let i = 0; i < 3; i++) {
          const speed = dx * axes[i][0] + dy * axes[i][1] + axes[i][2] || 1e-12;
          const middle = middles[i] / speed, spread = half[i] / Math.abs(speed);
          leave = Math.min(leave, middle + spread);
          if (middle - spread > enter) {
            enter = middle - spread;
            face = axes[i];
            sign = -Math.sign(speed);
          }
        }
        if (enter < leave) this.shade(y * width + x, enter, face[0] * sign, face[1] * sign, face[2] * sign, colour);
      }
    }
  }

  shade(pixel, z, nx, ny, nz, colour) {
    if (z < NEAR || z >= this.depth[pixel]) return;
    this.depth[pixel] = z;
    // A lamp above the viewer's left shoulder, and darker rims that keep fingers apart.
    const light = 0.3 + 0.55 * Math.max(-0.4 * nx - 0.7 * ny - 0.59 * nz, 0) + 0.25 * Math.max(-nz, 0);
    const { data } = this.image;
    for (let channel = 0; channel < 3; channel++) data[4 * pixel + channel] = colour[channel] * light;
    data[4 * pixel + 3] = 255;
  }
}

/** A grid of half metres under `centre`, with the shadows of `solids` on it. */
function drawFloor(context, camera, centre, solids) {
  const line = (from, to, width) => {
    const ends = [from, to].map((p) => camera.point([p[0], 0, p[2]]));
    if (ends.some((end) => end[2] < 0.3)) return;
    context.lineWidth = width ? (width * camera.focal) / ends[0][2] : 1;
    context.beginPath();
    for (const end of ends) context.lineTo(...camera.pixel(end));
    context.stroke();
  };
  context.lineCap = "round";
  context.strokeStyle = "#242a37";
  for (const solid of solids) if (solid.radius > 0.025) line(solid.from, solid.to, 1.2 * solid.radius);
  for (let i = -5; i <= 5; i++) {
    for (let j = -5; j <= 5; j++) {
      const corner = [(Math.round(2 * centre[0]) + i) / 2, 0, (Math.round(2 * centre[2]) + j) / 2];
      const fade = 1 - Math.hypot(corner[0] - centre[0], corner[2] - centre[2]) / 2.4;
      context.strokeStyle = `rgba(200, 210, 230, ${0.35 * Math.max(fade, 0)})`;
      line(corner, add(corner, [0.5, 0, 0]));
      line(corner, add(corner, [0, 0, 0.5]));
    }
  }
}
