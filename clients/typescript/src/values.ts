import { create } from "@bufbuild/protobuf";
import canonicalize from "canonicalize";
import { SeatViewSchema, type Value, type View } from "./v1.js";

/** A value of the rule language as ordinary JSON. */
export type Plain =
  | null
  | boolean
  | number
  | string
  | Plain[]
  | { handle: number; name?: string }
  | { name: string }
  | { seat: number }
  | { zone: string; seat?: number; host?: number };

/** Unwraps a value. This is also the form that a receipt's running hash covers. */
export function plain(value: Value | undefined): Plain {
  const kind = value?.kind;
  switch (kind?.case) {
    case "flag":
    case "text":
      return kind.value;
    case "number":
      return Number(kind.value);
    case "list":
      return kind.value.items.map(plain);
    case "card":
      return { handle: kind.value.handle, ...(kind.value.name && { name: kind.value.name }) };
    case "cardName":
      return { name: kind.value };
    case "seat":
      return { seat: kind.value };
    case "zone": {
      const { name, seat, host } = kind.value;
      return { zone: name, ...(seat !== undefined && { seat }), ...(host !== undefined && { host }) };
    }
    default:
      return null;
  }
}

/** Whether two pieces of JSON are equal, in whatever order their keys come. */
export function sameJson(one: unknown, other: unknown): boolean {
  return canonicalize(one) === canonicalize(other);
}

/** Applies a view that may be partial. Both stay as they are, so a bot may keep an earlier turn. */
export function merge(held: View | undefined, told: View | undefined): View | undefined {
  if (!told?.partial || !held) return told ?? held;
  const zones = [...held.zones];
  for (const zone of told.zones) {
    const place = zones.findIndex((other) => other.name === zone.name && other.seat === zone.seat);
    zones[place < 0 ? zones.length : place] = zone;
  }
  const seats = held.seats.map((seat, i) =>
    create(SeatViewSchema, { values: { ...seat.values, ...told.seats[i]?.values } }),
  );
  return { ...told, partial: false, values: { ...held.values, ...told.values }, seats, zones };
}
