import { t } from "../text";
import { type CardRef, groupBy, keyOf, type Told, type Value, type ZoneRef, zoneKey } from "./data";
import { capitalised } from "./translation";
import type { Wording } from "./wording";

/** A move, and all that came of it. The deal has no seat. */
export interface Passage {
  seat?: number;
  events: Told[];
}

const [NEW, NOWHERE] = ["(new)", "(nowhere)"];

/** Adds events to a story. A passage that grows is replaced, so that one that is on show never changes. */
export function extended(story: Passage[], events: Told[]): Passage[] {
  const passages = story.slice(0, -1);
  const last = story.at(-1);
  if (last) passages.push({ ...last, events: [...last.events] });
  for (const event of events) {
    const begins = event.type === "move" || event.type === "decided";
    const current = passages.at(-1);
    if (begins || !current) passages.push({ seat: begins ? event.seat : undefined, events: [event] });
    else current.events.push(event);
  }
  return passages;
}

export function sentences(events: Told[], wording: Wording): string[] {
  const told: string[] = [];
  let run: Told[] = [];
  const reached = new Set<string | undefined>();
  const endRun = () => {
    told.push(
      ...groupBy(run, ({ from, to }) => `${from?.zone} ${from?.host} ${keyOf(to)}`).map((puts) =>
        journey(puts, wording),
      ),
    );
    run = [];
    reached.clear();
  };
  for (const event of events) {
    if (event.detail) continue;
    // Cards that go the same way share a sentence, even if they are dealt in turn. One that goes on is told later.
    if (event.type !== "put" || reached.has(keyOf(event.from))) endRun();
    if (event.type === "put") {
      run.push(event);
      reached.add(keyOf(event.to));
    } else {
      told.push(sentence(event, wording));
    }
  }
  endRun();
  return told;
}

function sentence(event: Told, wording: Wording): string {
  const { type, seat = 0, move, args = {}, winners = [], reason = "", payoffs = [] } = event;
  if (type === "move" && move) return wording.told(seat, move, args);
  if (type === "end") return t.ended(wording.outcome({ winners, reason, payoffs }), wording.reason(reason));
  if (type === "game_over") return t.gameEnded(wording.outcome({ winners, reason, payoffs }), wording.reason(reason));
  return named(event, wording);
}

/** The referee's own sentence, with a name for each seat that the event is about. */
function named(event: Told, wording: Wording): string {
  const translated = wording.text(event.text);
  if (translated !== event.text) return translated;
  const about = new Set<unknown>();
  JSON.stringify(event, (key, value: Value) => {
    if (key === "seat" || key === "seats") for (const seat of [value].flat()) about.add(seat);
    return value;
  });
  const namesAll = ["show", "hint", "drop_out"].includes(event.type);
  return event.text.replace(/\b[Ss]eat (\d+)\b/g, (whole, digits) => {
    const seat = Number(digits);
    return wording.names[seat] && (namesAll || about.has(seat)) ? wording.seat(seat) : whole;
  });
}

function journey(puts: Told[], wording: Wording): string {
  const [first] = puts as [Told & { from: ZoneRef; to: ZoneRef }];
  // Only the referee's sentence says where in a pile a card goes.
  const intoPile = ["hidden", "shuffled"].includes(wording.zones.get(first.to.zone)?.visibility ?? "");
  if (puts.length === 1 && (intoPile || "host" in first.to || "host" in first.from)) return named(first, wording);
  const title = (card: CardRef) => {
    const { corner, symbol } = wording.design(card)?.look ?? {};
    return puts.length > 2 && corner && symbol ? corner + symbol : wording.card(card);
  };
  const titles = puts.flatMap(({ card }) => (card?.name ? [title(card)] : []));
  const parts = groupBy(titles, String).map(([title = "", ...more]) => t.copies(title, more.length + 1));
  if (puts.length > titles.length) parts.push(t.cards(puts.length - titles.length));
  const oneSource = puts.every((put) => put.from?.seat === first.from.seat);
  const from = wording.zone(oneSource ? first.from : { zone: first.from.zone });
  const [cards, to] = [t.list(parts), wording.zone(first.to)];
  if (first.to.zone === NOWHERE) return capitalised(t.destroyed(cards, puts.length, from));
  return capitalised(first.from.zone === NEW ? t.created(cards, puts.length, to) : t.go(cards, puts.length, from, to));
}

export function dice(events: Told[]): { sides: number; value: number }[] {
  return events.filter((one) => one.type === "roll").map(({ sides = 0, value }) => ({ sides, value: Number(value) }));
}

/** The cards that were put somewhere, up to the first that leaves a zone which another has just entered. */
export function beforeSweep(events: Told[]): Told[] | undefined {
  const puts: Told[] = [];
  const reached = new Set<string>();
  for (const event of events) {
    if (event.type === "new_game") return undefined;
    if (event.type !== "put" || !event.from || !event.to) continue;
    if (reached.has(zoneKey(event.from))) return puts;
    puts.push(event);
    if (event.card?.name) reached.add(zoneKey(event.to));
  }
  return undefined;
}
