/** Narrows a decision's legal moves by what has been tapped. */
import { type Decision, keyOf, type LegalMove, type Value } from "./data";
import type { Wording } from "./wording";

export interface Option {
  index: number;
  move: LegalMove;
  /** The keys of those of its arguments that are on the table, in the order of its parameters. */
  keys: string[];
}

export function optionsOf(decision: Decision, wording: Wording, onTable: Set<string>): Option[] {
  const leaves = (value: Value): Value[] => (Array.isArray(value) ? value.flatMap(leaves) : [value]);
  return decision.moves.map((move, index) => {
    const values = wording.arguments(move.name, move.args).flatMap(({ value }) => leaves(value));
    return { index, move, keys: values.flatMap((value) => keyOf(value) ?? []).filter((key) => onTable.has(key)) };
  });
}

/** The options that have everything tapped, each with the keys that it still lacks. */
export function narrowed(options: Option[], taps: Value[]): Option[] {
  const tapped = taps.map(keyOf);
  return options
    .filter(({ keys }) => tapped.every((key) => keys.includes(key ?? "")))
    .map((option) => ({ ...option, keys: option.keys.filter((key) => !tapped.includes(key)) }));
}

/** What is worth tapping next: at first whatever a move starts with, and then whatever completes one. */
export function lit(options: Option[], taps: Value[]): Set<string> {
  const starts = ({ move, keys }: Option) => (Object.values(move.args).some(Array.isArray) ? keys : keys.slice(0, 1));
  return new Set(narrowed(options, taps).flatMap((option) => (taps.length > 0 ? option.keys : starts(option))));
}
