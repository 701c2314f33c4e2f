import type { Card, Choice, Value } from "../model/data";
import { cardLabel, Face } from "../table/Card";
import { useScene } from "../table/context";
import { t } from "../text";
import type { Deciding } from "./deciding";

function asCard(value: Value): Card | undefined {
  const isObject = typeof value === "object" && value !== null;
  return isObject && ("handle" in value || "name" in value) ? { handle: 0, ...value } : undefined;
}

/** Picks a list from candidates that are not on the table: a deck list, or cards of a pile to put in order. */
export function Picker({ deciding, choice }: { deciding: Deciding; choice: Choice }) {
  const { wording, open } = useScene();
  const { picks, decision, picking = 0 } = deciding;
  const { ordered, repeats, candidates, param } = choice;
  const type = wording.moves.get(decision.moves[picking]?.name ?? "")?.params.find(({ name }) => name === param)?.type;
  return (
    <section class="picker" aria-label={wording.text(decision.prompt)}>
      <p>{[ordered && t.inOrder, repeats > 1 && t.upTo(repeats)].filter(Boolean).join(" ")}</p>
      <div class="cards gallery">
        {candidates.map((candidate, index) => {
          const card = asCard(candidate);
          const title = wording.value(candidate, type);
          const places = picks.flatMap((pick, place) => (pick === index ? [place + 1] : []));
          const mark = ordered ? places.join(" ") : repeats > 1 ? `×${places.length}` : "✓";

          return (
            <div key={index} class="candidate">
              <button
                type="button"
                class={card ? "card" : "word"}
                aria-pressed={places.length > 0}
                onClick={() => deciding.add(index)}
              >
                {card && <span class="spoken">{cardLabel(card, wording)}</span>}
                {card ? <Face card={card} /> : title}
                {places.length > 0 && <span class="mark">{mark}</span>}
              </button>
              <div>
                {card && (
                  <button type="button" aria-label={t.about(title)} onClick={() => open({ card })}>
                    ?
                  </button>
                )}
                {repeats > 1 && (
                  <button
                    type="button"
                    aria-label={t.oneFewer(title)}
                    disabled={places.length === 0}
                    onClick={() => deciding.setPicks(picks.toSpliced(picks.lastIndexOf(index), 1))}
                  >
                    −
                  </button>
                )}
              </div>
            </div>
          );
        })}
      </div>
    </section>
  );
}
