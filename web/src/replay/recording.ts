/** The data of a replay page, which referee/replay/page/recording.py makes. */
import type { Card, Description, LegalMove, Result, Told, View, Zone } from "../model/data";
import { Translation } from "../model/translation";

export interface Problem {
  /** The step that it belongs to, which is one past the last if that move could not be replayed. */
  step?: number;
  /** True if it comes after that step's move. */
  after?: boolean;
  message: string;
}

export interface Check {
  title: string;
  status: "passed" | "failed" | "not_made";
  problem?: Problem;
}

export interface Recording {
  game?: Description;
  match: string;
  date: string;
  names: string[];
  result?: Result;
  verdict: { valid: boolean; checks: Check[]; unproven: string[]; key?: string };
  /** For each step, the seat that moved. */
  steps: (number | null)[];
  moves: number;
  viewpoints: { id: string; frames: Frame[] }[];
  parts: unknown[];
  /** The language that the page was made for, if any. */
  language?: string;
  languages: string[];
  /** A context, a source, and its translation into each of `languages`, or else an empty text. */
  messages: string[][];
}

/** One step from one viewpoint. The numbers are indexes into `parts`. */
export interface Frame {
  events?: number[];
  /** Pairs of a place in the view's row of parts, and the part that is there from now on. */
  changes?: number[];
  choices?: [seat: number, legal: number, moves: number[]][];
  refused?: [seat: number, attempt: string, message: string][];
  note?: string;
}

type Stored = Omit<Zone, "cards"> & { cards: number[] };

/** Makes whole views from one viewpoint's changes. */
export class Film {
  readonly #rows: number[][] = [];

  constructor(
    readonly recording: Recording,
    readonly frames: Frame[],
  ) {
    let row: number[] = [];
    for (const { changes = [] } of frames) {
      row = [...row];
      for (let n = 0; n < changes.length; n += 2) row[changes[n] ?? 0] = changes[n + 1] ?? 0;
      this.#rows.push(row);
    }
  }

  events(step: number): Told[] {
    return this.#parts(this.frames[step]?.events);
  }

  choices(step: number): { seat: number; legal: number; moves: LegalMove[] }[] {
    const choices = this.frames[step]?.choices ?? [];
    return choices.map(([seat, legal, moves]) => ({ seat, legal, moves: this.#parts(moves) }));
  }

  /** A row has the view's head, the table's values, each seat's, and then the zones. */
  view(step: number): View | undefined {
    const [head, values, ...rest] = this.#parts(this.#rows[step]);
    if (!head) return undefined;
    const seats = rest.splice(0, this.recording.names.length);
    const zones = (rest as Stored[]).map((zone) => ({ ...zone, cards: this.#parts<Card>(zone.cards) }));
    return { ...head, values, seats, zones } as View;
  }

  #parts<T>(indexes: number[] = []): T[] {
    return indexes.map((index) => this.recording.parts[index] as T);
  }
}

/** A language and its script, so that `zh-Hant` serves `zh-HK`. */
function writing(tag: string): string | undefined {
  try {
    const { language, script } = new Intl.Locale(tag.replaceAll("_", "-")).maximize();
    return `${language} ${script}`;
  } catch {
    return undefined;
  }
}

/** In the first of these languages that the recording has. */
export function translationIn({ languages, messages }: Recording, wanted: string[]): Translation {
  const serving = (tag: string) =>
    languages.includes(tag) ? [tag] : languages.filter((one) => writing(one) === writing(tag));
  const [language = "en"] = wanted.flatMap(serving);
  const column = languages.indexOf(language);
  const own = messages.map(([context = "", source = "", ...all]) => ({
    context,
    source,
    translation: all[column] ?? "",
  }));
  return new Translation(
    language,
    own.filter((one) => one.translation),
    languages,
  );
}

/** Takes the recording out of a page's text. No `<` is in its JSON. */
export function recordingIn(page: string): Recording {
  return JSON.parse(/<script type="application\/json" id="content">([^<]*)</.exec(page)?.[1] ?? "");
}
