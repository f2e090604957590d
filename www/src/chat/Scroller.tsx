import { Component, type ComponentChildren, createRef } from "preact";
import { browsingResults } from "../parts/focus";

/** How close to an edge more rows are asked for, and how close to the end counts as being there. */
const NEAR_PX = 900;
const AT_END_PX = 24;
const FLASH_MS = 2500;

export interface Position {
  nearTop: boolean;
  nearEnd: boolean;
  atEnd: boolean;
}

interface Props {
  label: string;
  /** Turning it on jumps to the end. */
  following: boolean;
  /** A new value jumps to the row that is marked `data-found`. */
  found: unknown;
  onPosition: (position: Position) => void;
  /** The focus has left the rows. */
  onLeave: () => void;
  /** List items. */
  children: ComponentChildren;
}

/** Where the bubbles in view were before an update. Several, since the update may remove some. */
type Anchors = { element: Element; bottom: number }[];

/**
 * Keeps what the reader is looking at in place while rows come and go. Its box is a reversed flex column, so `scrollTop`
 * is 0 at the end and negative above it, and the browser itself keeps the end in view when the keyboard opens.
 */
export class Scroller extends Component<Props> {
  readonly #box = createRef<HTMLElement>();

  override componentDidMount() {
    this.#box.current?.querySelector(".unread-line")?.scrollIntoView();
    this.#showFound();
    this.#report();
  }

  override getSnapshotBeforeUpdate(previous: Props): Anchors {
    const box = this.#box.current;
    if (!box || (this.props.following && (!previous.following || -box.scrollTop <= AT_END_PX))) return [];
    const view = box.getBoundingClientRect();
    return [...box.querySelectorAll("[data-anchor]")]
      .map((element) => ({ element, bottom: element.getBoundingClientRect().bottom }))
      .filter(({ bottom }) => bottom > view.top);
  }

  override componentDidUpdate(previous: Props, _state: unknown, anchors: Anchors) {
    const box = this.#box.current;
    if (!box) return;
    const anchor = anchors.find(({ element }) => element.isConnected);
    const shift = anchor ? anchor.element.getBoundingClientRect().bottom - anchor.bottom : 0;
    // Setting `scrollTop` at all would cut a fling short.
    if (Math.abs(shift) >= 1) box.scrollTop += shift;
    if (this.props.following && !previous.following) box.scrollTop = 0;
    if (this.props.found !== previous.found) this.#showFound();
    this.#report();
  }

  #showFound() {
    const box = this.#box.current;
    const row = box?.querySelector("[data-found=true]");
    if (!box || !row) return;
    row.scrollIntoView({ block: row.clientHeight < box.clientHeight ? "center" : "start" });
    row.animate({ backgroundColor: ["var(--found)", "var(--found)", "transparent"] }, FLASH_MS);
    if (!browsingResults()) row.querySelector<HTMLElement>(".actions")?.focus({ preventScroll: true });
  }

  readonly #report = () => {
    const box = this.#box.current;
    if (!box) return;
    const below = -box.scrollTop;
    const above = box.scrollHeight - box.clientHeight - below;
    this.props.onPosition({ nearTop: above < NEAR_PX, nearEnd: below < NEAR_PX, atEnd: below <= AT_END_PX });
  };

  render({ label, onLeave, children }: Props) {
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
      <section class="scroller" ref={this.#box} aria-label={label} tabIndex={0} onScroll={this.#report}>
        <ol onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget as Node) || onLeave()}>
          {children}
        </ol>
      </section>
    );
  }
}
