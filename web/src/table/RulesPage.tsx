import type { Description } from "../model/data";
import { capitalised } from "../model/translation";
import type { Wording } from "../model/wording";
import { t } from "../text";
import { useScene } from "./context";

const isChanged = (option: Description["options"][number]) =>
  JSON.stringify(option.value) !== JSON.stringify(option.default);

const setting = (option: Description["options"][number], wording: Wording) =>
  t.changed(option.look?.title ?? option.name, wording.value(option.value, option.type));

/** The house rules and the changed options, in a line. */
export function variant(wording: Wording): string {
  const { files = [], options } = wording.game;
  const changed = options.filter(isChanged).map((one) => setting(one, wording));
  return [...files.slice(1).map((file) => file.title), ...changed].join(" · ");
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

export function RulesPage() {
  const { wording } = useScene();
  const { files = [], wins, moves, options, abilities, cards } = wording.game;
  const option = (one: (typeof options)[number]): Row => [
    setting(one, wording),
    isChanged(one) ? t.usually(one.doc ?? "", wording.value(one.default, one.type)) : one.doc,
  ];
  const card = (one: (typeof cards)[number]): Row => {
    const facts = wording.cardFacts({ handle: 0, name: one.name }).map((fact) => `${fact.label} ${fact.text}`.trim());
    return [t.copies(one.title, one.copies), t.cardInFull(t.clauses([wording.kind(one.kind), ...facts]), one.text)];
  };
  return (
    <>
      {files[0]?.doc?.split("\n").map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
      <Part open title={t.houseRules} rows={files.slice(1).map((one) => [one.title ?? "", one.doc])} />
      <Part
        open
        title={t.waysToWin}
        rows={wins
          .filter((one) => !one.impossible)
          .map((one) => [capitalised(wording.reason(one.name)), one.doc, one.doc ? "" : one.condition])}
      />
      <Part title={t.moves} rows={moves.map((one) => [wording.moveTitle(one.name), one.doc])} />
      <Part
        open={options.some(isChanged)}
        title={t.options}
        rows={[...options.filter(isChanged), ...options.filter((one) => !isChanged(one))].map(option)}
      />
      <Part title={t.abilities} rows={abilities.map((one) => [one.title ?? "", one.doc])} />
      <Part title={t.allCards} rows={cards.map(card)} />
    </>
  );
}
