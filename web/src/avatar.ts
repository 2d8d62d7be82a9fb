import { asBytes, asFields, mistyped } from "./arguments.js";
import {
  check,
  floats,
  Handle,
  heap,
  passBytes,
  passText,
  reserve,
  takeHandle,
  takeList,
  takeText,
  wasm,
} from "./module.js";
import { BONES, type Bone, JOINTS } from "./names.js";
import { Reader, readList, Writer } from "./structs.js";
import { BodyPose, type Vec3 } from "./values.js";

/** Everything within `radius` of a segment, in a joint's frame. */
export interface Capsule {
  start: Vec3;
  end: Vec3;
  radius: number;
}

/** A body: its proportions, and the file that it came from, if any. */
export class Avatar extends Handle {
  /** From the soles to the top of the head, in metres. */
  readonly height: number;
  /** The point between the eyes, in the head's frame. */
  readonly eye: Vec3;

  private constructor(pointer: number) {
    super(pointer, wasm.hf_avatar_free);
    const start = reserve(16);
    check(wasm.hf_avatar_measures(pointer, start));
    const measures = new Reader(start);
    this.height = measures.float();
    this.eye = measures.vec3();
  }

  /** @internal */
  static adopt(pointer: number): Avatar {
    return new Avatar(pointer);
  }

  /** @internal The module would read any other handle as an avatar. */
  static pointerOf(avatar: Avatar): number {
    if (!(avatar instanceof Avatar)) throw mistyped("an Avatar", avatar);
    return avatar.pointer;
  }

  /** The built-in body: an adult 1.73 m tall. */
  static mannequin(): Avatar {
    return new Avatar(takeHandle(wasm.hf_avatar_mannequin));
  }

  /** Reads the contents of a VRM or GLB file. `name` is for messages. */
  static read(name: string, file: Uint8Array | ArrayBuffer): Avatar {
    const bytes = asBytes(file);
    return new Avatar(takeHandle((out) => wasm.hf_avatar_read(passText(name), passBytes(bytes), bytes.length, out)));
  }

  /**
   * From where the joints are in the T-pose, at the origin and facing +Z. The chest, upper chest, neck, shoulders and
   * toes may be left out.
   */
  static fromJoints(joints: Partial<Record<Bone, Readonly<Vec3>>>): Avatar {
    const given = Object.entries(asFields(joints, BONES)).filter(([, position]) => position);
    const list = new Writer(16 * given.length);
    for (const [bone, position] of given) list.name(BONES, bone as Bone).vec3(position);
    return new Avatar(takeHandle((out) => wasm.hf_avatar_from_joints(list.start, given.length, out)));
  }

  /** The T-pose, at the origin and facing +Z. */
  rest(): BodyPose {
    const pose = new BodyPose();
    const start = reserve(pose.numbers.byteLength);
    check(wasm.hf_avatar_rest(this.pointer, start, JOINTS.length));
    pose.numbers.set(floats.subarray(start / 4, start / 4 + pose.numbers.length));
    return pose;
  }

  /** One for each of {@link JOINTS}, which can be drawn as a mannequin. Some have a radius of 0. */
  capsules(): Capsule[] {
    const start = reserve(28 * JOINTS.length);
    check(wasm.hf_avatar_capsules(this.pointer, start, JOINTS.length));
    return readList([start, JOINTS.length], (it) => ({ start: it.vec3(), end: it.vec3(), radius: it.float() }));
  }

  /** One GLB that refers to no other file, for a renderer's loader. */
  file(): Uint8Array<ArrayBuffer> {
    const [start, length] = takeList(1, (...list) => wasm.hf_avatar_file(this.pointer, ...list));
    return heap.slice(start, start + length);
  }

  /** "Title by Author (terms)", as far as the file says. Show it, as plain text, wherever the avatar is shown. */
  credit(): string {
    return takeText((...text) => wasm.hf_avatar_credit(this.pointer, ...text));
  }

  /** What to ask the wearer before it is shared. It is empty if anyone may wear the file and pass it on. */
  question(): string {
    return takeText((...text) => wasm.hf_avatar_question(this.pointer, ...text));
  }
}
