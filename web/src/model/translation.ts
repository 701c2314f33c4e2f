/** Looks up names and sentences in one language, as referee/translation/messages.py does. */

export interface Message {
  context: string;
  source: string;
  translation: string;
}

const NAMES = "card member zone kind attribute variable move parameter decision ability win option record rule file";
const WORDLESS = /^([+-]?\d+|\?|)$/;
const REFERENCE = / ?\[\d[\d.]*(?:(?:, | to )\d[\d.]*)*\]/g;
// The limits on reading one sentence. Past them it stays as it is.
const [MOST_TRIES, DEEPEST, MOST_PLACEHOLDERS] = [20_000, 12, 30];

export const words = (name: string) => name.replaceAll("_", " ").replace(/(?<=[a-z])(?=[A-Z])/g, " ");
export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const lowered = (text: string) => text.charAt(0).toLowerCase() + text.slice(1);
/** The message that says just this. */
export const escaped = (text: string) => text.replace(/[{}]/g, "$&$&");
/** What a name is listed under. */
export const sourceOf = (name: string) => escaped(name.replaceAll("_", " "));

/** Plain text and the names of placeholders in turn, with plain text first and last. */
function parts(message: string): string[] {
  const found = [""];
  for (const [, brace, name, plain] of message.matchAll(/(\{\{|\}\})|\{([^{}]*)\}|([^{}]+|.)/g)) {
    if (name === undefined) found[found.length - 1] += brace?.[0] ?? plain ?? "";
    else found.push(name, "");
  }
  return found;
}

export function filled(message: string, values: Record<string, string | number> = {}): string {
  return parts(message)
    .map((part, at) => (at % 2 === 0 ? part : Object.hasOwn(values, part) ? values[part] : "?"))
    .join("");
}

/** The messages of one language. What it does not have stays as it is. */
export class Translation {
  /** The sentences that have placeholders, in `parts`, each with its translation. The wordiest come first. */
  readonly templates: [string[], string][];
  readonly #found: Map<string, string>;
  readonly #texts = new Map<string, string>();

  /** Of two messages that are alike, the later counts. `offered` has every language that could be had. */
  constructor(
    readonly language: string,
    readonly messages: Message[],
    readonly offered: string[] = [],
  ) {
    this.#found = new Map(messages.map((one) => [`${one.context}\n${one.source}`, one.translation]));
    const wordiness = ([pieces]: [string[], string]) => pieces.filter((_, at) => at % 2 === 0).join("").length;
    this.templates = [...this.#found]
      .flatMap(([key, translated]): [string[], string][] =>
        key[0] === "\n" ? [[parts(key.slice(1)), translated]] : [],
      )
      .filter(([pieces]) => pieces.length > 1 && pieces.length < 2 * MOST_PLACEHOLDERS + 2)
      .sort((one, other) => wordiness(other) - wordiness(one));
  }

  message(context: string, source: string): string | undefined {
    return this.#found.get(`${context}\n${source}`);
  }

  /** `otherwise` is what to call it if there is no translation, where that is not its name in words. */
  name(context: string, name: string, otherwise?: string): string {
    const found = this.message(context, sourceOf(name));
    return found ? filled(found) : otherwise || words(name);
  }

  listed(items: string[]): string {
    return items.join(this.name("list", ", "));
  }

  /** A sentence of the referee's. It is translated only if all of it reads as messages, numbers and names. */
  text(text: string): string {
    const read = this.#texts.get(text) ?? (new Reading(this).phrase(text) || text);
    this.#texts.set(text, read);
    return read;
  }

  /** A comment in the rules, without what is meant for authors: references, and sentences that name code. */
  doc(doc = ""): string {
    const sentences = doc
      .replace(/\s+/g, " ")
      .replace(REFERENCE, "")
      .split(/(?<=\. |。)/);
    const kept = sentences.filter((sentence) => !sentence.includes("`"));
    return this.text(kept.join("").trim());
  }
}

/** The search for the messages that one sentence was made of. */
class Reading {
  readonly #read = new Map<string, string | undefined>();
  #tries = 0;
  #depth = 0;

  constructor(readonly translation: Translation) {}

  phrase(text: string): string | undefined {
    if (!this.#read.has(text) && this.#depth < DEEPEST) {
      // While a text is being read, it is no part of itself.
      this.#read.set(text, undefined);
      this.#depth += 1;
      const either = (read: (form: string) => string | undefined) => {
        const lower = lowered(text);
        const found = read(text);
        if (found !== undefined || lower === text) return found;
        const small = read(lower);
        return small && capitalised(small);
      };
      const found = either((form) => this.#exactly(form)) ?? either((form) => this.#byTemplate(form));
      this.#read.set(text, found);
      this.#depth -= 1;
    }
    return this.#read.get(text);
  }

  #exactly(text: string): string | undefined {
    const found = this.translation.message("", escaped(text));
    return found ? filled(found) : undefined;
  }

  #byTemplate(text: string): string | undefined {
    for (const [pieces, translated] of this.translation.templates) {
      const start = pieces[0] ?? "";
      const fits = text.startsWith(start) && text.endsWith(pieces.at(-1) ?? "");
      const values = fits && this.#values(text.slice(start.length), pieces.slice(1));
      if (values) return filled(translated, values);
    }
    return undefined;
  }

  /** What fills each placeholder, translated. The pieces begin with one, and the text begins with its value. */
  #values(text: string, [name = "", after = "", ...rest]: string[]): Record<string, string> | undefined {
    const last = rest.length === 0;
    let end = !last ? text.indexOf(after) : text.endsWith(after) ? text.length - after.length : -1;
    while (end >= 0 && this.#tries++ < MOST_TRIES) {
      const value = this.#value(text.slice(0, end), name);
      const values = value !== undefined && (last ? {} : this.#values(text.slice(end + after.length), rest));
      if (values) return { ...values, [name]: value ?? "" };
      end = last || end >= text.length ? -1 : text.indexOf(after, end + 1);
    }
    return undefined;
  }

  /** `{number}` holds only that, or `seat {number}` would take in all of `seat 0's hand`. */
  #value(text: string, placeholder: string): string | undefined {
    if (placeholder === "number") return WORDLESS.test(text) ? text : undefined;
    const whole = this.#single(text, placeholder);
    if (whole !== undefined || !text.includes(", ")) return whole;
    const items: string[] = [];
    let item = "";
    for (const piece of text.split(", ")) {
      // A title may have a comma in it.
      item += piece;
      const found = item ? this.#single(item, placeholder) : undefined;
      if (found !== undefined) items.push(found);
      item = found === undefined ? `${item}, ` : "";
    }
    return item ? undefined : this.translation.listed(items);
  }

  /** A placeholder such as `{zone}` or `{moves}` says what kind of name it holds, and `{code}` holds anything. */
  #single(text: string, placeholder: string): string | undefined {
    if (placeholder === "code" || WORDLESS.test(text)) return text;
    const kind = placeholder.replace(/s$/, "");
    for (const context of [...NAMES.split(" ").filter((one) => one === kind), "card", "member"]) {
      const found = [text, lowered(text)]
        .map((name) => this.translation.message(context, sourceOf(name)))
        .find(Boolean);
      if (found) return filled(found);
    }
    return this.phrase(text);
  }
}
