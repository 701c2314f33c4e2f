import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { wantedLanguages } from "../Languages";
import type { Description } from "../model/data";
import { Wording } from "../model/wording";
import { Copy } from "../table/Copy";
import { Dialog } from "../table/Dialog";
import { Frame } from "../table/Frame";
import { Ending, type Entry, LastMove, Story, Turn } from "../table/Story";
import { Table } from "../table/Table";
import { speak, t } from "../text";
import { Audit, problemText } from "./Audit";
import { Film, type Recording, translationIn } from "./recording";

const PLAY_INTERVAL_MS = 1200;
const NO_GAME: Description = {
  ...{ title: "", seats: 0, teams: [], options: [], enums: [], kinds: [], cards: [], abilities: [] },
  ...{ zones: [], variables: [], decisions: [], moves: [], wins: [] },
};
const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10 2.5 11.5 4l-4 4 4 4-1.5 1.5L4.5 8z",
  play: "M5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M6 2.5 4.5 4l4 4-4 4L6 13.5 11.5 8z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
};

/** The move and viewpoint in the address. A viewpoint that cannot be read gives away the least. */
function linked({ viewpoints }: Recording): { step: number; id: string } {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const name = wanted.get("view");
  const found = viewpoints.find(({ id }) => id === /^\w*/.exec(name ?? "")?.[0]);
  const id = (found ?? viewpoints.at(name === null ? 0 : -1))?.id ?? "";
  return { step: Number.parseInt(wanted.get("move") ?? "", 10) || 0, id };
}

/** `prefix` is what the address's fragment holds before the move. */
export function Replay({ recording, prefix = "" }: { recording: Recording; prefix?: string }) {
  const translation = useMemo(() => speak(translationIn(recording, wantedLanguages(recording.language))), [recording]);
  const { game, names, steps, moves, viewpoints, verdict, result } = recording;
  const last = Math.max(0, steps.length - 1);
  const within = (step: number) => Math.max(0, Math.min(last, step));
  const [wanted, setWanted] = useState(() => ({ ...linked(recording), stepped: false }));
  const [playing, setPlaying] = useState(false);
  const [dialog, setDialog] = useState<"audit" | "choices">();
  const [step, id] = [within(wanted.step), wanted.id];
  const go = (to: number) => setWanted((was) => ({ ...was, step: within(to), stepped: false }));
  const move = (by: number) =>
    setWanted((was) => ({ ...was, step: within(within(was.step) + by), stepped: by === 1 && was.step < last }));
  const lookFrom = (viewpoint: string) => setWanted({ step, id: viewpoint, stepped: false });
  const toggle = () => {
    if (!playing && step === last) go(0);
    setPlaying(!playing);
  };

  const film = useMemo(
    () => new Film(recording, viewpoints.find((one) => one.id === id)?.frames ?? []),
    [recording, viewpoints, id],
  );
  const view = useMemo(() => film.view(step), [film, step]);
  const events = useMemo(() => (wanted.stepped ? film.events(step) : []), [film, step, wanted.stepped]);
  const wording = useMemo(
    () => new Wording(game ?? { ...NO_GAME, title: t.replay }, names, translation),
    [game, names, translation],
  ).look(film.view(step - 1), view);

  const link = `#${prefix}move=${step}&view=${id}`;
  useLayoutEffect(() => {
    try {
      history.replaceState(null, "", link);
    } catch {
      // Safari limits how often the address may change. The button still copies the right link.
    }
  }, [link]);
  useEffect(() => {
    if (step === last) setPlaying(false);
    const timer = playing ? setTimeout(() => move(1), PLAY_INTERVAL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [playing, step, last]);

  const keys = useRef<Record<string, () => void>>({});
  keys.current = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    PageUp: () => move(-10),
    PageDown: () => move(10),
    Home: () => go(0),
    End: () => go(last),
    " ": toggle,
    v: () => lookFrom(viewpoints[(viewpoints.findIndex((one) => one.id === id) + 1) % viewpoints.length]?.id ?? id),
    a: () => setDialog("audit"),
  };
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = <K extends keyof WindowEventMap>(type: K, listener: (event: WindowEventMap[K]) => void) =>
      addEventListener(type, listener, { signal: listening.signal, capture: true });
    on("hashchange", () => setWanted({ ...linked(recording), stepped: false }));
    // A button that was clicked gives up the focus, or the space bar would press it again.
    on("click", (event) => event.detail > 0 && (event.target as Element).closest("button")?.blur());
    on("keydown", (event) => {
      const target = event.target as Element;
      const taken = document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey;
      const own = event.key === " " ? "button, select" : "select";
      if (taken || !Object.hasOwn(keys.current, event.key) || target.matches(own)) return;
      event.preventDefault();
      keys.current[event.key]?.();
    });
    return () => listening.abort();
  }, [recording]);

  const failed = verdict.checks.filter((check) => check.problem?.step !== undefined);
  const entry = (index: number, withNext = false): Entry => {
    const { refused = [], note } = film.frames[index] ?? {};
    const here = failed.filter(({ problem }) => problem?.step === index || (withNext && problem?.step === index + 1));
    return {
      seat: steps[index] ?? undefined,
      events: film.events(index),
      number: index > 0 && (index <= moves || index > last) ? index : undefined,
      remarks: [
        ...here.map((check) => ({ kind: "problem" as const, text: problemText(check) })),
        ...refused.map(([by, what, why]) => ({
          kind: "refused" as const,
          text: t.refused(wording.seat(by), what, wording.text(why)),
        })),
        ...(note ? [{ kind: "note" as const, text: t.note(note) }] : []),
      ],
    };
  };
  const length = Math.max(steps.length, ...failed.map(({ problem }) => (problem?.step ?? 0) + 1));
  const ended = step === last ? result : undefined;
  const choices = film.choices(step);
  const button = (icon: keyof typeof ICONS, label: string, key: string) => (
    <button type="button" class="icon" aria-label={label} title={label} onClick={() => keys.current[key]?.()}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
  const titleOf = (viewpoint: string) =>
    viewpoint === "all" ? t.allSeeing : viewpoint === "spectator" ? t.spectator : wording.seat(Number(viewpoint));

  const tools = (
    <button type="button" class={`badge ${verdict.valid ? "passed" : "failed"}`} onClick={() => setDialog("audit")}>
      {verdict.valid ? t.valid : t.invalid}
    </button>
  );
  const dock = (
    <>
      <LastMove entry={length > 0 ? entry(step, step === last) : undefined} index={step} />
      <div class="status">
        {ended ? <Ending result={ended} /> : <Turn seats={view?.to_act ?? []} />}
        {choices.length > 0 && (
          <button type="button" class="quiet" onClick={() => setDialog("choices")}>
            {t.legalMoves(choices.reduce((sum, one) => sum + one.legal, 0))}
          </button>
        )}
        <select aria-label={t.viewpoint} value={id} onChange={(event) => lookFrom(event.currentTarget.value)}>
          {viewpoints.map((one) => (
            <option key={one.id} value={one.id}>
              {titleOf(one.id)}
            </option>
          ))}
        </select>
      </div>
      <div class="transport">
        {button("first", t.first, "Home")}
        {button("back", t.back, "ArrowLeft")}
        {button(playing ? "pause" : "play", t.playOrPause, " ")}
        {button("forward", t.forward, "ArrowRight")}
        {button("last", t.last, "End")}
        <input
          type="range"
          aria-label={t.moveNumber}
          max={last}
          value={step}
          onInput={(event) => go(event.currentTarget.valueAsNumber)}
        />
        <Copy class="link" title={t.copyLink} text={location.href.split("#")[0] + link}>
          {step === 0 ? t.theStart : step > moves ? t.theEnd : t.moveOf(step, moves)}
        </Copy>
      </div>
    </>
  );
  const story = <Story length={length} entry={entry} current={step} go={go} />;
  return (
    <Frame wording={wording} view={view} tools={tools} story={story} dock={dock}>
      {view ? (
        <Table view={view} events={events} seat={/^\d/.test(id) ? Number(id) : undefined} winners={ended?.winners} />
      ) : (
        <section class="table notice">{!result && <p>{t.noReplay}</p>}</section>
      )}
      {dialog === "audit" && <Audit recording={recording} go={go} onClose={() => setDialog(undefined)} />}
      {dialog === "choices" && (
        <Dialog title={t.allMoves} onClose={() => setDialog(undefined)}>
          {choices.map(({ seat, legal, moves }) => (
            <section key={seat} class="choices">
              <h3>{wording.seat(seat)}</h3>
              <ul>
                {moves.map(({ name, args, choice }, n) => (
                  <li key={n}>{choice ? t.choose(wording.move(name, args)) : wording.move(name, args)}</li>
                ))}
                {legal > moves.length && <li>{t.andMore(legal - moves.length)}</li>}
              </ul>
            </section>
          ))}
        </Dialog>
      )}
    </Frame>
  );
}
