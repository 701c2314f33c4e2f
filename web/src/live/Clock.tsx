import { useEffect, useState } from "preact/hooks";
import type { SeatClock } from "referee-client/gen/referee/v1/match_pb";
import { t } from "../text";

const SHORT_SECONDS = 15;

/** `at` is when the clock was read. It stands while the server cannot be reached, as the server's own does. */
export function Clock({ clock, at, stands }: { clock?: SeatClock; at: number; stands: boolean }) {
  const [now, setNow] = useState(0);
  const running = clock?.running && !stands;
  useEffect(() => {
    const timer = running ? setInterval(() => setNow(performance.now()), 250) : undefined;
    return () => clearInterval(timer);
  }, [running]);
  const left = clock?.running ? (clock.remainingMs ?? 0) - Math.max(0, now - at) : clock?.bankMs;
  if (left === undefined) return null;
  const seconds = Math.max(0, Math.ceil(left / 1000));
  return (
    <span class={`clock ${running && seconds <= SHORT_SECONDS ? "short" : ""}`} role="timer" title={t.timeLeft}>
      {Math.floor(seconds / 60)}:{`${seconds % 60}`.padStart(2, "0")}
    </span>
  );
}
