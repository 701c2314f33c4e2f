import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { arrange, midway, type Spread, UNSEEN } from "../model/arrangement";
import { type Effect, keyOf, type Told, type View } from "../model/data";
import { capitalised } from "../model/translation";
import type { Fact } from "../model/wording";
import { t } from "../text";
import { CardSlot, cardLabel, Face, Tap } from "./Card";
import { useScene } from "./context";
import { useFit } from "./fit";
import { isStill, SWEEP_MS, useMotion } from "./motion";

export interface TableProps {
  view: View;
  /** The events that led here from the view that was on show before, if they are to be seen happening. */
  events: Told[];
  /** The viewer's own seat, which is drawn nearest. */
  seat?: number;
  winners?: number[];
  clock?(seat: number): ComponentChildren;
}

const MOST_BACKS = 13;
export const seatClass = (seat?: number) => (seat === undefined ? "" : `seat-${seat % 6}`);

export function Table(props: TableProps) {
  const { wording } = useScene();
  const view = useSweep(props.view, props.events);
  const spreads = useMemo(() => arrange(view, wording), [view, wording]);
  const felt = useRef<HTMLDivElement>(null);
  useFit(felt, view);
  useMotion(felt, view, props.events);

  const [seats, near] = [view.seats.length, props.seat ?? 0];
  const others = Array.from({ length: seats - 1 }, (_, n) => (near + 1 + n) % seats);
  const area = (seat: number) => (
    <Area key={seat} {...props} view={view} of={seat} near={seat === near} spreads={spreads} />
  );
  const shared = spreads.filter((one) => one.zone.seat === undefined);
  const played = [...others, near].flatMap((seat) => spreads.filter((one) => one.middle && one.zone.seat === seat));
  return (
    <section class="table" aria-label={t.table}>
      <div class="felt" ref={felt}>
        <div class="far">{others.map(area)}</div>
        <section class="middle" aria-label={t.middle}>
          <div class="stock">
            <Zones spreads={shared.filter((one) => one.form === "pile")} />
            <Facts facts={wording.facts("table", view.values)} />
          </div>
          <Zones spreads={[...shared.filter((one) => one.form !== "pile"), ...played]} />
          <Effects title={t.lasting} effects={view.effects?.filter((effect) => !effect.on)} />
          <Effects title={t.pending} effects={view.pending} />
        </section>
        {area(near)}
      </div>
    </section>
  );
}

/** Holds the table for a moment before cards that were just laid out are swept away. */
function useSweep(view: View, events: Told[]): View {
  const before = useRef<View>(undefined);
  const [swept, setSwept] = useState<View>();
  const paused = useMemo(() => {
    const found = before.current && !isStill() ? midway(before.current, events) : undefined;
    before.current = view;
    return found;
  }, [view, events]);
  useEffect(() => {
    const timer = paused && setTimeout(() => setSwept(paused), SWEEP_MS);
    return () => clearTimeout(timer);
  }, [paused]);
  return paused && swept !== paused ? paused : view;
}

function Area(props: TableProps & { of: number; near: boolean; spreads: Spread[] }) {
  const { wording, open } = useScene();
  const { view, of: seat } = props;
  const name = wording.seat(seat);
  const acting = !props.winners && view.to_act.includes(seat);
  const partners = wording.game.teams.find((team) => team.includes(seat))?.filter((other) => other !== seat) ?? [];
  const tags = [
    partners.length > 0 && wording.game.teams.length > 1 && t.partner(wording.seats(partners)),
    view.out?.includes(seat) && t.out,
  ].flatMap((tag) => tag || []);
  // What is in play lies towards the middle, and hands and piles at the seat's own edge.
  const own = props.spreads.filter((one) => one.area === seat);
  const isHand = ({ zone }: Spread) => wording.zones.get(zone.zone)?.visibility === "private";
  const [laid, held] = [own.filter((one) => !isHand(one) && one.form === "row"), own.filter(isHand)];
  const piles = own.filter((one) => !isHand(one) && one.form !== "row");
  const backs = held.filter((one) => one.form !== "row");
  return (
    <section
      class={`area ${props.near ? "near" : ""} ${acting ? "acting" : ""} ${seatClass(seat)}`}
      aria-label={name}
      data-seat={seat}
    >
      <div class="edge">
        <div class="plate">
          <Tap
            class="name"
            things={[{ seat }]}
            label={acting ? `${name}, ${t.deciding}` : name}
            read={() => open({ seat })}
            readable
          >
            <bdi aria-hidden="true">{name}</bdi>
          </Tap>
          {props.winners?.includes(seat) && <span class="won">★ {t.winner}</span>}
          {props.clock?.(seat)}
          {tags.length > 0 && <span class="tags">{t.clauses(tags)}</span>}
          <Facts facts={wording.facts("seat", view.seats[seat]?.values ?? {})} />
        </div>
        <Zones class="small" spreads={[...backs, ...piles]} />
      </div>
      <Zones class="held" spreads={held.filter((one) => one.form === "row")} />
      <Zones class="laid" spreads={laid} />
      <Effects title={t.lasting} effects={view.effects?.filter((effect) => keyOf(effect.on) === keyOf({ seat }))} />
    </section>
  );
}

function Zones(props: { spreads: Spread[]; class?: string }) {
  return props.spreads.length === 0 ? null : (
    <div class={`zones ${props.class ?? ""}`}>
      {props.spreads.map((spread) => (
        <ZoneSpread key={spread.key} spread={spread} />
      ))}
    </div>
  );
}

function ZoneSpread({ spread }: { spread: Spread }) {
  const { wording, open } = useScene();
  const { zone, slots, form, middle } = spread;
  const title = middle ? wording.seat(zone.seat ?? 0) : wording.zoneTitle(zone.zone);
  const label = t.pile(capitalised(wording.zone(zone)), zone.count);
  const top = slots[0];
  const fanned = slots.length > 5 && slots.every(({ card }) => !card.zones && wording.design(card)?.look?.corner);
  return (
    <figure class={`zone ${form} ${middle ? seatClass(zone.seat) : ""}`} data-zone={spread.key} aria-label={label}>
      <div
        class={`cards ${fanned ? "fan" : ""}`}
        style={{ "--cards": form === "backs" ? Math.min(zone.count, MOST_BACKS) : slots.length || 1 }}
      >
        {form === "row" ? (
          slots.map((slot) => <CardSlot key={slot.card.handle} slot={slot} seat={zone.seat} />)
        ) : zone.count === 0 ? (
          <span class="slot vacant" />
        ) : (
          <Tap
            class="card slot"
            things={top?.things ?? []}
            card={top?.card}
            label={top?.card.name ? `${label}, ${cardLabel(top.card, wording)}` : label}
            read={() => open({ zone })}
            readable
          >
            {Array.from({ length: form === "pile" ? 1 : Math.min(zone.count, MOST_BACKS) }, (_, n) => (
              <Face key={n} card={top?.card ?? UNSEEN} />
            ))}
            <span class="count" aria-hidden="true">
              {zone.count}
            </span>
          </Tap>
        )}
      </div>
      <figcaption aria-hidden="true">{title}</figcaption>
    </figure>
  );
}

function Facts({ facts }: { facts: Fact[] }) {
  const shown = facts.filter((fact) => !fact.hidden);
  return shown.length === 0 ? null : (
    <ul class="facts">
      {shown.map((fact) => (
        <li key={fact.name}>
          {fact.symbol && <span aria-hidden="true">{fact.symbol} </span>}
          {fact.label} <b key={fact.text}>{fact.text}</b>
        </li>
      ))}
    </ul>
  );
}

export function Effects({ title, effects = [] }: { title: string; effects?: Effect[] }) {
  const { wording } = useScene();
  return effects.length === 0 ? null : (
    <ul class="effects" aria-label={title}>
      {effects.map((effect, n) => (
        <li key={n}>
          <span aria-hidden="true">{title === t.pending ? "…" : "✦"}</span> {wording.effect(effect)}
        </li>
      ))}
    </ul>
  );
}
