import type { ComponentChildren } from "preact";
import type { Slot } from "../model/arrangement";
import { type Card, keyOf, type Value } from "../model/data";
import { capitalised } from "../model/translation";
import type { Fact, Wording } from "../model/wording";
import { t } from "../text";
import { useScene } from "./context";

// Kinds take these in turn where the rules give no colour.
const COLOURS = ["blue", "green", "orange", "purple", "brown", "red", "grey", "yellow"];

export function colourOf(card: Card, wording: Wording): string {
  const design = wording.design(card);
  if (!design) return wording.hints(card).find((hint) => hint.look?.colour)?.look?.colour ?? "";
  const kind = wording.game.kinds.findIndex((one) => one.name === design.kind);
  return design.look?.colour || (COLOURS[Math.max(0, kind) % COLOURS.length] ?? "");
}

const isWordy = ({ value }: Fact) => value === true || Array.isArray(value);

/** A zero says too little for the room that it takes, unless it is a value in play that the rules give a symbol. */
function onFace(card: Card, wording: Wording): Fact[] {
  const says = ({ name, value, symbol, printed }: Fact) =>
    value !== 0 || printed !== undefined || (symbol && card.values?.[name] === 0);
  return wording
    .cardFacts(card)
    .filter((fact) => !fact.hidden && says(fact))
    .sort((one, other) => Number(isWordy(one)) - Number(isWordy(other)));
}

export function cardLabel(card: Card, wording: Wording): string {
  const facts = [...onFace(card, wording), ...wording.hints(card)].map((fact) => `${fact.label} ${fact.text}`.trim());
  return t.clauses([capitalised(wording.card(card)), ...(card.face_down ? [t.faceDown] : []), ...facts]);
}

function Stat({ fact }: { fact: Fact }) {
  const { value, printed } = fact;
  if (typeof value !== "number")
    return <span class="trait">{fact.symbol ? fact.symbol + fact.text : fact.text || fact.label}</span>;
  const change = typeof printed === "number" ? (value > printed ? "raised" : "lowered") : "";
  return (
    <span class={`stat ${change}`}>
      <i>{fact.symbol || fact.label}</i>
      {fact.text}
    </span>
  );
}

/** A card's picture. Whatever holds it gives it a name for screen readers. */
export function Face({ card }: { card: Card }) {
  const { wording, view } = useScene();
  const design = wording.design(card);
  const hints = wording.hints(card);
  const known = hints.length > 0 && (
    <span class="hints">
      {hints.map((hint) => (
        <span key={hint.name} class={hint.open === 1 ? "sure" : "unsure"}>
          {hint.open === 1 ? hint.look?.symbol || hint.text : "?"}
        </span>
      ))}
    </span>
  );
  const classes = `face ${card.face_down ? "down" : ""}`;
  const colour = colourOf(card, wording);
  if (!design) {
    return (
      <span class="face back" data-colour={colour} aria-hidden="true">
        {known}
      </span>
    );
  }
  const { corner, symbol } = design.look ?? {};
  const facts = onFace(card, wording).filter((fact) => !corner || card.values?.[fact.name] !== undefined);
  const affected = view?.effects?.some((effect) => card.handle && keyOf(effect.on) === keyOf(card));
  const stats = (
    <span class="stats">
      {facts.map((fact) => (
        <Stat key={fact.name} fact={fact} />
      ))}
      {affected && <span class="stat">✦</span>}
    </span>
  );
  if (corner) {
    return (
      <span class={`${classes} playing`} data-colour={colour} aria-hidden="true">
        <span class="corner">
          {corner}
          <small>{symbol}</small>
        </span>
        <span class="pip">{symbol || corner}</span>
        {stats}
        {known}
      </span>
    );
  }
  return (
    <span class={classes} data-colour={colour} aria-hidden="true">
      <span
        class="title"
        style={{ "--letters": Math.min(14, Math.max(...design.title.split(" ").map((word) => word.length))) }}
      >
        {design.title} {wording.mark(card)}
      </span>
      <span class="body">
        {symbol ? (
          <span class="emblem">{symbol}</span>
        ) : (
          <span class="kind">{design.kind === "Card" ? "" : wording.kind(design.kind)}</span>
        )}
        {design.text && <span class="text">{design.text}</span>}
      </span>
      {stats}
      {known}
    </span>
  );
}

interface TapProps {
  things: Value[];
  card?: Card;
  seat?: number;
  label: string;
  class: string;
  /** What it opens to when it is read and not played. */
  read(): void;
  /** It is read even while a seat decides, unless it is lit. */
  readable?: boolean;
  children: ComponentChildren;
}

/** Anything on the table that can be tapped. */
export function Tap({ things, card, seat, label, read, readable, children, ...rest }: TapProps) {
  const { interaction, wording } = useScene();
  const keys = things.flatMap((thing) => keyOf(thing) ?? []);
  const marks = keys.flatMap((key) => interaction?.chosen.get(key) ?? []);
  const lit = keys.some((key) => interaction?.lit.has(key));
  const plays = interaction && (!readable || lit || marks.length > 0);
  return (
    <button
      type="button"
      class={`${rest.class} ${lit ? "lit" : ""}`}
      data-handle={card?.handle || undefined}
      title={(card && wording.design(card)?.text) || undefined}
      aria-pressed={lit || marks.length > 0 ? marks.length > 0 : undefined}
      onClick={() => (plays ? interaction.tap(things, card, seat) : read())}
      onContextMenu={(event) => {
        event.preventDefault();
        read();
      }}
    >
      <span class="spoken">{lit ? `${label}, ${t.legal}` : label}</span>
      {children}
      {marks.some(Boolean) && <span class="mark">{marks.join(" ")}</span>}
    </button>
  );
}

export function CardSlot({ slot, seat }: { slot: Slot; seat?: number }) {
  const { wording, open } = useScene();
  const { card, count, things } = slot;
  const label = t.copies(cardLabel(card, wording), count);
  return (
    <div class="slot">
      <Tap class="card" things={things} card={card} seat={seat} label={label} read={() => open({ card })}>
        <Face card={card} />
        {count > 1 && (
          <span class="count" aria-hidden="true">
            {count}
          </span>
        )}
      </Tap>
      {card.zones && (
        <div class="under">
          {card.zones.map((zone) => [
            zone.cards.map((under) => (
              <Tap
                key={under.handle}
                class="tab"
                things={[under]}
                card={under}
                label={`${cardLabel(under, wording)}, ${wording.zone({ zone: zone.zone, host: card.handle })}`}
                read={() => open({ card: under })}
              >
                <span aria-hidden="true" class={under.name ? "" : "back"} data-colour={colourOf(under, wording)}>
                  {under.name ? wording.card(under) : t.faceDown}
                </span>
              </Tap>
            )),
            zone.count > zone.cards.length && (
              <span key={zone.zone} class="tab">
                <span class="back">{t.cards(zone.count - zone.cards.length)}</span>
              </span>
            ),
          ])}
        </div>
      )}
    </div>
  );
}
