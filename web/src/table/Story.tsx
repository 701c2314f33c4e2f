import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Result } from "../model/data";
import { dice, type Passage, sentences } from "../model/story";
import { capitalised } from "../model/translation";
import { t } from "../text";
import { useScene } from "./context";
import { seatClass } from "./Table";

/** A passage, with what only a replay knows of it. */
export interface Entry extends Passage {
  number?: number;
  remarks?: { kind: "refused" | "note" | "problem"; text: string }[];
}

interface StoryProps {
  length: number;
  entry(index: number): Entry;
  current: number;
  go?(index: number): void;
}

// A long match's story is drawn only this far to each side of the current move, until more is asked for.
const REACH = 60;

function Lines({ entry }: { entry: Entry }) {
  const { wording } = useScene();
  const told = sentences(entry.events, wording);
  if (told.length === 0 && !entry.remarks?.some((remark) => remark.kind === "problem")) {
    told.push(entry.seat === undefined ? t.playBegins : t.decides(wording.seat(entry.seat)));
  }
  const lines = [...told.map((text) => ({ kind: "told", text })), ...(entry.remarks ?? [])];
  const rank = ({ kind }: { kind: string }) => (kind === "problem" ? 0 : 1);
  return (
    <span class="lines">
      {lines
        .sort((one, other) => rank(one) - rank(other))
        .map(({ kind, text }, n) => (
          <bdi key={n} class={kind}>
            {text}{" "}
          </bdi>
        ))}
    </span>
  );
}

export function Story({ length, entry, current, go }: StoryProps) {
  const [reach, setReach] = useState(REACH);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const show = () => list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    show();
    // A list that was out of sight, or in a dialog that had yet to open, could not be scrolled.
    const observer = new ResizeObserver(show);
    if (list.current) observer.observe(list.current);
    return () => observer.disconnect();
  }, [current]);
  const [first, end] = [Math.max(0, current - reach), Math.min(length, current + reach)];
  const more = (label: string) => (
    <li>
      <button type="button" onClick={() => setReach(reach * 4)}>
        {label}
      </button>
    </li>
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <ol class="story" ref={list} aria-label={t.story} tabIndex={0}>
      {first > 0 && more(t.earlier)}
      {Array.from({ length: end - first }, (_, n) => first + n).map((index) => {
        const one = entry(index);
        return (
          <li key={index} class={seatClass(one.seat)} aria-current={index === current ? "step" : undefined}>
            {go ? (
              <button type="button" class="passage" tabIndex={-1} onClick={() => go(index)}>
                <span class="number">{one.number}</span>
                <Lines entry={one} />
              </button>
            ) : (
              <Lines entry={one} />
            )}
          </li>
        );
      })}
      {end < length && more(t.later)}
    </ol>
  );
}

/** The last move and its dice. Each new one is read out by a screen reader. */
export function LastMove({ entry, index }: { entry?: Entry; index: number }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section class={`last ${seatClass(entry?.seat)}`} aria-label={t.lastMove} aria-live="polite" tabIndex={0}>
      {entry && (
        <div key={index}>
          <span class="dice">
            {dice(entry.events)
              .slice(0, 6)
              .map(({ sides, value }, n) => (
                <span key={n} class="die" role="img" aria-label={t.die(sides, value)}>
                  {value}
                </span>
              ))}
          </span>
          <Lines entry={entry} />
        </div>
      )}
    </section>
  );
}

export function Ending({ result, seat }: { result: Result; seat?: number }) {
  const { wording } = useScene();
  const { winners, reason, fault } = result;
  const meaning = wording.game.wins.find(({ name }) => name === reason)?.doc ?? "";
  const alone = winners.length === 1 && winners[0] === seat;
  return (
    <p class="turn ending" role="status">
      <strong>{alone ? t.youWin : wording.outcome(result)}</strong>{" "}
      <span>
        {fault
          ? t.fault(fault.file, fault.line, fault.message)
          : t.titled(capitalised(wording.reason(reason)), meaning)}
      </span>
    </p>
  );
}

/** Whose turn it is. */
export function Turn({ seats, mine, children }: { seats: number[]; mine?: boolean; children?: ComponentChildren }) {
  const { wording } = useScene();
  return (
    <p class={`turn ${mine ? "mine" : seatClass(seats[0])}`} role="status">
      <strong>{mine ? t.yourTurn : seats.length > 0 && t.waitingFor(wording.seats(seats))}</strong> {children}
    </p>
  );
}
