// Turns recorded objects into solids.

const [FIXED, MOVABLE] = [[128, 138, 158], [226, 206, 150]];
const KEY_SIZE = 9;

/** One object on one panel, over time. */
class ObjectTrack {
  constructor({ geometry, movable, keys }) {
    this.geometry = geometry;
    this.colour = movable ? MOVABLE : FIXED;
    this.keys = decode(keys, Float32Array);
  }

  /** The position, rotation and size that it has had since `frame` or before. */
  key(frame) {
    let [low, high] = [0, this.keys.length / KEY_SIZE];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.keys[KEY_SIZE * middle] <= frame) low = middle;
      else high = middle;
    }
    const [, ...values] = this.keys.subarray(KEY_SIZE * low, KEY_SIZE * (low + 1));
    return [values.slice(0, 3), values.slice(3, 7), values[7]];
  }

  solids(frame) {
    const [a, b] = [Math.floor(frame), Math.ceil(frame)].map((f) => this.key(f)), k = frame % 1;
    if (!a[2] || !b[2]) return [];
    const position = mix(a[0], b[0], k), rotation = mixRotations(a[1], b[1], k), size = a[2] + (b[2] - a[2]) * k;
    const { colour, geometry: { Sphere, Capsule, Cuboid, Plane } } = this;
    if (Cuboid || Plane) {
      const edges = Cuboid?.size ?? [Plane.size[0], 0.004, Plane.size[1]];
      return [{ position, rotation, half: scale(edges, size / 2), colour }];
    }
    const { radius, length = 0 } = Sphere ?? Capsule, end = rotate(rotation, [0, (size * length) / 2, 0]);
    return [{ from: sub(position, end), to: add(position, end), radius: size * radius, colour }];
  }
}
