import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

// The widths that a card may have, in pixels. A table that does not fit at the last one scrolls.
const WIDTHS = [112, 100, 90, 82, 74, 66, 60, 54, 49, 44];
// Cards grow again only by more than this, or they would change their size with every move.
const SLACK = 1.3;

/** Makes the cards as large as lets the whole table be seen. */
export function useFit(felt: RefObject<HTMLElement | null>, shown: unknown): void {
  const last = useRef({ width: 0, room: "" });
  useLayoutEffect(() => {
    const [element, frame] = [felt.current, felt.current?.parentElement];
    if (!element || !frame || !shown) return;
    const fits = (width = 0) => {
      element.style.setProperty("--card", `${width}px`);
      return element.offsetHeight <= frame.clientHeight;
    };
    const fit = (isNew: boolean) => {
      const scrolled = frame.scrollTop;
      const widths = WIDTHS.filter((width) => width < 50 || width * 5 <= frame.clientWidth);
      let [low, high] = [0, widths.length - 1];
      while (low < high) {
        const middle = (low + high) >> 1;
        if (fits(widths[middle])) high = middle;
        else low = middle + 1;
      }
      const [best = 0, room] = [widths[low], `${innerWidth} ${innerHeight}`];
      const resized = room !== last.current.room;
      const stays = !resized && last.current.width < best && best < last.current.width * SLACK;
      last.current = { width: stays ? last.current.width : best, room };
      if (fits(last.current.width)) return;
      frame.scrollTop = scrolled;
      // A table that must scroll shows the seat that is to play, and is otherwise left where the person has put it.
      const area = element.querySelector(".near.acting") ?? element.querySelector(".acting, .area:has(.won)");
      if (isNew || resized) area?.scrollIntoView({ block: "nearest" });
    };
    fit(true);
    const observer = new ResizeObserver(() => fit(false));
    observer.observe(frame);
    return () => observer.disconnect();
  }, [felt, shown]);
}
