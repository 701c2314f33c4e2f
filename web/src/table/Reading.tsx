/** A card, a zone or a seat, opened to be read in full. */
import { type Card, cardsIn, groupBy, keyOf, type Value, type Zone, zoneKey } from "../model/data";
import { capitalised } from "../model/translation";
import type { Fact } from "../model/wording";
import { t } from "../text";
import { cardLabel, Face } from "./Card";
import { type Opened, useScene } from "./context";
import { Dialog } from "./Dialog";
import { Effects } from "./Table";

export function Reading({ opened, onClose }: { opened: Opened; onClose(): void }) {
  const { wording, view } = useScene();
  const zones = view?.zones ?? [];
  if ("card" in opened) {
    const card = cardsIn(zones).find(({ handle }) => handle === opened.card.handle) ?? opened.card;
    return (
      <Dialog title={capitalised(wording.card(card))} onClose={onClose}>
        <CardInFull card={card} />
      </Dialog>
    );
  }
  if ("zone" in opened) {
    const zone = zones.find((one) => zoneKey(one) === zoneKey(opened.zone)) ?? opened.zone;
    return (
      <Dialog title={capitalised(wording.zone(zone))} onClose={onClose}>
        <p class="doc">{wording.zones.get(zone.zone)?.doc}</p>
        <ZoneInFull zone={zone} />
      </Dialog>
    );
  }
  const { seat } = opened;
  const sizes = zones
    .filter((zone) => zone.seat === seat)
    .map((zone) => t.pile(wording.zoneTitle(zone.zone), zone.count));
  return (
    <Dialog title={wording.seat(seat)} onClose={onClose}>
      <FactList facts={wording.facts("seat", view?.seats[seat]?.values ?? {})} />
      <EffectsOn thing={{ seat }} />
      <p class="doc">{sizes.join(" · ")}</p>
    </Dialog>
  );
}

function CardInFull({ card }: { card: Card }) {
  const { wording } = useScene();
  const design = wording.design(card);
  const hints = wording.hints(card).map((hint) => ({ ...hint, label: t.hinted(hint.label) }));
  return (
    <>
      <div class="in-full">
        <div class="slot">
          <Face card={card} />
        </div>
        <div>
          <p class="doc">
            {t.clauses([design && wording.kind(design.kind), card.face_down && t.faceDown].flatMap((one) => one || []))}
          </p>
          <p class="card-text">{design?.text}</p>
          <FactList facts={[...wording.cardFacts(card), ...hints]} />
        </div>
      </div>
      {wording.abilities(card).map(({ title, doc }) => (
        <p key={title}>
          <b>{title}</b> {doc}
        </p>
      ))}
      <EffectsOn thing={card} />
      {card.zones?.map((zone) => (
        <section key={zone.zone}>
          <h3>{capitalised(wording.zoneTitle(zone.zone))}</h3>
          <ZoneInFull zone={zone} />
        </section>
      ))}
    </>
  );
}

function ZoneInFull({ zone }: { zone: Zone }) {
  const { wording, open } = useScene();
  const known = zone.cards.filter((card) => card.name);
  return (
    <>
      <div class="cards gallery">
        {groupBy(known.toReversed(), (card) => cardLabel(card, wording)).map(([card = { handle: 0 }, ...more]) => (
          <button key={card.handle} type="button" class="card slot" onClick={() => open({ card })}>
            <span class="spoken">{t.copies(cardLabel(card, wording), more.length + 1)}</span>
            <Face card={card} />
            {more.length > 0 && (
              <span class="count" aria-hidden="true">
                {more.length + 1}
              </span>
            )}
          </button>
        ))}
      </div>
      {zone.count > known.length && <p>{t.unseen(zone.count - known.length)}</p>}
    </>
  );
}

function EffectsOn({ thing }: { thing: Value }) {
  const effects = useScene().view?.effects?.filter((effect) => effect.on && keyOf(effect.on) === keyOf(thing));
  return <Effects title={t.lasting} effects={effects} />;
}

function FactList({ facts }: { facts: Fact[] }) {
  const { wording } = useScene();
  return (
    <dl class="fact-list">
      {facts.map((fact) => (
        <div key={fact.label}>
          <dt>
            {fact.symbol} {fact.label}
          </dt>
          <dd>
            {fact.text || t.yes}{" "}
            {fact.printed !== undefined && <small>({t.printed(wording.value(fact.printed))})</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}
