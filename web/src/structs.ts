// Reading and writing C structs field by field, with C's alignment.

import { asFlag, asId, asNumber, asNumbers } from "./arguments.js";
import { invalid, numberOf } from "./error.js";
import { reserve, view } from "./module.js";
import { BONES } from "./names.js";
import type { Pose, Target, Vec3 } from "./values.js";

const TARGET_KINDS = { none: 0, body: 1, object: 2 };

class Cursor {
  constructor(protected at: number) {}

  /** Where the next field of this size is. */
  protected next(bytes: number): number {
    const start = Math.ceil(this.at / bytes) * bytes;
    this.at = start + bytes;
    return start;
  }
}

export class Reader extends Cursor {
  flag(): boolean {
    return view.getUint8(this.next(1)) !== 0;
  }

  u32(): number {
    return view.getUint32(this.next(4), true);
  }

  id(): bigint {
    return view.getBigUint64(this.next(8), true);
  }

  float(): number {
    return view.getFloat32(this.next(4), true);
  }

  name<Name>(names: readonly Name[]): Name {
    return names[this.u32()] as Name;
  }

  vec3(): Vec3 {
    return [this.float(), this.float(), this.float()];
  }

  pose(): Pose {
    return [this.float(), this.float(), this.float(), this.float(), this.float(), this.float(), this.float()];
  }

  target(): Target | undefined {
    const id = this.id();
    const kind = this.u32();
    const bone = this.name(BONES);
    if (kind === TARGET_KINDS.none) return undefined;
    return kind === TARGET_KINDS.body ? { player: id, bone } : { object: id };
  }
}

export function readList<Item>([start, count]: [number, number], read: (reader: Reader) => Item): Item[] {
  const reader = new Reader(start);
  const items: Item[] = [];
  while (items.length < count) items.push(read(reader));
  return items;
}

export class Writer extends Cursor {
  readonly start: number;

  constructor(bytes: number) {
    super(reserve(bytes));
    this.start = this.at;
  }

  flag(value = false): this {
    view.setUint8(this.next(1), asFlag(value) ? 1 : 0);
    return this;
  }

  u32(value: number): this {
    view.setUint32(this.next(4), value, true);
    return this;
  }

  id(value: bigint): this {
    view.setBigUint64(this.next(8), asId(value), true);
    return this;
  }

  float(value: number): this {
    view.setFloat32(this.next(4), asNumber(value), true);
    return this;
  }

  name<Name extends string>(names: readonly Name[], name: Name): this {
    return this.u32(numberOf(names, name));
  }

  vec3(value: Readonly<Vec3>): this {
    return this.floats(value, 3, "a vector");
  }

  pose(value: Readonly<Pose>): this {
    return this.floats(value, 7, "a pose");
  }

  target(value: Target | undefined): this {
    if (!value) return this.id(0n).u32(TARGET_KINDS.none).u32(0);
    if (value.object !== undefined) return this.id(value.object).u32(TARGET_KINDS.object).u32(0);
    return this.id(value.player).u32(TARGET_KINDS.body).name(BONES, value.bone);
  }

  private floats(values: readonly number[], count: number, what: string): this {
    if (asNumbers(values).length !== count) throw invalid(`${what} has ${count} numbers, not ${values.length}`);
    for (const value of values) this.float(value);
    return this;
  }
}

export function passPose(pose: Readonly<Pose>): number {
  return new Writer(28).pose(pose).start;
}
