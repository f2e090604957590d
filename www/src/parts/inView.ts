import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";

/** Whether an element is in the visible part of `scroller`, an ancestor's selector, or within half a screen of it. */
export function useInView(element: RefObject<Element | null>, scroller: string): boolean {
  const [inView, setInView] = useState(false);
  useEffect(() => {
    if (!element.current) return;
    const options = { root: element.current.closest(scroller), rootMargin: "50% 0px" };
    const observer = new IntersectionObserver((changes) => setInView(!!changes.at(-1)?.isIntersecting), options);
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [element, scroller]);
  return inView;
}
