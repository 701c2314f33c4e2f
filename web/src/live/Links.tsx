import type { Match } from "referee-client/gen/referee/v1/match_pb";
import { Copy } from "../table/Copy";
import { useScene } from "../table/context";
import { t } from "../text";
import { madeMatch } from "./storage";

/** The links to hand out, which only the browser that made the match has. */
export function Links({ match, own }: { match: Match; own: string }) {
  const { wording } = useScene();
  const made = madeMatch(match.id).get();
  if (!made) return null;
  const seats = made.seats.map((token, seat) => ({ name: wording.seat(seat), token }));
  const others = seats.filter(({ token }) => token && token !== own);
  return (
    <section class="links" aria-label={t.links}>
      {others.length > 0 && <p>{t.linksHelp}</p>}
      {[...others, { name: t.spectators, token: made.spectator }].map(({ name, token }) => {
        const link = `${location.origin}${location.pathname}#match=${token}`;
        return (
          <div key={token}>
            <bdi>{name}</bdi>
            <input
              readOnly
              aria-label={t.linkFor(name)}
              value={link}
              onFocus={(event) => event.currentTarget.select()}
            />
            <Copy text={link} title={t.linkFor(name)}>
              {t.copy}
            </Copy>
          </div>
        );
      })}
    </section>
  );
}
