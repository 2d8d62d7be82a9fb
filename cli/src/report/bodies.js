// Turns recorded poses into solids.

const COLOURS = [[255, 166, 87], [104, 182, 255], [139, 220, 140], [238, 140, 200], [240, 220, 110], [180, 160, 255]];
const GHOST = [235, 240, 250];
const bone = Object.fromEntries(report.bones.map(({ name }, index) => [name, index]));

function decode(base64, Type) {
  return new Type(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)).buffer);
}

function mixRotations(a, b, k) {
  const q = mix(a, dot(a, b) + a[3] * b[3] < 0 ? b.map((value) => -value) : b, k);
  const length = Math.hypot(...q);
  return q.map((value) => value / length);
}

/** One body on one panel, over time. */
class Track {
  constructor({ body, ghost, hips, angles }) {
    this.body = report.bodies[body];
    this.index = body;
    this.ghost = ghost;
    this.colour = ghost ? GHOST : COLOURS[body % COLOURS.length];
    this.hips = decode(hips, Float32Array);
    this.angles = decode(angles, Int16Array);
  }

  /** The pose at a fractional `frame`, or null while the body is absent. */
  pose(frame) {
    const stride = 4 * report.bones.length + 10;
    const frames = [Math.floor(frame), Math.ceil(frame)], k = frame % 1;
    const hips = frames.map((f) => [...this.hips.subarray(3 * f, 3 * f + 3)]);
    if (!hips.every((p) => Number.isFinite(p[0]))) return null;
    const read = (at, count) =>
      frames.map((f) => Array.from(this.angles.subarray(f * stride + at, f * stride + at + count), (v) => v / 32767));
    const rotations = report.bones.map((_, b) => mixRotations(...read(4 * b, 4), k));
    const positions = [];
    const place = (b, point) => add(positions[b], rotate(rotations[b], point));
    report.bones.forEach(({ parent }, b) => positions.push(b ? place(parent, this.body.offsets[b]) : mix(...hips, k)));
    return { positions, place, curls: mix(...read(stride - 10, 10), k) };
  }

  solids(pose) {
    const { capsules, hands, eye, offsets } = this.body;
    const solids = [];
    const capsule = (from, to, radius, colour = this.colour) => solids.push({ from, to, radius, colour });
    const ends = capsules.map(({ start, end }, b) => [pose.place(b, start), pose.place(b, end)]);
    capsules.forEach(({ radius }, b) => {
      if (radius > 0 && b !== bone.leftHand && b !== bone.rightHand) capsule(...ends[b], radius);
    });

    // Joining the trunk's capsules makes one torso of them.
    const trunk = [bone.hips, bone.spine, bone.chest, bone.upperChest].filter((b) => capsules[b].radius > 0);
    trunk.slice(1).forEach((upper, i) => {
      const radius = Math.min(capsules[upper].radius, capsules[trunk[i]].radius);
      for (const k of [0, 0.5, 1]) capsule(mix(...ends[trunk[i]], k), mix(...ends[upper], k), radius);
    });

    const skull = capsules[bone.head], front = (skull.start[2] + skull.end[2]) / 2 + 0.8 * skull.radius;
    const visor = [-0.35, 0.35].map((x) => pose.place(bone.head, [x * skull.radius, eye[1], front]));
    capsule(...visor, 0.3 * skull.radius, [50, 56, 70]);

    ["left", "right"].forEach((side, s) => {
      const foot = bone[`${side}Foot`], toes = offsets[foot + 1], sole = capsules[foot].radius;
      const under = (z) => pose.place(foot, [0, toes[1] + 0.3 * sole, z * toes[2]]);
      capsule(under(-0.15), under(1.2), sole);

      const { palm, fingerRadius, fingers } = hands[s], hand = bone[`${side}Hand`];
      const skin = mix(this.colour, [255, 255, 255], 0.35);
      fingers.forEach((steps, f) => {
        const at = clamp(pose.curls[5 * s + f], 0, 1) * (steps.length - 1);
        const joints = steps[Math.floor(at)].map((joint, j) => mix(joint, steps[Math.ceil(at)][j], at % 1));
        const [wrist, ...points] = [[0, 0, 0.5 * joints[0][2]], ...joints].map((p) => pose.place(hand, p));
        capsule(wrist, points[0], Math.max(Math.abs(palm[1]), fingerRadius), skin);
        points.slice(1).forEach((point, j) => capsule(points[j], point, fingerRadius * (f ? 1 : 1.15), skin));
      });
    });
    return solids;
  }
}
