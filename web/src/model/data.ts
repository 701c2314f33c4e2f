/** The plain data of Referee's library. A replay page holds it as it is, and a live table makes it from the protocol. */

export type CardRef = { handle: number; name?: string };
export type ZoneRef = { zone: string; seat?: number; host?: number };
export type Value =
  null | boolean | number | string | Value[] | CardRef | ZoneRef | { name: string } | { seat: number };
export type Values = Record<string, Value>;

export interface Card extends CardRef {
  face_down?: boolean;
  values?: Values;
  hints?: Values;
  zones?: Zone[];
}

export interface Zone {
  zone: string;
  seat?: number;
  count: number;
  cards: Card[];
}

export interface Effect {
  text: string;
  until?: string;
  on?: Value;
  source?: CardRef;
}

export interface View {
  to_act: number[];
  decision?: string | null;
  values: Values;
  seats: { values: Values }[];
  zones: Zone[];
  effects?: Effect[];
  pending?: Effect[];
  out?: number[];
}

export interface Result {
  winners: number[];
  reason: string;
  payoffs: number[];
  fault?: { file: string; line: number; message: string };
}

/** An event. docs/protocol.md says which types have which fields. */
export interface Told extends Partial<Result> {
  type: string;
  text: string;
  detail?: boolean;
  seat?: number;
  move?: string;
  args?: Values;
  card?: CardRef;
  from?: ZoneRef;
  to?: ZoneRef;
  sides?: number;
  value?: Value;
}

export interface Choice {
  param: string;
  min: number;
  max: number;
  ordered: boolean;
  repeats: number;
  candidates: Value[];
}

export interface LegalMove {
  name: string;
  args: Values;
  choice?: Choice;
}

export interface Decision {
  id: number;
  name: string;
  prompt: string;
  moves: LegalMove[];
}

/** A rule file's hints for display. An empty text is no hint. */
export interface Look {
  title?: string;
  symbol?: string;
  colour?: string;
  corner?: string;
  layout?: string;
  hidden?: boolean;
}

interface Named {
  name: string;
  title?: string;
  doc?: string;
  look?: Look;
}

export interface Design extends Named {
  title: string;
  kind: string;
  copies: number;
  attributes: Values;
  text: string;
}

export interface Description {
  title: string;
  seats: number;
  teams: readonly (readonly number[])[];
  files?: Named[];
  options: (Named & { type: string; value: Value; default: Value })[];
  enums: { name: string; members: string[]; looks?: Record<string, Look> }[];
  records?: Named[];
  kinds: (Named & { parents: string[]; attributes: Record<string, string>; looks?: Record<string, Look> })[];
  cards: Design[];
  abilities: Named[];
  zones: (Named & { visibility: string; in_play?: boolean })[];
  variables: (Named & { owner: string; type: string })[];
  decisions: { name: string; prompt: string; moves: string[] }[];
  moves: (Named & { params: { name: string; type: string }[] })[];
  wins: (Named & { condition?: string; impossible?: boolean })[];
}

export function isCard(value: Value | undefined): value is CardRef {
  return typeof value === "object" && value !== null && "handle" in value;
}

/** Every card of these zones, with those that lie under them. */
export function cardsIn(zones: Zone[]): Card[] {
  return zones.flatMap((zone) => zone.cards.flatMap((card) => [card, ...cardsIn(card.zones ?? [])]));
}

/** What tells one thing on the table from another: a card, a card's name, a seat or a zone. Other values have none. */
export function keyOf(value: Value | undefined): string | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return undefined;
  if ("handle" in value) return value.handle ? `card ${value.handle}` : undefined;
  if ("zone" in value) return zoneKey(value);
  return "seat" in value ? `seat ${value.seat}` : `name ${value.name}`;
}

export function zoneKey({ zone, seat, host }: ZoneRef): string {
  return `zone ${zone} ${seat ?? ""} ${host ?? ""}`;
}

export function groupBy<T>(items: Iterable<T>, key: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return [...groups.values()];
}
