import { useEffect, useMemo, useState } from "preact/hooks";
import { type Match, Phase } from "referee-client/gen/referee/v1/match_pb";
import type { Decision, Description } from "../model/data";
import type { Translation } from "../model/translation";
import { Wording } from "../model/wording";
import { Notice } from "../Notice";
import { useScene } from "../table/context";
import { Dialog } from "../table/Dialog";
import { Frame } from "../table/Frame";
import { Ending, LastMove, Story, Turn } from "../table/Story";
import { Table } from "../table/Table";
import { t } from "../text";
import { Call, Rematch, Saving } from "./Afterwards";
import { Clock } from "./Clock";
import { Asking, Controls } from "./Controls";
import { useDeciding } from "./deciding";
import { Links } from "./Links";
import { Picker } from "./Picker";
import { NOTHING_SHOWN, Session, type Shown } from "./session";
import { autoPass, noteVisit } from "./storage";

interface MatchProps {
  session: Session;
  shown: Shown;
  match: Match;
}

/** A match as the token's holder plays or watches it. */
export function MatchPage({ token }: { token: string }) {
  const [shown, setShown] = useState(NOTHING_SHOWN);
  const session = useMemo(() => new Session(token, setShown), [token]);
  useEffect(() => () => session.close(), [session]);
  const { game, match, translation, failure, offline } = shown;
  if (!game || !match || !translation)
    return <Notice problem={failure}>{offline ? t.reconnecting : t.connecting}</Notice>;
  return <Live session={session} shown={shown} game={game} match={match} translation={translation} />;
}

/** A pass is the one legal move, with nothing to choose, of a decision that has other moves at other times. */
function onlyPass({ name, moves }: Decision, game: Description): boolean {
  const [only] = moves;
  const others = (game.decisions.find((one) => one.name === name)?.moves.length ?? 0) > 1;
  return others && moves.length === 1 && !only?.choice && Object.keys(only?.args ?? {}).length === 0;
}

function Live({
  session,
  shown,
  game,
  match,
  translation,
}: MatchProps & { game: Description; translation: Translation }) {
  const { view, seat, story, decision, result, offline, failure, distrust } = shown;
  const { token } = session;
  const wording = useMemo(() => new Wording(game, namesIn(match), translation), [game]).look(shown.before, view);
  const deciding = useDeciding(session, wording, view, decision);
  const [menu, setMenu] = useState(false);
  const [passes, setPasses] = useState(autoPass.get() ?? false);
  useEffect(() => {
    if (passes && decision && onlyPass(decision, game)) void session.submit(0);
  }, [passes, decision, game, session]);
  useEffect(() => {
    const title = t.titled(wording.game.title, t.against(wording.names.map((_, n) => wording.seat(n))));
    if (seat !== undefined) noteVisit({ token, title, date: match.createdAt });
  }, [token, seat, wording, match.createdAt]);

  const warning = distrust ? t.distrust(distrust) : (failure ?? (offline && t.reconnecting));
  const dock = (
    <>
      {warning && (
        <p class="warning" role="alert">
          {warning}
        </p>
      )}
      <LastMove entry={story.at(-1)} index={story.length} />
      <div class="answer">
        <div class="status">
          {result ? (
            <Ending result={result} seat={seat} />
          ) : deciding ? (
            <Asking deciding={deciding} />
          ) : (
            <Turn seats={view?.to_act ?? []} />
          )}
          {result && shown.receipt && !distrust && <span class="passed">{t.receiptChecked}</span>}
        </div>
        {deciding ? (
          <Controls deciding={deciding} />
        ) : (
          <div class="actions">
            {result && match.rematches && <Rematch token={token} seated={seat !== undefined} />}
            {result && (
              <>
                <a class="button" href={`#replay=${token}`}>
                  {t.replay}
                </a>
                <button type="button" onClick={() => setMenu(true)}>
                  {t.save}
                </button>
              </>
            )}
          </div>
        )}
      </div>
    </>
  );
  const tools = (
    <button type="button" onClick={() => setMenu(true)}>
      {t.menu}
    </button>
  );
  const told = <Story length={story.length} entry={(n) => story[n] ?? { events: [] }} current={story.length - 1} />;
  const alert = decision && t.yourTurn;
  const panel = deciding?.choice && !deciding.onTable;
  return (
    <Frame
      {...{ wording, view, tools, dock, alert }}
      story={told}
      interaction={panel ? undefined : deciding?.interaction}
    >
      {deciding?.choice && panel && <Picker deciding={deciding} choice={deciding.choice} />}
      {view ? (
        <Table
          view={view}
          events={shown.events}
          seat={seat}
          winners={result?.winners}
          clock={(n) => <Clock clock={shown.clocks[n]} at={shown.clocksAt} stands={offline} />}
        />
      ) : (
        <section class="table notice">{!result && <Waiting session={session} shown={shown} match={match} />}</section>
      )}
      {menu && (
        <Dialog title={t.menu} onClose={() => setMenu(false)}>
          {result && <Saving token={token} match={match} />}
          {result && seat !== undefined && <p class="doc">{t.receiptHelp}</p>}
          {seat !== undefined && !result && (
            <>
              <label class="tick">
                <input
                  type="checkbox"
                  checked={passes}
                  onChange={({ currentTarget: { checked } }) => {
                    autoPass.set(checked);
                    setPasses(checked);
                  }}
                />
                <span>
                  {t.autoPass} <small class="doc">{t.autoPassCost}</small>
                </span>
              </label>
              <Resign resign={() => session.resign().then(() => setMenu(false))} />
            </>
          )}
          <Links match={match} own={token} />
          <a class="button" href="#new">
            {t.newGame}
          </a>
        </Dialog>
      )}
    </Frame>
  );
}

function namesIn({ seats, players, bots }: Match): string[] {
  return Array.from({ length: seats }, (_, seat) => players[seat] || (bots[seat] ? t.botName(bots[seat]) : ""));
}

function Waiting({ session, shown, match }: MatchProps) {
  const { wording } = useScene();
  const seating = shown.phase === Phase.SEATING;
  return (
    <div class="waiting">
      <h2>{t.waiting}</h2>
      <p>{seating ? t.notSeated(wording.seats(shown.emptySeats)) : t.revealing}</p>
      <Links match={match} own={session.token} />
    </div>
  );
}

function Resign({ resign }: { resign(): Promise<void> }) {
  const [asked, setAsked] = useState(false);
  return (
    <div class="actions">
      <button type="button" onClick={() => setAsked(!asked)}>
        {asked ? t.playOn : t.resign}
      </button>
      {asked && (
        <Call class="primary" call={resign}>
          {t.resignSure}
        </Call>
      )}
    </div>
  );
}
