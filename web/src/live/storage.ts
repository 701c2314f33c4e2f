/** What the browser keeps between visits. Each key ends in the version of its format. */

export interface Stored<T> {
  get(): T | undefined;
  set(value: T): void;
}

// Where a browser refuses storage, or has no room, things last as long as the page.
const unsaved = new Map<string, unknown>();

function stored<T>(key: string, area: "localStorage" | "sessionStorage" = "localStorage"): Stored<T> {
  return {
    get() {
      try {
        return (unsaved.get(key) as T) ?? JSON.parse(window[area].getItem(key) ?? "null") ?? undefined;
      } catch {
        return undefined;
      }
    },
    set(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export interface SeatRecord {
  /** The seat's share of the seed, in hex. */
  entropy: string;
  /** The server's commitment and every seat's hash, as they were before the share was revealed. */
  promise?: string;
  receipt?: string;
}

export interface Visit {
  token: string;
  title: string;
  date: string;
}

export const organiserKey = stored<string>("referee.key.1", "sessionStorage");
export const autoPass = stored<boolean>("referee.auto-pass.1");
export const ownName = stored<string>("referee.name.1");
export const ownLanguage = stored<string>("referee.language.1");
export const visits = stored<Visit[]>("referee.visits.1");
export const seatRecord = (token: string) => stored<SeatRecord>(`referee.seat.${token}.1`);
/** The tokens of a match that was made in this browser. A bot's seat has none. */
export const madeMatch = (id: string) => stored<{ seats: string[]; spectator: string }>(`referee.made.${id}.1`);

const MOST_VISITS = 50;

export function noteVisit(visit: Visit): void {
  visits.set([visit, ...(visits.get() ?? []).filter(({ token }) => token !== visit.token)].slice(0, MOST_VISITS));
}
