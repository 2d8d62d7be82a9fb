// In a WebXR headset: the head and controllers drive the body, and a squeeze takes a hand.

import { Group, PerspectiveCamera } from "three";
import { type Avatar, type Pose, type Role, SIDES, type Side } from "../src/index.js";
import { Label } from "./label.js";
import type { Panel } from "./panel.js";
import type { Session } from "./session.js";
import { yaw } from "./space.js";
import type { Stage } from "./stage.js";

/** The buttons and axes of the "xr-standard" mapping. A tracked hand has only the trigger, as its pinch. */
const [TRIGGER, SQUEEZE, LOWER_BUTTON, UPPER_BUTTON] = [0, 1, 4, 5];
const [STICK_X, STICK_Y] = [2, 3];
const STICK_DEAD_ZONE = 0.2;
const STICK_FLICK = 0.7;
const SNAP_TURN = Math.PI / 6;
/** A headset that is lower than this, in metres, is not yet on a head. */
const LOWEST_EYES = 0.8;

export class Headset {
  readonly camera = new PerspectiveCamera(70, 1, 0.03, 50);
  /** The tracking space. It is scaled so that the user's eyes are at the avatar's. */
  readonly #rig = new Group();
  readonly #sign = new Label(0.7, 6);
  readonly #wasDown = new Set<string>();
  #eyeHeight: number | undefined;

  constructor(
    private readonly stage: Stage,
    private readonly panel: Panel,
    private readonly blockNearest: () => void,
  ) {
    this.#sign.object.position.set(-0.7, 1.55, -0.8);
    this.#rig.add(this.camera, this.#sign.object);
  }

  get isOn(): boolean {
    return this.stage.renderer.xr.isPresenting;
  }

  /** Resolves when the user has left it again. */
  async use(): Promise<void> {
    const session = await navigator.xr?.requestSession("immersive-vr", {
      requiredFeatures: ["local-floor"],
      optionalFeatures: ["hand-tracking"],
    });
    if (!session) return;
    const ended = new Promise((resolve) => session.addEventListener("end", resolve));
    this.#eyeHeight = undefined;
    this.stage.scene.add(this.#rig);
    await this.stage.renderer.xr.setSession(session);
    await ended;
    this.#rig.removeFromParent();
  }

  drive(frame: XRFrame, session: Session, avatar: Avatar, elapsed: number): void {
    const space = this.stage.renderer.xr.getReferenceSpace();
    const viewer = space && frame.getViewerPose(space)?.transform;
    if (!viewer) return;
    if (viewer.position.y > LOWEST_EYES) this.#eyeHeight ??= viewer.position.y;
    const avatarEyes = avatar.rest().position("head")[1] + avatar.eye[1];
    const scale = avatarEyes / (this.#eyeHeight ?? avatarEyes);

    const trackers: { [role in Role]?: Pose } = { headset: scaled(viewer, scale) };
    for (const side of SIDES) {
      const source = [...frame.session.inputSources].find(({ handedness }) => handedness === side);
      const grip = source?.gripSpace && frame.getPose(source.gripSpace, space);
      if (grip) trackers[`${side}Controller`] = scaled(grip.transform, scale);
      this.#closeHand(side, source?.gamepad, session);
      if (source?.gamepad && side === "left") this.#walk(source.gamepad, viewer, session, elapsed);
      if (side === "left" && this.#goesDown("block", source?.gamepad?.buttons[UPPER_BUTTON]?.pressed))
        this.blockNearest();
      if (source?.gamepad && side === "right") this.#adjust(source.gamepad, session);
    }
    session.peer.setTrackers(trackers);

    this.#rig.position.copy(session.origin);
    this.#rig.quaternion.copy(yaw(session.heading));
    this.#rig.scale.setScalar(scale);
    this.#sign.show(
      this.panel.recordingLine,
      "Squeeze to take a hand. B shakes off",
      session.room ? "Y blocks the nearest player" : `Right stick up or down: ${1000 * this.panel.latency} ms`,
      `A: hands are ${this.panel.keepsHandsTogether ? "" : "not "}kept together`,
      ...this.panel.news,
    );
  }

  #closeHand(side: Side, gamepad: Gamepad | undefined, { peer }: Session): void {
    const buttons = [gamepad?.buttons[TRIGGER], gamepad?.buttons[SQUEEZE]];
    const curl = Math.min(Math.max(...buttons.map((button) => button?.value ?? 0)), 1);
    peer.setHand(side, { grip: buttons.some((button) => button?.pressed) });
    peer.setFingers(side, Array(5).fill(0.15 + 0.7 * curl));
    const strength = peer.feedback().haptics[side];
    if (strength > 0) gamepad?.hapticActuators?.[0]?.pulse(strength, 30);
  }

  #walk({ axes }: Gamepad, { matrix }: XRRigidTransform, session: Session, elapsed: number): void {
    const [right = 0, back = 0] = [axes[STICK_X], axes[STICK_Y]];
    const gaze = Math.atan2(matrix[8] ?? 0, matrix[10] ?? 1);
    if (Math.hypot(right, back) > STICK_DEAD_ZONE) session.walk(right, back, session.heading + gaze, elapsed);
  }

  #adjust({ axes, buttons }: Gamepad, session: Session): void {
    const [x = 0, y = 0] = [axes[STICK_X], axes[STICK_Y]];
    if (this.#goesDown("turn", Math.abs(x) > STICK_FLICK)) session.heading -= Math.sign(x) * SNAP_TURN;
    if (this.#goesDown("latency", Math.abs(y) > STICK_FLICK)) this.panel.latency -= 0.1 * Math.sign(y);
    if (this.#goesDown("magnet", buttons[LOWER_BUTTON]?.pressed)) this.panel.toggleMagnet();
    if (this.#goesDown("shake", buttons[UPPER_BUTTON]?.pressed)) session.peer.shakeOff();
  }

  #goesDown(control: string, isDown: boolean | undefined): boolean {
    const wasDown = this.#wasDown.delete(control);
    if (isDown) this.#wasDown.add(control);
    return !!isDown && !wasDown;
  }
}

function scaled({ position: p, orientation: q }: XRRigidTransform, scale: number): Pose {
  return [p.x * scale, p.y * scale, p.z * scale, q.x, q.y, q.z, q.w];
}
