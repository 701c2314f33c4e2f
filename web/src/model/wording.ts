import { t } from "../text";
import {
  type Card,
  type CardRef,
  cardsIn,
  type Description,
  type Design,
  type Effect,
  groupBy,
  type Look,
  type Result,
  type Value,
  type Values,
  type View,
  type ZoneRef,
} from "./data";
import { knowing, translated } from "./translated";
import { capitalised, filled, type Translation, words } from "./translation";

/** A value with its name, as a card or a seat shows it. */
export interface Fact {
  name: string;
  label: string;
  symbol?: string;
  value: Value;
  /** Empty for a flag that is set. */
  text: string;
  hidden: boolean;
  /** What the card has printed, if play has changed it. */
  printed?: Value;
}

const byName = <T extends { name: string }>(rows: T[]) => new Map(rows.map((row) => [row.name, row]));
const isEmpty = (value: Value) => value === null || value === false || value === "" || `${value}` === "";

/** Puts one match's data into words: the game's titles and hints, and the players' names. */
export class Wording {
  /** In the reader's language. */
  readonly game: Description;
  readonly designs: Map<string, Design>;
  readonly zones;
  readonly moves;
  readonly #translation;
  readonly #reader;
  readonly #kinds;
  readonly #variables;
  /** The cards that need their number, because another of that name is in play. */
  #alike = new Set<number>();
  #cards = new Map<number, Card>();

  constructor(
    described: Description,
    readonly names: string[],
    translation: Translation,
  ) {
    const seats = names.map((name, seat) => name && this.seat(seat));
    this.#translation = translation;
    this.#reader = knowing(described, seats, translation);
    const game = translated(described, translation, this.#reader);
    this.game = game;
    this.designs = byName(game.cards);
    this.zones = byName(game.zones);
    this.moves = byName(game.moves);
    this.#kinds = byName(game.kinds);
    this.#variables = new Map(game.variables.map((one) => [`${one.owner} ${one.name}`, one]));
  }

  /** Takes note of the table on show, and of the one before it, whose cards the last move may name. */
  look(...views: (View | undefined)[]): this {
    const tables = views.map((view) => cardsIn(view?.zones ?? []));
    const inPlay = tables.map((cards) => cards.filter((card) => card.name && (card.values || card.zones)));
    const alike = inPlay.flatMap((cards) => groupBy(cards, (card) => card.name ?? "")).filter((one) => one.length > 1);
    this.#alike = new Set(alike.flat().map((card) => card.handle));
    this.#cards = new Map(tables.flat().map((card) => [card.handle, card]));
    return this;
  }

  seat(seat: number): string {
    const name = this.names[seat];
    if (!name) return t.seat(seat);
    return this.names.indexOf(name) === this.names.lastIndexOf(name) ? name : t.namesake(name, seat);
  }

  seats(seats: readonly number[]): string {
    return t.list(seats.map((seat) => this.seat(seat)));
  }

  /** A sentence of the referee's: an event's, a prompt or a refusal. */
  text(text: string): string {
    return this.#reader.text(text);
  }

  kind(name: string): string {
    return this.#kinds.get(name)?.look?.title ?? words(name);
  }

  design(card: { name?: string }): Design | undefined {
    return this.designs.get(card.name ?? "");
  }

  mark(card: CardRef): string {
    return this.#alike.has(card.handle) ? `#${card.handle}` : "";
  }

  card(card: CardRef): string {
    return `${this.design(card)?.title ?? t.unseenCard} ${this.mark(card)}`.trim();
  }

  zoneTitle(name: string): string {
    return this.zones.get(name)?.title ?? words(name);
  }

  zone({ zone, seat, host }: ZoneRef): string {
    const title = this.zoneTitle(zone);
    if (host !== undefined) return t.zoneOf(this.card(this.#cards.get(host) ?? { handle: host }), title);
    return seat === undefined ? t.sharedZone(title) : t.zoneOf(this.seat(seat), title);
  }

  /** With its type, a member of an enum gets the title that the rules give it. */
  value(value: Value, type = ""): string {
    if (Array.isArray(value)) {
      const item = (one: Value) => (Array.isArray(one) ? `[${this.value(one, type)}]` : this.value(one, type));
      return t.listed(value.map(item)) || t.nothing;
    }
    if (value === null) return t.none;
    if (typeof value === "boolean") return value ? t.yes : t.no;
    if (typeof value !== "object") return this.member(value, type)?.title || `${value}`;
    if ("handle" in value) return this.card(value);
    if ("zone" in value) return this.zone(value);
    return "seat" in value ? this.seat(value.seat) : (this.design(value)?.title ?? value.name);
  }

  member(value: Value, type: string): Look | undefined {
    const looks = this.game.enums.find((one) => one.name === type.replace(/[[\]?]/g, ""))?.looks ?? {};
    return Object.hasOwn(looks, `${value}`) ? looks[`${value}`] : undefined;
  }

  moveTitle(name: string): string {
    return capitalised(this.moves.get(name)?.look?.title || words(name));
  }

  /** A move's arguments, in the order of its parameters. */
  arguments(name: string, args: Values): { value: Value; text: string }[] {
    const params = this.moves.get(name)?.params ?? [];
    const place = (param: string) => params.findIndex((one) => one.name === param);
    return Object.entries(args)
      .sort(([one], [other]) => place(one) - place(other))
      .map(([param, value]) => ({ value, text: this.value(value, params[place(param)]?.type) }));
  }

  move(name: string, args: Values): string {
    const texts = this.arguments(name, args).map((one) => one.text);
    return t.move(this.moveTitle(name), texts);
  }

  /** A move that was made, as a sentence. */
  told(seat: number, name: string, args: Values): string {
    const params = this.moves.get(name)?.params ?? [];
    const listed = params.map((one) => `{${one.name}}`).join(", ");
    const sentence = this.#translation.message("told", `{me}: ${name}${listed && `(${listed})`}`);
    const values = params.map((one) => [one.name, this.value(args[one.name] ?? null, one.type)] as const);
    const me = this.seat(seat);
    // A player's name keeps its own case.
    const begun = (text: string) => (this.names[seat] && text.startsWith(me) ? text : capitalised(text));
    if (sentence) return begun(filled(sentence, { ...Object.fromEntries(values), me }));
    const parts = values.map(([param, value]) =>
      values.length === 1 || param === "this" ? value : t.argument(value, this.#translation.name("parameter", param)),
    );
    return begun(t.moved(me, this.moves.get(name)?.look?.title ?? words(name), t.list(parts)));
  }

  /** How a game ended. */
  reason(reason: string): string {
    const win = this.game.wins.find((one) => one.name === reason);
    return win?.look?.title ?? t.endings.get(reason) ?? this.#translation.name("win", reason);
  }

  outcome({ winners, payoffs }: Result): string {
    if (winners.length > 0) return t.wins(this.seats(winners), winners.length);
    const [first] = payoffs;
    return first && payoffs.length > 1 && payoffs.every((one) => one === first) ? t.sharedScore(first) : t.noWinner;
  }

  effect({ text, until, on, source }: Effect): string {
    const what = this.text(text).replace(/[.。]$/, "");
    return t.effect(what, on ? this.value(on) : "", source ? this.card(source) : "", this.text(until ?? ""));
  }

  /** The variables of the table or of a seat, without those that are false or empty. */
  facts(owner: string, values: Values): Fact[] {
    const order = (name: string) => this.game.variables.findIndex((one) => one.owner === owner && one.name === name);
    return Object.entries(values)
      .filter(([, value]) => !isEmpty(value))
      .sort(([one], [other]) => order(one) - order(other))
      .map(([name, value]) => {
        const variable = this.#variables.get(`${owner} ${name}`);
        return this.#fact(name, value, variable?.type, variable?.look);
      });
  }

  /** What is printed on a card, where a value in play takes the place of the one of the same name. */
  cardFacts(card: Card): Fact[] {
    const design = this.design(card);
    const kind = this.#kinds.get(design?.kind ?? "");
    const printed = new Map(Object.entries(design?.attributes ?? {}).sort(([a], [b]) => (a < b ? 1 : -1)));
    const facts = new Map<string, Fact>();
    for (const [name, value] of printed) {
      if (!isEmpty(value)) facts.set(name, this.#fact(name, value, kind?.attributes[name], kind?.looks?.[name]));
    }
    for (const fact of this.facts("card", card.values ?? {})) {
      const before = facts.get(fact.name);
      if (fact.name === "abilities") fact.text = t.listed(this.abilities(card).map((one) => one.title));
      if (before && before.text !== fact.text) fact.printed = before.value;
      facts.set(fact.name, { ...fact, symbol: fact.symbol || before?.symbol });
    }
    return [...facts.values()];
  }

  abilities(card: Card): { title: string; doc: string }[] {
    const held = card.values?.abilities ?? this.design(card)?.attributes.abilities;
    const found = this.game.abilities.filter((one) => Array.isArray(held) && held.includes(one.name));
    return found.map((one) => ({ title: one.title || words(one.name), doc: one.doc ?? "" }));
  }

  /** For each attribute of a card that the viewer was given hints of, the values that are still open. */
  hints(card: Card): (Fact & { look?: Look; open: number })[] {
    return Object.entries(card.hints ?? {})
      .sort()
      .map(([name, value]) => {
        const kind = this.game.kinds.find((one) => name in one.attributes);
        const type = kind?.attributes[name] ?? "";
        const open = [value].flat();
        const look = open.length === 1 ? this.member(open[0] ?? null, type) : undefined;
        return { ...this.#fact(name, value, type, { title: kind?.looks?.[name]?.title }), look, open: open.length };
      });
  }

  #fact(name: string, value: Value, type?: string, look?: Look): Fact {
    const text = value === true ? "" : this.value(value, type);
    return { name, label: look?.title || words(name), symbol: look?.symbol, value, text, hidden: !!look?.hidden };
  }
}
