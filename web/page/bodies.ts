// Drawing the players: each as their avatar once it is loaded, and until then as a mannequin.

import { MeshLambertMaterial, type Scene } from "three";
import type { Avatar, Peer, PeerEvent, RoomEvent } from "../src/index.js";
import { Figure, Mannequin } from "../src/three.js";
import { Label } from "./label.js";

const OWN_COLOUR = new MeshLambertMaterial({ color: 0xf09a4a });
const OTHERS_COLOUR = new MeshLambertMaterial({ color: 0x5b9cf0 });
/** A head of this scale is out of its owner's way. Zero would leave matrices that cannot be inverted. */
const HIDDEN = 1e-3;

interface Body {
  mannequin: Mannequin;
  label: Label;
  /** From the head's joint to the label, in metres. */
  aboveHead: number;
}

export class Bodies {
  /** The user's avatar, which outlasts a session. */
  #own: Figure | undefined;
  readonly #bodies = new Map<bigint, Body>();
  readonly #figures = new Map<bigint, Figure>();
  /** The avatar that was last taken from each player, which may still be loading. */
  readonly #taken = new Map<bigint, Avatar>();

  constructor(
    private readonly scene: Scene,
    private readonly report: (error: unknown) => void,
  ) {}

  wear(figure: Figure, peer: Peer): void {
    this.#own?.dispose();
    this.#own = figure;
    this.scene.add(figure.object);
    this.#dropBody(peer.id);
  }

  /** What to say of the avatar that another player is shown in. */
  creditOf(player: bigint): string {
    return this.#figures.get(player)?.avatar.credit() ?? "";
  }

  take(event: PeerEvent | RoomEvent, peer: Peer): void {
    if (event.kind === "avatarOffered") peer.answerAvatar(event.player, true);
    if (event.kind === "avatarArrived") this.#load(event.player, peer).catch(this.report);
    if (event.kind === "profileChanged" || event.kind === "left") this.#dropBody(event.player);
    if (event.kind === "left") this.#dropFigure(event.player);
  }

  draw(peer: Peer, elapsed: number, isFirstPerson: boolean): void {
    for (const { id, wearsTakenAvatar } of peer.players()) {
      if (!wearsTakenAvatar) this.#dropFigure(id);
      const { mannequin, label, aboveHead } = this.#bodies.get(id) ?? this.#addBody(id, peer);
      const figure = id === peer.id ? this.#own : this.#figures.get(id);
      const isViewer = id === peer.id && isFirstPerson;
      const head = figure?.vrm?.humanoid.getRawBoneNode("head");
      head?.scale.setScalar(isViewer ? HIDDEN : 1);
      figure?.update(peer, id, elapsed);
      mannequin.update(peer, id);
      mannequin.mesh("head").visible = mannequin.mesh("neck").visible = !isViewer;

      label.object.visible = mannequin.object.visible && id !== peer.id;
      label.object.position.copy(mannequin.mesh("head").position).y += aboveHead;
      // Only a VRM says where its head is, so any other file would block its wearer's view.
      if (figure && isViewer && !head) figure.object.visible = false;
      else if (figure) mannequin.object.visible = false;
    }
  }

  clear(): void {
    for (const id of [...this.#bodies.keys()]) this.#dropBody(id);
    for (const id of [...this.#taken.keys()]) this.#dropFigure(id);
  }

  async #load(player: bigint, peer: Peer): Promise<void> {
    const avatar = peer.takeAvatar(player);
    if (!avatar) return;
    this.#dropFigure(player);
    this.#taken.set(player, avatar);
    const figure = await Figure.load(avatar);
    if (this.#taken.get(player) !== avatar) return figure.dispose();
    this.#figures.set(player, figure);
    this.scene.add(figure.object);
  }

  #addBody(id: bigint, peer: Peer): Body {
    const avatar = peer.bodyOf(id);
    const mannequin = new Mannequin(avatar, id === peer.id ? OWN_COLOUR : OTHERS_COLOUR);
    const aboveHead = avatar.height - avatar.rest().position("head")[1] + 0.12;
    const body = { mannequin, label: new Label(1.3), aboveHead };
    avatar.free();
    body.label.show(peer.nameOf(id));
    this.scene.add(mannequin.object, body.label.object);
    this.#bodies.set(id, body);
    return body;
  }

  #dropBody(id: bigint): void {
    this.#bodies.get(id)?.mannequin.dispose();
    this.#bodies.get(id)?.label.dispose();
    this.#bodies.delete(id);
  }

  #dropFigure(id: bigint): void {
    this.#figures.get(id)?.dispose();
    this.#taken.get(id)?.free();
    this.#figures.delete(id);
    this.#taken.delete(id);
  }
}
