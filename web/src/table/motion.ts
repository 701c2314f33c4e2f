import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isCard, keyOf, type Told } from "../model/data";

export const SWEEP_MS = 1000;
const TRAVEL = { duration: 380, easing: "cubic-bezier(.2, .7, .3, 1)" };
const MOST_IN_FLIGHT = 12;

export const isStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

interface Place {
  element: HTMLElement;
  x: number;
  y: number;
}

/** The centre of each card and zone on the felt, by its key. */
function places(felt: HTMLElement): Map<string | undefined, Place> {
  const origin = felt.getBoundingClientRect();
  const found = new Map<string | undefined, Place>();
  for (const element of felt.querySelectorAll<HTMLElement>("[data-handle], [data-zone], [data-seat]")) {
    const { handle, zone, seat } = element.dataset;
    const { x, y, width, height } = element.getBoundingClientRect();
    const key = zone ?? keyOf(handle ? { handle: Number(handle) } : { seat: Number(seat) });
    found.set(key, { element, x: x + width / 2 - origin.x, y: y + height / 2 - origin.y });
  }
  return found;
}

/** Slides each card from where it was to where it is, and sends those that go out of sight to their zone. */
export function useMotion(felt: RefObject<HTMLElement | null>, shown: unknown, events: Told[]): void {
  const last = useRef(new Map<string | undefined, Place>());
  const flown = useRef(new WeakSet<Told>());
  useLayoutEffect(() => {
    const root = felt.current;
    if (!root || !shown || isStill()) return;
    for (const animation of root.getAnimations({ subtree: true })) if (animation.id === "travel") animation.finish();
    const [before, now] = [last.current, places(root)];
    last.current = now;
    if (events.length === 0) return;
    const offset = (from: Place, to: Place) => `${from.x - to.x}px ${from.y - to.y}px`;
    const zoneIn = (where: typeof now, zone: Told["to"]) =>
      where.get(keyOf(zone)) ?? (zone?.seat === undefined ? undefined : where.get(keyOf({ seat: zone.seat })));
    const puts = events.filter((event) => event.type === "put");

    for (const [key, place] of now) {
      if (!place.element.dataset.handle) continue;
      const source = puts.find((put) => keyOf(put.card) === key)?.from;
      const from = before.get(key) ?? zoneIn(before, source) ?? zoneIn(now, source);
      if (!from || Math.hypot(from.x - place.x, from.y - place.y) < 2) continue;
      place.element.animate({ translate: [offset(from, place), "0 0"], zIndex: [5, 5] }, { ...TRAVEL, id: "travel" });
    }

    const hidden = puts.filter((put) => !now.has(keyOf(put.card) ?? "") && !flown.current.has(put));
    hidden.slice(-MOST_IN_FLIGHT).forEach((put, n) => {
      const was = before.get(keyOf(put.card) ?? "");
      const [from, to] = [was ?? zoneIn(before, put.from), zoneIn(now, put.to)];
      if (!from || !to) return;
      flown.current.add(put);
      const ghost = root.appendChild(document.createElement("div"));
      const back = Object.assign(document.createElement("span"), { className: "face back" });
      ghost.append(was?.element.querySelector(".face")?.cloneNode(true) ?? back);
      ghost.className = "slot ghost";
      Object.assign(ghost.style, { left: `${to.x}px`, top: `${to.y}px` });
      const frames = { translate: [offset(from, to), "0 0"], opacity: [1, 1, 1, 0] };
      ghost.animate(frames, { ...TRAVEL, delay: n * 40, fill: "both" }).onfinish = () => ghost.remove();
    });

    // A move that names two cards which both stay, such as an attack, is shown as a lunge.
    const move = events.find((event) => event.type === "move");
    const named = Object.values(move?.args ?? {}).filter(isCard);
    const [one, other] = named.map((card) => now.get(keyOf(card) ?? ""));
    const own = (place: Place) => place.element.closest(`[data-seat="${move?.seat}"]`) !== null;
    if (
      one &&
      other &&
      own(one) !== own(other) &&
      !puts.some((put) => named.some((c) => c.handle === put.card?.handle))
    ) {
      const [actor, target] = own(one) ? [one, other] : [other, one];
      const reach = `${(target.x - actor.x) * 0.7}px ${(target.y - actor.y) * 0.7}px`;
      actor.element.animate({ translate: ["0 0", reach, "0 0"], zIndex: [5, 5] }, { duration: 500, id: "travel" });
    }
  }, [felt, shown, events]);
}
