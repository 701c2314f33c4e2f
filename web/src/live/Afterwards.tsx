/** What there is to do once a match is over. */
import { useEffect, useState } from "preact/hooks";
import type { Match } from "referee-client/gen/referee/v1/match_pb";
import { t } from "../text";
import { complaint, download, joined, referee } from "./server";
import { seatRecord } from "./storage";

const POLL_MS = 3000;

/** A button for a call, which says what went wrong if it does. */
export function Call(props: { call(): Promise<unknown>; class?: string; children: string }) {
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  const press = () => {
    setState({ busy: true });
    props.call().then(
      () => setState({}),
      (error) => setState({ problem: complaint(error) }),
    );
  };
  return (
    <>
      <button type="button" class={props.class} disabled={state.busy} onClick={press}>
        {props.children}
      </button>
      {state.problem && (
        <span role="alert" class="problem">
          {state.problem}
        </span>
      )}
    </>
  );
}

export function Rematch({ token, seated }: { token: string; seated: boolean }) {
  const [made, setMade] = useState(false);
  useEffect(() => {
    const look = () =>
      referee.rematch({ token, onlyIfMade: true }).then(
        (reply) => setMade(reply.token !== ""),
        () => undefined,
      );
    const timer = made ? undefined : setInterval(() => document.hidden || look(), POLL_MS);
    return () => clearInterval(timer);
  }, [token, made]);
  const go = async () => {
    location.hash = `match=${(await referee.rematch({ token })).token}`;
  };
  return seated || made ? (
    <Call class="primary" call={go}>
      {!made ? t.rematch : seated ? t.joinRematch : t.watchRematch}
    </Call>
  ) : null;
}

export function Saving({ token, match }: { token: string; match: Match }) {
  const receipt = seatRecord(token).get()?.receipt;
  const name = `${match.game}-${match.id}`;
  const log = () => joined(referee.getLog({ match: { case: "token", value: token } }));
  return (
    <>
      <Call call={async () => download(`${name}.jsonl`, await log())}>{t.saveLog}</Call>
      <Call call={async () => download(`${name}.html`, await joined(referee.getReplay({ token })))}>
        {t.saveReplay}
      </Call>
      {receipt && <Call call={async () => download(`${name}.receipt.json`, receipt)}>{t.saveReceipt}</Call>}
    </>
  );
}
