import { useEffect, useState } from "preact/hooks";
import type { RulesInfo } from "referee-client/gen/referee/v1/game_pb";
import { type GetServerResponse, Guests } from "referee-client/gen/referee/v1/referee_pb";
import { Languages } from "../Languages";
import { Call } from "../live/Afterwards";
import { complaint, organiser, translation } from "../live/server";
import { madeMatch, organiserKey, ownName, visits } from "../live/storage";
import { useLoaded } from "../loading";
import { paragraphs } from "../model/translated";
import { capitalised, words } from "../model/translation";
import { Notice } from "../Notice";
import { spoken, t } from "../text";
import { Options } from "./Options";
import { OwnFileField, read } from "./OwnFile";
import { NO_FILE, settle, type Wanted } from "./rules";

/** Who has a seat: the person here, another, or a built-in bot by its name. */
interface Player {
  who: string;
  name: string;
}

const [ME, FRIEND] = [":me", ":friend"];
const CLOCKS = [
  [3, 2],
  [10, 5],
  [30, 15],
] as const;
const TYPING_MS = 400;

const titleOf = (file: RulesInfo) =>
  spoken.name("file", file.title, file.title || capitalised(words(file.name.replace(/^.*\//, ""))));
const firstParagraph = (doc: string) => paragraphs(doc, spoken)[0];

export function NewGame() {
  const [key, setKey] = useState(organiserKey.get() ?? "");
  const server = useLoaded(() => organiser.getServer({}), "");
  const allowed = server.value && (key !== "" || server.value.guests !== Guests.NONE);
  const listed = useLoaded(async () => {
    const files = allowed ? (await organiser.listRules({})).files : [];
    if (allowed) await translation(files);
    return files;
  }, `${allowed} ${key}`);
  useEffect(() => {
    document.title = `${t.newGame} · Referee`;
  }, []);
  if (!server.value) return <Notice problem={server.error ? complaint(server.error) : ""}>{t.connecting}</Notice>;
  const mayUpload = key !== "" || server.value.guests === Guests.UPLOADS;
  const earlier = visits.get() ?? [];
  return (
    <main class="page">
      <Languages />
      <h1>{t.newGame}</h1>
      {!allowed && <p>{t.keyNeeded}</p>}
      {listed.error !== undefined && <p class="problem">{complaint(listed.error)}</p>}
      {allowed && !!listed.value?.length && (
        <Form key={key} server={server.value} files={listed.value} mayUpload={mayUpload} />
      )}
      {server.value.needsKey && (
        <form
          class="player"
          onSubmit={(event) => {
            event.preventDefault();
            const typed = `${new FormData(event.currentTarget).get("key")}`.trim();
            organiserKey.set(typed);
            setKey(typed);
          }}
        >
          <input
            name="key"
            type="password"
            autocomplete="off"
            aria-label={t.organiserKey}
            placeholder={t.organiserKey}
            defaultValue={key}
          />
          <button type="submit">{t.useKey}</button>
        </form>
      )}
      {earlier.length > 0 && (
        <section>
          <h2>{t.yourMatches}</h2>
          <ul class="rows">
            {earlier.map(({ token, title, date }) => (
              <li key={token}>
                <a href={`#match=${token}`}>{title}</a> <small class="doc">{t.date(date)}</small>
              </li>
            ))}
          </ul>
        </section>
      )}
    </main>
  );
}

function Form({ server, files, mayUpload }: { server: GetServerResponse; files: RulesInfo[]; mayUpload: boolean }) {
  const games = files.filter((file) => !file.game);
  // The game with the most house rules is the one that this server is likely to be for.
  const variants = (game: string) => files.filter((file) => game && file.game === game);
  const sorted = games.toSorted((one, other) => variants(other.name).length - variants(one.name).length);
  const [wanted, setWanted] = useState<Wanted>({
    game: sorted[0]?.name ?? "",
    houseRules: [],
    options: {},
    file: NO_FILE,
  });
  const [seated, setSeated] = useState<Player[]>([{ who: ME, name: ownName.get() ?? "" }]);
  const [clock, setClock] = useState(-1);
  const [dropProblem, setDropProblem] = useState("");
  const { game, houseRules, options, file } = wanted;
  const inputs = JSON.stringify({ ...wanted, file: [file.name, file.text] });
  const typed = file.text !== "" || Object.keys(options).length > 0;
  const { value, error, current } = useLoaded(() => settle(wanted), inputs, { afterMs: typed ? TYPING_MS : 0 });
  const change = (changes: Partial<Wanted>) => setWanted((was) => ({ ...was, ...changes }));
  // An option that only the last house rule or file had would be refused, and could not be changed back.
  const changeRules = (changes: Partial<Wanted>) => change({ ...changes, options: {} });

  useEffect(() => {
    const listening = new AbortController();
    const onDrop = (event: DragEvent) => {
      const dropped = event.dataTransfer?.files[0];
      if (!dropped) return;
      event.preventDefault();
      setDropProblem(mayUpload ? "" : t.keyForUploads);
      if (!mayUpload) return;
      read(dropped).then(
        (own) => setWanted((was) => ({ ...was, file: own, options: {} })),
        (problem: Error) => setDropProblem(problem.message),
      );
    };
    addEventListener("dragover", (event) => event.preventDefault(), listening);
    addEventListener("drop", onDrop, listening);
    return () => listening.abort();
  }, [mayUpload]);

  const usualBot = server.bots.includes("greedy") ? "greedy" : (server.bots[0] ?? FRIEND);
  const players = Array.from({ length: value?.game?.seats ?? 0 }, (_, n) => seated[n] ?? { who: usualBot, name: "" });
  const seat = (place: number, player: Player) =>
    setSeated(
      players.map((one, n) =>
        n === place ? player : one.who === ME && player.who === ME ? { ...one, who: FRIEND } : one,
      ),
    );
  const isBot = ({ who }: Player) => who !== ME && who !== FRIEND;

  const start = async () => {
    const [minutes, seconds] = CLOCKS[clock] ?? [];
    const made = await organiser.createMatch({
      rules: value?.rules,
      players: players.map((one, n) => (isBot(one) ? t.botName(one.who) : one.name.trim() || t.player(n))),
      bots: players.map((one) => (isBot(one) ? one.who : "")),
      rematches: true,
      timeControl: minutes && seconds ? { bankMs: minutes * 60_000, incrementMs: seconds * 1000 } : undefined,
    });
    const own = players.findIndex(({ who }) => who === ME);
    madeMatch(made.match?.id ?? "").set({ seats: made.seatTokens, spectator: made.spectatorToken });
    ownName.set(players[own]?.name ?? ownName.get() ?? "");
    location.hash = `match=${made.seatTokens[own] ?? made.spectatorToken}`;
  };

  const tile = (name: string, title: string, doc?: string) => (
    <label key={name} class="tick tile">
      <input
        type="radio"
        name="game"
        checked={game === name}
        onChange={() => changeRules({ game: name, houseRules: [] })}
      />
      <span>
        <b>{title}</b> <small class="doc">{doc}</small>
      </span>
    </label>
  );
  const toggled = (name: string) =>
    houseRules.includes(name) ? houseRules.filter((one) => one !== name) : [...houseRules, name];
  return (
    <>
      <fieldset class="tiles">
        <legend>{t.game}</legend>
        {sorted.map((one) => tile(one.name, titleOf(one), firstParagraph(one.doc)))}
        {mayUpload && tile("", t.ownGame, t.ownGameHelp)}
      </fieldset>
      {variants(game).length > 0 && (
        <details>
          <summary>
            {t.houseRules} <small class="doc">{t.chosen(houseRules.length)}</small>
          </summary>
          <div class="choices">
            {variants(game).map((one) => (
              <label key={one.name} class="tick">
                <input
                  type="checkbox"
                  checked={houseRules.includes(one.name)}
                  onChange={() => changeRules({ houseRules: toggled(one.name) })}
                />
                <span>
                  <b>{titleOf(one)}</b> <small class="doc">{firstParagraph(one.doc)}</small>
                </span>
              </label>
            ))}
          </div>
        </details>
      )}
      <details open={game === "" || file.text !== "" || undefined}>
        <summary>{t.ownFile}</summary>
        {mayUpload ? (
          <OwnFileField
            file={file}
            diagnostics={current && !error ? value?.diagnostics : undefined}
            onChange={(own) => changeRules({ file: own })}
          />
        ) : (
          <p>{t.keyForUploads}</p>
        )}
      </details>
      {!!value?.game?.options.length && (
        <details>
          <summary>
            {t.options} <small class="doc">{t.changedCount(Object.keys(options).length)}</small>
          </summary>
          <Options
            options={value.game.options}
            changed={options}
            onChange={(changed) => change({ options: changed })}
          />
        </details>
      )}
      <fieldset>
        <legend>{t.seats}</legend>
        {players.map((player, n) => (
          <div key={n} class="player">
            <select
              aria-label={t.whoPlays(n)}
              value={player.who}
              onChange={(event) => seat(n, { ...player, who: event.currentTarget.value })}
            >
              <option value={ME}>{t.me}</option>
              <option value={FRIEND}>{t.friend}</option>
              {server.bots.map((bot) => (
                <option key={bot} value={bot}>
                  {t.bot(bot)}
                </option>
              ))}
            </select>
            {!isBot(player) && (
              <input
                aria-label={t.nameOf(n)}
                placeholder={t.player(n)}
                maxLength={40}
                value={player.name}
                onInput={(event) => seat(n, { ...player, name: event.currentTarget.value })}
              />
            )}
          </div>
        ))}
        <label class="player">
          {t.clock}
          <select value={clock} onChange={(event) => setClock(Number(event.currentTarget.value))}>
            <option value={-1}>{t.noClock}</option>
            {CLOCKS.map(([minutes, seconds], n) => (
              <option key={minutes} value={n}>
                {t.bank(minutes, seconds)}
              </option>
            ))}
          </select>
        </label>
      </fieldset>
      <div class="start">
        <p role="alert" class="problem">
          {current && error ? complaint(error) : dropProblem}
        </p>
        {current && !error && value?.rules ? (
          <Call class="primary" call={start}>
            {t.start}
          </Call>
        ) : (
          <button type="button" disabled>
            {t.start}
          </button>
        )}
      </div>
    </>
  );
}
