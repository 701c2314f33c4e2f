/** The part of the dock in which a seat answers its decision. */
import { useEffect, useState } from "preact/hooks";
import type { Option } from "../model/choosing";
import { type Choice, groupBy, keyOf } from "../model/data";
import type { Wording } from "../model/wording";
import { useScene } from "../table/context";
import { Dialog } from "../table/Dialog";
import { Turn } from "../table/Story";
import { t } from "../text";
import type { Deciding } from "./deciding";

// More moves of one name than this get one control between them, and not a button each.
const MOST_BUTTONS = 6;

/** The question, or else what the touched card does or why the tap was not allowed. */
export function Asking({ deciding }: { deciding: Deciding }) {
  const { wording, view, open } = useScene();
  const { card, reason, decision, choice } = deciding;
  const text = card && wording.design(card)?.text;
  const question = wording.text(decision.prompt);
  const prompt = (view?.to_act.length ?? 0) > 1 ? `${question} ${t.together}` : question;
  return (
    <>
      <Turn seats={[]} mine>
        {reason ? (
          <span class="problem">{wording.text(reason)}</span>
        ) : text ? (
          t.titled(wording.card(card), text)
        ) : (
          prompt
        )}
      </Turn>
      {card ? (
        <button type="button" onClick={() => open({ card })}>
          {t.details}
        </button>
      ) : (
        !choice && <AllMoves key={decision.id} deciding={deciding} />
      )}
    </>
  );
}

/** A move's words, without the things that have been tapped, which are plain to see. */
function labelOf({ move }: Option, { taps }: Deciding, wording: Wording): string {
  const tapped = taps.map(keyOf);
  const rest = wording.arguments(move.name, move.args).filter(({ value }) => !tapped.includes(keyOf(value) ?? ""));
  const label = t.move(
    wording.moveTitle(move.name),
    rest.map((one) => one.text),
  );
  return move.choice ? t.choose(label) : label;
}

export function Controls({ deciding }: { deciding: Deciding }) {
  const { wording } = useScene();
  const { decision, all, open, taps, choice, cancel, sent } = deciding;
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => event.key === "Escape" && !document.querySelector("dialog") && cancel?.();
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [cancel]);

  const ready = groupBy(
    open.filter(({ keys }) => keys.length === 0),
    ({ move }) => move.name,
  );
  const aimed = new Set(open.filter(({ keys }) => keys.length > 0).map(({ move }) => wording.moveTitle(move.name)));
  const offered = wording.game.decisions.find(({ name }) => name === decision.name)?.moves ?? [];
  const barred = offered.filter(
    (name) => wording.moves.get(name)?.params.length === 0 && !all.some(({ move }) => move.name === name),
  );
  return (
    <fieldset class="actions" disabled={sent} aria-label={t.moves}>
      {choice ? (
        <PickControls deciding={deciding} choice={choice} />
      ) : (
        <>
          {aimed.size > 0 && <span class="hint">{taps.length > 0 ? t.tapTarget([...aimed]) : t.tapLit}</span>}
          {ready.map((options) => (
            <MoveControl
              key={`${decision.id} ${options[0]?.index}`}
              options={options}
              deciding={deciding}
              primary={taps.length > 0 || aimed.size === 0}
            />
          ))}
          {taps.length === 0 &&
            barred.map((name) => (
              <button key={name} type="button" class="greyed" onClick={() => deciding.explain(name)}>
                {wording.moveTitle(name)}
              </button>
            ))}
        </>
      )}
      {cancel && (taps.length > 0 || (choice && decision.moves.length > 1)) && (
        <button type="button" class="quiet" onClick={cancel}>
          {t.cancel}
        </button>
      )}
    </fieldset>
  );
}

function MoveControl({ options, deciding, primary }: { options: Option[]; deciding: Deciding; primary: boolean }) {
  const { wording } = useScene();
  const [place, setPlace] = useState(0);
  const button = (option: Option, label = labelOf(option, deciding, wording)) => (
    <button
      key={option.index}
      type="button"
      class={`move ${primary ? "primary" : ""}`}
      onClick={() => deciding.choose(option)}
    >
      {label}
    </button>
  );
  const [first, current] = [options[0], options[place] ?? options[0]];
  if (!first || !current) return null;
  if (options.length === 1) return button(first);

  const title = wording.moveTitle(first.move.name);
  const differs = (param: string) =>
    options.some(({ move }) => JSON.stringify(move.args[param]) !== JSON.stringify(first.move.args[param]));
  const varying = Object.keys(first.move.args).filter(differs);
  const own = ({ move }: Option) =>
    wording.arguments(move.name, Object.fromEntries(varying.map((param) => [param, move.args[param] ?? null])));
  const short = (option: Option) =>
    own(option)
      .map((one) => one.text)
      .join(" → ");
  if (options.length <= MOST_BUTTONS) {
    return (
      <fieldset class="several" aria-label={title}>
        <span>{title}</span>
        {options.map((option) => button(option, short(option)))}
      </fieldset>
    );
  }
  const numeric = varying.length === 1 && options.every((option) => typeof own(option)[0]?.value === "number");
  const stepTo = (to: number, label: string, sign: string) => (
    <button type="button" aria-label={label} onClick={() => setPlace(Math.max(0, Math.min(options.length - 1, to)))}>
      {sign}
    </button>
  );
  return (
    <fieldset class="several wide" aria-label={title}>
      {numeric ? (
        <>
          {stepTo(place - 1, t.less, "−")}
          <input
            type="range"
            aria-label={title}
            aria-valuetext={short(current)}
            max={options.length - 1}
            value={place}
            onInput={(event) => setPlace(event.currentTarget.valueAsNumber)}
          />
          {stepTo(place + 1, t.more, "+")}
        </>
      ) : (
        <select aria-label={title} value={place} onChange={(event) => setPlace(event.currentTarget.selectedIndex)}>
          {options.map((option, n) => (
            <option key={option.index} value={n}>
              {short(option)}
            </option>
          ))}
        </select>
      )}
      {button(current, numeric ? undefined : title)}
    </fieldset>
  );
}

function PickControls({ deciding, choice }: { deciding: Deciding; choice: Choice }) {
  const { wording } = useScene();
  const { picks, picking = 0, decision } = deciding;
  const { min, max, ordered, repeats, candidates } = choice;
  const left = candidates.flatMap((_, index) =>
    Array<number>(Math.min(max, repeats - picks.filter((pick) => pick === index).length)).fill(index),
  );
  const fill = () => {
    const drawn = left.map((index) => ({ index, lot: ordered ? 0 : Math.random() })).sort((a, b) => a.lot - b.lot);
    deciding.setPicks([...picks, ...drawn.slice(0, min - picks.length).map(({ index }) => index)]);
  };
  return (
    <>
      <span class="hint" aria-live="polite">
        {t.picked(picks.length, min, max)}
      </span>
      {picks.length < min && (ordered || !deciding.onTable) && (
        <button type="button" class="fill" onClick={fill}>
          {ordered ? t.fillInOrder : t.fillAtRandom}
        </button>
      )}
      {picks.length > 0 && (
        <button type="button" class="clear" onClick={() => deciding.setPicks([])}>
          {t.clear}
        </button>
      )}
      <button type="button" class="primary confirm" disabled={picks.length < min} onClick={deciding.confirm}>
        {wording.moveTitle(decision.moves[picking]?.name ?? "")}
      </button>
    </>
  );
}

/** Every legal move as a plain list, which is the short way with a keyboard or a screen reader. */
function AllMoves({ deciding }: { deciding: Deciding }) {
  const { wording } = useScene();
  const [isOpen, setOpen] = useState(false);
  const choose = (option: Option) => {
    setOpen(false);
    deciding.choose(option);
  };
  return (
    <>
      <button type="button" class="quiet" onClick={() => setOpen(true)}>
        {t.allMoves}
      </button>
      {isOpen && (
        <Dialog title={t.legalMoves(deciding.all.length)} onClose={() => setOpen(false)}>
          {deciding.all.map((option) => (
            <button key={option.index} type="button" class="listed" onClick={() => choose(option)}>
              {labelOf(option, { ...deciding, taps: [] }, wording)}
            </button>
          ))}
        </Dialog>
      )}
    </>
  );
}
