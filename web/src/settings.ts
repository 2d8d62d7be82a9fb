import { check, reserve, wasm } from "./module.js";
import { MAGNETS, type Magnet } from "./names.js";
import { Reader, Writer } from "./structs.js";

const SETTINGS_BYTES = 36;

/** What an application may tune. Lengths are in metres. */
export interface Settings {
  /** How holds are drawn. With `off`, every shown pose is its base pose. */
  magnet: Magnet;
  /** The own hand lets go of a target that is this far beyond its reach... */
  releaseDistance: number;
  /** ...for this many seconds and a round trip, unless you named the target. */
  releaseAfter: number;
  /** The furthest that a walking partner is drawn ahead of their base pose. */
  longestPrediction: number;
  /** The furthest that a partner who holds on is moved beyond that. 0 turns placement off. */
  longestPlacement: number;
  /** The fastest that a partner may lead this player, in metres a second. By default nobody may. */
  pullSpeed: number;
  /** The magnetization at which a hand counts as magnetized, from 0 to 1. */
  threshold: number;
  /** The height of the floor in the tracking space. */
  floor: number;
  /** Whether shaking the open hand hard frees it from whoever holds it. */
  shakeGesture: boolean;
}

export function readSettings(peer: number): Settings {
  const start = reserve(SETTINGS_BYTES);
  check(wasm.hf_peer_settings(peer, start));
  const fields = new Reader(start);
  return {
    magnet: fields.name(MAGNETS),
    releaseDistance: fields.float(),
    releaseAfter: fields.float(),
    longestPrediction: fields.float(),
    longestPlacement: fields.float(),
    pullSpeed: fields.float(),
    threshold: fields.float(),
    floor: fields.float(),
    shakeGesture: fields.flag(),
  };
}

export function writeSettings(peer: number, settings: Settings): void {
  const fields = new Writer(SETTINGS_BYTES)
    .name(MAGNETS, settings.magnet)
    .float(settings.releaseDistance)
    .float(settings.releaseAfter)
    .float(settings.longestPrediction)
    .float(settings.longestPlacement)
    .float(settings.pullSpeed)
    .float(settings.threshold)
    .float(settings.floor)
    .flag(settings.shakeGesture);
  check(wasm.hf_peer_set_settings(peer, fields.start));
}
