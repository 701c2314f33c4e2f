/** Decides how each zone is laid out, from the view and the rule file's hints alone. */
import { type Card, groupBy, keyOf, type Told, type Value, type View, type Zone, zoneKey } from "./data";
import { beforeSweep } from "./story";
import type { Wording } from "./wording";

/** One card on show, which may stand for several. */
export interface Slot {
  card: Card;
  count: number;
  /** What a tap on it may mean. */
  things: Value[];
}

export interface Spread {
  key: string;
  zone: Zone;
  /** A `pile` shows its top card at most, and `backs` is a hand of which nothing is known. */
  form: "row" | "pile" | "backs";
  /** The seat whose area it is drawn in. */
  area?: number;
  /** A seat's zone that is drawn in the middle. */
  middle: boolean;
  slots: Slot[];
}

// Without a hint, a public zone with more different cards than this is a pile.
const MOST_IN_ROW = 4;
export const UNSEEN: Card = { handle: 0 };

export function arrange(view: View, wording: Wording): Spread[] {
  return view.zones.flatMap((zone) => {
    const info = wording.zones.get(zone.zone);
    const layout = info?.look?.layout;
    const middle = layout === "middle" && zone.seat !== undefined;
    const keepsItsPlace = zone.seat === undefined && info?.visibility === "public";
    if (info?.look?.hidden || (zone.count === 0 && !keepsItsPlace)) return [];
    const placed = { key: zoneKey(zone), zone, middle, area: middle ? undefined : zone.seat };
    return [{ ...placed, ...laidOut(zone, wording) }];
  });
}

function laidOut(zone: Zone, wording: Wording): Pick<Spread, "form" | "slots"> {
  const { visibility, in_play, look } = wording.zones.get(zone.zone) ?? {};
  const layout = look?.layout;
  const slot = (cards: Card[], count = cards.length): Slot => {
    const card = cards.at(-1) ?? UNSEEN;
    const name = card.name && zone.seat === undefined ? [{ name: card.name }] : [];
    return { card, count, things: [...cards.filter((one) => one.handle).reverse(), ...name] };
  };
  const pile = (top: Card[]) => ({ form: "pile" as const, slots: zone.count ? [slot(top, zone.count)] : [] });
  if (visibility === "hidden" || visibility === "shuffled") return pile([]);
  if (layout === "pile") return pile(visibility === "public" ? zone.cards.slice(-1) : []);
  if (zone.cards.length === 0) return zone.seat === undefined ? pile([]) : { form: "backs", slots: [] };

  const unseen = zone.count > zone.cards.length ? [slot([], zone.count - zone.cards.length)] : [];
  const row = (groups: Card[][]) => ({ form: "row" as const, slots: [...groups.map((one) => slot(one)), ...unseen] });
  if (layout === "piles") return row(groupBy(zone.cards, (card) => wording.design(card)?.look?.colour ?? ""));
  if (visibility === "private") {
    const order = [...wording.designs.keys()];
    const sorted = zone.cards.toSorted((a, b) => order.indexOf(a.name ?? "") - order.indexOf(b.name ?? ""));
    return row(sorted.map((card) => [card]));
  }
  const isPlain = (card: Card) => !(card.values || card.zones || card.hints || card.face_down) && card.name;
  const groups = groupBy(zone.cards, (card) => isPlain(card) || `#${card.handle}`);
  const fits = layout || in_play || groups.length <= MOST_IN_ROW || !zone.cards.every(isPlain);
  return fits ? row(groups) : pile(zone.cards.slice(-1));
}

/** The keys of all that can be tapped on this table. */
export function tappable(spreads: Spread[], seats: number): Set<string> {
  const under = (card: Card): Card[] => (card.zones ?? []).flatMap((zone) => zone.cards);
  const things = spreads.flatMap(({ slots }) => slots.flatMap((slot) => [...slot.things, ...under(slot.card)]));
  for (let seat = 0; seat < seats; seat++) things.push({ seat });
  return new Set(things.flatMap((thing) => keyOf(thing) ?? []));
}

/**
 * The table in the middle of a move that lays cards out and then sweeps them away, as the last card of a trick does.
 * No view has that moment, so it is made from the view before and the cards that were put.
 */
export function midway(before: View, events: Told[]): View | undefined {
  const puts = beforeSweep(events);
  if (!puts) return undefined;
  const zones = before.zones.map((zone) => ({ ...zone, cards: [...zone.cards] }));
  for (const { card = UNSEEN, from, to } of puts) {
    const [source, goal] = [from, to].map((ref) => zones.find((zone) => zoneKey(zone) === keyOf(ref)));
    if (source) {
      source.count--;
      source.cards = source.cards.filter((one) => one.handle !== card.handle).slice(0, source.count);
    }
    if (goal) {
      goal.count++;
      if (card.handle) goal.cards.push(card);
    }
  }
  return { ...before, zones };
}
