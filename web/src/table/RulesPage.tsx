import type { Description } from "../model/data";
import { capitalised, type Wording, words } from "../model/wording";
import { t } from "../text";
import { useScene } from "./context";

const isChanged = (option: Description["options"][number]) =>
  JSON.stringify(option.value) !== JSON.stringify(option.default);

/** The house rules and the changed options, in a line. */
export function variant(wording: Wording): string {
  const { files = [], options } = wording.game;
  const changed = options.filter(isChanged).map((one) => t.changed(words(one.name), wording.value(one.value)));
  return [...files.slice(1).map((file) => file.title || words(file.name)), ...changed].join(" · ");
}

type Row = [term: string, meaning?: string, source?: string];

function Part({ title, rows, open }: { title: string; rows: Row[]; open?: boolean }) {
  return rows.length === 0 ? null : (
    <details open={open}>
      <summary>{title}</summary>
      <dl class="glossary">
        {rows.map(([term, meaning, source], n) => (
          <div key={n}>
            <dt>{term}</dt>
            <dd>
              {meaning} {source && <code>{source}</code>}
            </dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

/** The rule's own text, where its description is missing or leaves its numbers out. */
const condition = ({ doc = "", condition = "" }) =>
  !doc || (/\d/.test(condition) && !/\d/.test(doc)) ? condition : "";

export function RulesPage() {
  const { wording } = useScene();
  const { files = [], wins, moves, options, abilities, cards } = wording.game;
  const option = (one: (typeof options)[number]): Row => [
    t.changed(words(one.name), wording.value(one.value)),
    isChanged(one) ? `${one.doc ?? ""} (${t.usually(wording.value(one.default))})` : one.doc,
  ];
  const card = (one: (typeof cards)[number]): Row => {
    const facts = wording.cardFacts({ handle: 0, name: one.name }).map((fact) => `${fact.label} ${fact.text}`.trim());
    return [t.copies(one.title, one.copies), `${[words(one.kind), ...facts].join(", ")}. ${one.text}`];
  };
  return (
    <>
      {files[0]?.doc?.split("\n").map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
      <Part open title={t.houseRules} rows={files.slice(1).map((one) => [one.title || words(one.name), one.doc])} />
      <Part
        open
        title={t.waysToWin}
        rows={wins
          .filter((one) => !one.impossible)
          .map((one) => [capitalised(wording.reason(one.name)), one.doc, condition(one)])}
      />
      <Part title={t.moves} rows={moves.map((one) => [wording.moveTitle(one.name), one.doc])} />
      <Part
        open={options.some(isChanged)}
        title={t.options}
        rows={[...options.filter(isChanged), ...options.filter((one) => !isChanged(one))].map(option)}
      />
      <Part title={t.abilities} rows={abilities.map((one) => [one.title || words(one.name), one.doc])} />
      <Part title={t.allCards} rows={cards.map(card)} />
    </>
  );
}
