/** The protocol's messages as the plain data that the table draws. */
import type { Game } from "referee-client/gen/referee/v1/game_pb";
import type * as wire from "referee-client/gen/referee/v1/table_pb";
import { plain } from "referee-client/values";
import type { Card, Decision, Description, Effect, Result, Told, Value, Values, View, Zone } from "../model/data";

const values = (all: Record<string, wire.Value>): Values =>
  Object.fromEntries(Object.entries(all).map(([name, value]) => [name, plain(value)]));
const ifAny = (all: Record<string, wire.Value>) => (Object.keys(all).length > 0 ? values(all) : undefined);

const card = (one: wire.Card): Card => ({
  handle: one.handle,
  name: one.name || undefined,
  face_down: one.faceDown,
  values: ifAny(one.values),
  hints: ifAny(one.hints),
  zones: one.zones.length > 0 ? one.zones.map(zone) : undefined,
});

const zone = ({ name, seat, count, cards }: wire.Zone): Zone => ({ zone: name, seat, count, cards: cards.map(card) });

const effect = ({ text, until, on, source }: wire.Effect): Effect => ({
  text,
  until,
  on: plain(on),
  source: source && { handle: source.handle, name: source.name },
});

export const view = (one: wire.View): View => ({
  to_act: one.toAct,
  decision: one.decision,
  values: values(one.values),
  seats: one.seats.map((seat) => ({ values: values(seat.values) })),
  zones: one.zones.map(zone),
  effects: one.effects.map(effect),
  pending: one.pending.map(effect),
  out: one.out,
});

export const event = ({ type, text, detail, fields, args }: wire.Event): Told => ({
  ...values(fields),
  ...{ type, text, detail, args: values(args) },
});

export const decision = ({ id, name, prompt, moves }: wire.Decision): Decision => ({
  ...{ id, name, prompt },
  moves: moves.map(({ name, args, choice }) => ({
    name,
    args: values(args),
    choice: choice && { ...choice, candidates: choice.candidates.map(plain) },
  })),
});

export const result = (one: wire.Result): Result => ({ ...one, payoffs: one.payoffs.map(Number) });

export const description = (game: Game): Description => ({
  ...game,
  teams: game.teams.map((team) => team.seats),
  options: game.options.map((one) => ({ ...one, value: plain(one.value), default: plain(one.defaultValue) })),
  cards: game.cards.map((one) => ({ ...one, attributes: values(one.attributes) })),
  zones: game.zones.map((one) => ({ ...one, in_play: one.inPlay })),
});

/** A thing on the table, as a request names it. */
export function thing(value: Value) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return {};
  if ("handle" in value) return { kind: { case: "card" as const, value: { handle: value.handle } } };
  if ("zone" in value) return { kind: { case: "zone" as const, value: { ...value, name: value.zone } } };
  if ("seat" in value) return { kind: { case: "seat" as const, value: value.seat } };
  return { kind: { case: "cardName" as const, value: value.name } };
}
