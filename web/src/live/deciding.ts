import { useMemo, useRef, useState } from "preact/hooks";
import { arrange, tappable } from "../model/arrangement";
import { lit, narrowed, type Option, optionsOf } from "../model/choosing";
import { type Card, type Choice, type Decision, keyOf, type Value, type View } from "../model/data";
import type { Wording } from "../model/wording";
import type { Interaction } from "../table/context";
import { t } from "../text";
import type { Session } from "./session";

/** How far a seat has come with one decision. */
interface Progress {
  decision?: Decision;
  taps: Value[];
  /** The card that was touched last, whose text is on show. */
  card?: Card;
  /** The move whose list is being picked, by its index. */
  picking?: number;
  picks: number[];
  /** Why the last tap or move was not allowed. */
  reason?: string;
  sent?: boolean;
}

export interface Deciding extends Progress {
  decision: Decision;
  interaction: Interaction;
  all: Option[];
  /** The options that have all that was tapped. */
  open: Option[];
  choice?: Choice;
  /** Whether the list is picked from cards on the table. Otherwise it needs a panel. */
  onTable: boolean;
  /** Makes the move, or begins to pick its list. */
  choose(option: Option): void;
  setPicks(picks: number[]): void;
  add(candidate: number): void;
  confirm(): void;
  explain(move: string): void;
  /** Set if there is a step to take back. */
  cancel?(): void;
}

function fresh(decision?: Decision): Progress {
  const only = decision?.moves.length === 1 && decision.moves[0]?.choice;
  return { decision, taps: [], picks: [], picking: only ? 0 : undefined };
}

export function useDeciding(
  session: Session,
  wording: Wording,
  view?: View,
  decision?: Decision,
): Deciding | undefined {
  const [stored, set] = useState(fresh);
  // Counts the steps, so that a reason which comes late is not shown for a later tap.
  const steps = useRef(0);
  const keys = useMemo(() => view && tappable(arrange(view, wording), view.seats.length), [view, wording]);
  const all = useMemo(() => decision && keys && optionsOf(decision, wording, keys), [decision, wording, keys]);
  if (!decision || !all || !keys) return undefined;

  const now = stored.decision === decision ? stored : fresh(decision);
  const { taps, picks, picking } = now;
  const step = (next: Progress) => {
    if (now.sent) return;
    steps.current++;
    set({ ...next, reason: next.reason === now.reason ? undefined : next.reason });
  };
  const refuse = async (next: Progress, why: Promise<string | undefined>) => {
    step(next);
    const count = steps.current;
    const reason = await why;
    if (reason && count === steps.current) set({ ...next, sent: false, reason });
  };
  const send = (index: number) => {
    if (!now.sent) void refuse({ ...now, sent: true }, session.submit(index, picks));
  };
  const choose = ({ index, move }: Option) => (move.choice ? step({ ...now, picking: index, picks: [] }) : send(index));

  const choice = picking === undefined ? undefined : decision.moves[picking]?.choice;
  const candidates = choice?.candidates.map((candidate) => keyOf(candidate) ?? "") ?? [];
  const onTable = choice?.repeats === 1 && candidates.every((key) => keys.has(key) && !key.startsWith("name"));
  const add = (candidate: number, card?: Card) => {
    if (!choice) return;
    const next = { ...now, card };
    if (picks.filter((pick) => pick === candidate).length >= choice.repeats) {
      step({ ...next, picks: picks.filter((pick) => pick !== candidate) });
    } else if (choice.max === 1) step({ ...next, picks: [candidate] });
    else if (picks.length < choice.max) step({ ...next, picks: [...picks, candidate] });
    else void refuse(next, Promise.resolve(t.enough));
  };

  const tapToPick = (things: Value[], card?: Card) => {
    const found = things.map((thing) => candidates.indexOf(keyOf(thing) ?? "")).filter((index) => index >= 0);
    const candidate = found.find((index) => !picks.includes(index)) ?? found[0];
    if (candidate !== undefined) add(candidate, card);
    else void refuse({ ...now, card }, session.explain([...taps, ...things.slice(0, 1)]));
  };

  const tap = (things: Value[], card?: Card, seat?: number) => {
    const isTapped = (thing: Value) => taps.some((one) => keyOf(one) === keyOf(thing));
    const goesOn = things.find((thing) => !isTapped(thing) && narrowed(all, [...taps, thing]).length > 0);
    const undone = things.find(isTapped);
    const starts = lit(all, []);
    const anew = things.find((thing) => starts.has(keyOf(thing) ?? ""));
    if (goesOn) {
      const [only, ...others] = narrowed(all, [...taps, goesOn]);
      // The tap on a target is the move. One tap alone never is, so that any card can be looked at.
      if (only && others.length === 0 && only.keys.length === 0 && taps.length > 0) choose(only);
      else step({ ...now, taps: [...taps, goesOn], card });
    } else if (undone) {
      step({ ...now, taps: taps.filter((one) => keyOf(one) !== keyOf(undone)), card: undefined });
    } else if (anew) {
      step({ ...now, taps: [anew], card });
    } else if (seat !== undefined && starts.has(keyOf({ seat }) ?? "")) {
      step({ ...now, taps: [{ seat }], card });
    } else {
      void refuse({ ...now, card }, session.explain([...taps, ...things.slice(0, 1)]));
    }
  };

  const chosen = new Map(taps.map((one) => [keyOf(one) ?? "", ""]));
  for (const [place, pick] of picks.entries())
    chosen.set(candidates[pick] ?? "", choice?.ordered ? `${place + 1}` : "✓");
  const canCancel = taps.length > 0 || now.card || picking !== fresh(decision).picking;
  return {
    ...{ ...now, decision, all, choice, onTable, choose, add },
    open: narrowed(all, taps),
    interaction: {
      chosen,
      lit: now.sent ? new Set() : choice ? new Set(candidates) : lit(all, taps),
      tap: choice ? tapToPick : tap,
    },
    setPicks: (list) => step({ ...now, picks: list }),
    confirm: () => picking !== undefined && send(picking),
    explain: (move) => void refuse({ ...now, card: undefined }, session.explain([], move)),
    cancel: canCancel ? () => step(fresh(decision)) : undefined,
  };
}
