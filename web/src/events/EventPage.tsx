import { useEffect, useState } from "preact/hooks";
import { EventForm, type Pairing, type Standing } from "referee-client/gen/referee/v1/event_pb";
import { Languages } from "../Languages";
import { Call } from "../live/Afterwards";
import * as plain from "../live/plain";
import { download, events, joined, linkComplaint, translation } from "../live/server";
import { useLoaded } from "../loading";
import { Wording } from "../model/wording";
import { Notice } from "../Notice";
import { variant } from "../table/RulesPage";
import { t } from "../text";

const REFRESH = { everyMs: 5000 };
const PAGE_SIZE = 50;

/** An event's standings and matches, or one entrant's. */
export function EventPage({ token, entrant }: { token: string; entrant: string }) {
  const event = { case: "token" as const, value: token };
  const [pageToken, setPageToken] = useState("");
  const described = useLoaded(async () => {
    const { game } = await events.getEvent({ event, withGame: true });
    return game && { game: plain.description(game), translation: await translation(game.files) };
  }, token);
  const { value, error } = useLoaded(
    async () => ({
      info: (await events.getEvent({ event })).event,
      standings: (await events.getStandings({ event })).standings,
      running: (await events.listPairings({ event, name: entrant, running: true })).pairings,
      page: await events.listPairings({ event, name: entrant, pageSize: PAGE_SIZE, pageToken }),
    }),
    pageToken,
    REFRESH,
  );
  const title = value?.info?.terms?.title || t.event;
  useEffect(() => {
    document.title = entrant ? `${entrant} · ${title}` : title;
  }, [title, entrant]);
  const problem = error ?? described.error;
  if (!value?.info || !described.value?.game) {
    return <Notice problem={problem ? linkComplaint(problem) : undefined}>{t.connecting}</Notice>;
  }
  const { info, standings, running, page } = value;
  const { game, translation: words } = described.value;
  const wordingFor = (names: string[]) => new Wording(game, names, words);
  const wording = wordingFor([]);
  const form = info.terms?.form ?? EventForm.UNSPECIFIED;
  const facts = [wording.game.title, variant(wording), t.forms[form], t.entrants(info.entrants)];
  const shown = standings.filter(({ name }) => !entrant || name === entrant);
  return (
    <main class="page">
      <Languages />
      {entrant && <a href={`#event=${token}`}>{title}</a>}
      <h1>{entrant || title}</h1>
      <p class="doc">
        {[...facts, t.phases[info.phase], info.round && t.round(info.round)].filter(Boolean).join(" · ")}
      </p>
      {error !== undefined && <p class="problem">{linkComplaint(error)}</p>}
      <h2>{t.standings}</h2>
      {entrant && shown.length === 0 ? (
        <p>{t.noEntrant(entrant)}</p>
      ) : (
        <Standings token={token} standings={shown} points={form !== EventForm.LADDER} />
      )}
      <h2>{t.liveMatches}</h2>
      <Pairings wordingFor={wordingFor} pairings={running} />
      <h2>{t.finishedMatches}</h2>
      <Pairings wordingFor={wordingFor} pairings={page.pairings.filter(({ match }) => match?.result)} />
      <div class="actions">
        {pageToken && (
          <button type="button" onClick={() => setPageToken("")}>
            {t.newest}
          </button>
        )}
        {page.nextPageToken && (
          <button type="button" onClick={() => setPageToken(page.nextPageToken)}>
            {t.older}
          </button>
        )}
        <Call call={async () => download("ledger.jsonl", await joined(events.getLedger({ event })))}>
          {t.saveLedger}
        </Call>
      </div>
    </main>
  );
}

function Standings({ token, standings, points }: { token: string; standings: Standing[]; points: boolean }) {
  const { rank, name, rating, record } = t.columns;
  return (
    <table>
      <thead>
        <tr>
          {[rank, name, ...(points ? [t.columns.points] : []), rating, record].map((column) => (
            <th key={column} scope="col">
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {standings.map((one) => (
          <tr key={one.name}>
            <td>{one.rank}</td>
            <th scope="row">
              <a href={`#event=${token}&entrant=${encodeURIComponent(one.name)}`}>{one.name}</a>{" "}
              {!one.active && <small class="doc">{t.withdrawn}</small>}
            </th>
            {points && <td>{Math.round(one.points * 100) / 100}</td>}
            <td>
              {one.rating} <small class="doc">±{one.uncertainty}</small>
            </td>
            <td>{[one.wins, one.draws, one.losses].join("–")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Pairings({ wordingFor, pairings }: { wordingFor(names: string[]): Wording; pairings: Pairing[] }) {
  if (pairings.length === 0) return <p class="doc">{t.noMatches}</p>;
  return (
    <ul class="rows">
      {pairings.map(({ match, round, spectatorToken }) => {
        const wording = wordingFor(match?.players ?? []);
        const result = match?.result && plain.result(match.result);
        const outcome = result && t.ended(wording.outcome(result), wording.reason(result.reason));
        return (
          <li key={match?.id}>
            <span>
              <bdi>{t.against(wording.names)}</bdi>
              <small class="doc">{[round && t.round(round), outcome].filter(Boolean).join(" · ")}</small>
            </span>
            {spectatorToken && (
              <a class="button" href={`#${result ? "replay" : "match"}=${spectatorToken}`}>
                {result ? t.replay : t.watch}
              </a>
            )}
          </li>
        );
      })}
    </ul>
  );
}
