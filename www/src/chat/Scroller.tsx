import { Component, type ComponentChildren, createRef } from "preact";

/** How close to an edge more rows are asked for, and how close to the end counts as being there. */
const NEAR_PX = 900;
const AT_END_PX = 24;

export interface Position {
  nearTop: boolean;
  nearEnd: boolean;
  atEnd: boolean;
}

interface Props {
  label: string;
  /** Turning it on jumps to the end. */
  following: boolean;
  onPosition: (position: Position) => void;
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
    this.#report();
  }

  readonly #report = () => {
    const box = this.#box.current;
    if (!box) return;
    const below = -box.scrollTop;
    const above = box.scrollHeight - box.clientHeight - below;
    this.props.onPosition({ nearTop: above < NEAR_PX, nearEnd: below < NEAR_PX, atEnd: below <= AT_END_PX });
  };

  render({ label, children }: Props) {
    return (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
      <section class="scroller" ref={this.#box} aria-label={label} tabIndex={0} onScroll={this.#report}>
        <ol>{children}</ol>
      </section>
    );
  }
}
