// The page's frame, and what its controls do.

import { Vector3 } from "three";
import { Avatar, Invitation, type Player } from "../src/index.js";
import { Figure } from "../src/three.js";
import { Bodies } from "./bodies.js";
import { Desktop, isTyping } from "./desktop.js";
import { Headset } from "./headset.js";
import { element, Panel } from "./panel.js";
import { Profile } from "./profile.js";
import { Session } from "./session.js";
import { Stage } from "./stage.js";

/** The peer is stepped at least this often, also while the page is hidden or slow to draw. In seconds. */
const LONGEST_STEP = 1 / 30;
/** A longer pause counts as this many seconds of walking and easing. */
const LONGEST_PAUSE = 0.1;
/** The most that other players accept. */
const AVATAR_MIB = 32;
const LARGEST_FILE_MIB = 256;
const FIELDS = ["name", "consent"] as const;

export class App {
  readonly #profile = new Profile();
  readonly #stage = new Stage(document.querySelector("canvas") as HTMLCanvasElement);
  readonly #panel = new Panel((player, blocked) => this.#block(player, blocked));
  readonly #bodies = new Bodies(this.#stage.scene, (error) => this.#report(error));
  readonly #desktop = new Desktop(this.#stage.canvas, () => this.#toggleHold());
  readonly #headset = new Headset(this.#stage, this.#panel, () => this.#blockNearest());
  #session = new Session(this.#profile);
  #stepped = 0;
  #drawn = 0;

  start(): void {
    this.#enter();
    this.#listen();
    this.#stage.renderer.setAnimationLoop((_, frame) => this.#draw(frame));
    setInterval(() => seconds() - this.#stepped > LONGEST_STEP && this.#step(), 500 * LONGEST_STEP);
  }

  #step(frame?: XRFrame): void {
    const now = seconds();
    const elapsed = Math.min(now - this.#stepped, LONGEST_PAUSE);
    const { peer } = this.#session;
    this.#stepped = now;
    if (frame) this.#headset.drive(frame, this.#session, this.#profile.avatar, elapsed);
    else if (!this.#headset.isOn) this.#desktop.drive(this.#session, this.#profile.avatar, elapsed);
    // A pointer leaps as no tracked hand does.
    peer.setGlitchGuard(this.#headset.isOn);
    peer.configure({ magnet: this.#panel.keepsHandsTogether ? "on" : "off" });

    const events = this.#session.step(now, elapsed, this.#panel.latency);
    for (const event of events) {
      this.#bodies.take(event, peer);
      this.#panel.take(event, peer);
      if ((event.kind === "released" || event.kind === "refused") && event.player === peer.id)
        this.#desktop.letGo(peer);
    }
    if (events.some(({ kind }) => kind === "roomFailed")) this.#enter();
  }

  #draw(frame: XRFrame | undefined): void {
    this.#step(frame);
    const { peer } = this.#session;
    this.#bodies.draw(peer, Math.min(this.#stepped - this.#drawn, LONGEST_PAUSE), this.#headset.isOn);
    this.#drawn = this.#stepped;
    this.#panel.update(peer, (id) => (id === peer.id ? this.#profile.avatar.credit() : this.#bodies.creditOf(id)));
    if (!this.#headset.isOn) {
      this.#desktop.camera.aspect = this.#stage.fit();
      this.#desktop.camera.updateProjectionMatrix();
    }
    this.#stage.renderer.render(this.#stage.scene, (this.#headset.isOn ? this.#headset : this.#desktop).camera);
  }

  #listen(): void {
    const on = <Kind extends keyof HTMLElementEventMap>(
      target: HTMLElement,
      kind: Kind,
      act: (event: HTMLElementEventMap[Kind]) => unknown,
    ): void =>
      target.addEventListener(kind, async (event) => {
        event.preventDefault();
        try {
          await act(event);
        } catch (error) {
          this.#report(error);
        }
      });

    for (const field of FIELDS) {
      on(element(field), "change", () =>
        this.#changeProfile(() => {
          this.#profile[field] = element(field).value;
        }),
      );
    }
    addEventListener("storage", () => this.#loadProfile());
    on(element("take"), "click", () => this.#toggleHold());
    on(element("shake"), "click", () => this.#session.peer.shakeOff());
    on(element("avatar"), "change", () => this.#wear(element("avatar").files?.[0]));
    on(document.body, "dragover", () => {});
    on(document.body, "drop", ({ dataTransfer }) => this.#wear(dataTransfer?.files[0]));
    on(element("room"), "submit", ({ submitter }) => {
      const invitation = readInvitation(element("invitation").value);
      this.#enter(submitter?.id === "open" ? invitation.privateRoom() : invitation);
    });
    on(element("leave"), "click", () => {
      this.#enter();
      this.#panel.notify("");
    });
    on(element("enter-vr"), "click", async () => {
      this.#desktop.reset(this.#session);
      await this.#headset.use();
      this.#desktop.reset(this.#session);
    });
    addEventListener("keydown", (event) => event.code === "KeyM" && !isTyping(event) && this.#panel.toggleMagnet());
    addEventListener("pagehide", () => this.#session.room && this.#enter());
    navigator.xr?.isSessionSupported("immersive-vr").then((isSupported) => {
      element("enter-vr").hidden = !isSupported;
    });
  }

  /** Goes to a room, or back to the built-in partner. */
  #enter(invitation?: Invitation): void {
    const isSound = this.#profile.load();
    const session = new Session(this.#profile, invitation);
    this.#session.end();
    this.#session = session;
    this.#bodies.clear();
    this.#desktop.reset(session);
    this.#panel.showRoom(invitation);
    this.#showProfile(isSound);
  }

  #toggleHold(): void {
    if (!this.#desktop.toggleHold(this.#session.peer)) this.#panel.notify("Nobody's hand is near. Walk up with W.");
  }

  #block(player: bigint, blocked: boolean): void {
    this.#changeProfile(() => this.#profile.blocked[blocked ? "add" : "delete"](player));
  }

  /** For a headset, which has no list of players. */
  #blockNearest(): void {
    const { peer, room } = this.#session;
    const head = (id: bigint): Vector3 => new Vector3(...(peer.pose(id)?.position("head") ?? []));
    const distance = ({ id }: Player): number => head(id).distanceTo(head(peer.id));
    const others = peer.players().filter(({ id, shown }) => room && shown && id !== peer.id);
    const [nearest] = others.sort((a, b) => distance(a) - distance(b));
    if (!nearest) return;
    this.#panel.notify(`Blocked, until you undo it outside VR: ${peer.nameOf(nearest.id)}`);
    this.#block(nearest.id, true);
  }

  #changeProfile(edit: () => void): void {
    try {
      this.#profile.change(this.#session.peer, edit);
    } catch (error) {
      this.#panel.notify(`That holds for now, but could not be saved: ${error}`);
    }
    this.#showProfile(true);
  }

  /** Follows what another tab has changed. */
  #loadProfile(): void {
    this.#showProfile(this.#profile.load());
    this.#profile.applyChoicesTo(this.#session.peer);
  }

  #showProfile(isSound: boolean): void {
    for (const field of FIELDS) element(field).value = this.#profile[field];
    if (!isSound) this.#panel.notify("Your settings could not be read, so nobody may touch you.");
  }

  /** A file that cannot be worn leaves the user as they were. */
  async #wear(file: File | undefined): Promise<void> {
    if (!file) return;
    if (file.size > LARGEST_FILE_MIB << 20) throw new Error(`${file.name} is over ${LARGEST_FILE_MIB} MiB`);
    const avatar = Avatar.read(file.name, await file.arrayBuffer());
    if (avatar.question() && !confirm(`${file.name}: ${avatar.question()}`)) return avatar.free();
    const figure = await Figure.load(avatar).catch((error: Error) => {
      throw new Error(`${file.name}: ${error.message}`);
    });
    this.#bodies.wear(figure, this.#session.peer);
    this.#profile.avatar.free();
    this.#profile.avatar = avatar;
    this.#profile.sharesAvatar = file.size <= AVATAR_MIB << 20;
    this.#profile.applyTo(this.#session.peer);
    this.#panel.notify(
      `You wear ${file.name}.${this.#profile.sharesAvatar ? "" : ` Others see a mannequin, as it is over ${AVATAR_MIB} MiB.`}`,
    );
  }

  #report(error: unknown): void {
    this.#panel.notify(error instanceof Error ? error.message : `${error}`);
  }
}

function seconds(): number {
  return performance.now() / 1000;
}

/** Takes an invitation, or a link to this page that holds one. */
function readInvitation(typed: string): Invitation {
  const linked = /^\s*https?:.*#(join=.*)/i.exec(typed)?.[1];
  const invitation = new Invitation(new URLSearchParams(linked).get("join") ?? typed);
  if (
    location.protocol === "https:" &&
    `${invitation}`.startsWith("ws:") &&
    !/^(localhost|127\.)/.test(invitation.server)
  ) {
    throw new Error("A page that came over HTTPS can join only wss:// rooms.");
  }
  return invitation;
}
