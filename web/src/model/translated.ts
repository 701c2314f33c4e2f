/** A game as a player reads it. */
import type { Description, Look } from "./data";
import { escaped, type Message, sourceOf, Translation } from "./translation";

/** The description, with a title for all that has a name, and its comments fit for players. `reader` is `knowing`'s. */
export function translated(game: Description, tr: Translation, reader: Translation): Description {
  const look = (context: string, name: string, was?: Look) => ({ ...was, title: tr.name(context, name, was?.title) });
  const looks = (context: string, names: string[], all: Record<string, Look> = {}) =>
    Object.fromEntries(names.map((name) => [name, look(context, name, Object.hasOwn(all, name) ? all[name] : {})]));
  const named = <T extends { name: string; doc?: string; look?: Look }>(context: string, rows: T[]) =>
    rows.map((one) => ({ ...one, look: look(context, one.name, one.look), doc: tr.doc(one.doc) }));
  const titled = <T extends { name: string; title?: string; doc?: string }>(context: string, one: T) => ({
    ...one,
    title: tr.name(context, one.title || one.name, one.title),
    doc: paragraphs(one.doc, tr).join("\n"),
  });
  return {
    ...game,
    title: tr.name("file", game.title, game.title),
    files: game.files?.map((one) => titled("file", one)),
    options: named("option", game.options),
    enums: game.enums.map((one) => ({ ...one, looks: looks("member", one.members, one.looks) })),
    kinds: named("kind", game.kinds).map((one) => ({
      ...one,
      looks: looks("attribute", Object.keys(one.attributes), one.looks),
    })),
    cards: game.cards.map((one) => ({ ...titled("card", one), text: reader.text(one.text) })),
    abilities: game.abilities.map((one) => titled("ability", one)),
    zones: game.zones.map((one) => ({
      ...one,
      title: tr.name("zone", one.title || one.name, one.look?.title || one.title),
      doc: tr.doc(one.doc),
    })),
    variables: named("variable", game.variables),
    moves: named("move", game.moves),
    wins: named("win", game.wins),
  };
}

export function paragraphs(doc: string | undefined, tr: Translation): string[] {
  return (doc ?? "").split("\n").flatMap((paragraph) => tr.doc(paragraph) || []);
}

/** For the referee's sentences: a name with no translation stands for itself, and a seat goes by its player's name. */
export function knowing(game: Description, seats: string[], tr: Translation): Translation {
  const own = (context: string, names: string[]) =>
    names.map((name): Message => ({ context, source: sourceOf(name), translation: escaped(name) }));
  const names = (rows: { name: string; title?: string }[]) => rows.map((one) => one.title || one.name);
  return new Translation(tr.language, [
    ...own("card", names(game.cards)),
    ...own("zone", names(game.zones)),
    ...game.enums.flatMap((one) => own("member", one.members)),
    ...game.kinds.flatMap((one) => own("attribute", Object.keys(one.attributes))),
    ...game.moves.flatMap((one) => own("parameter", names(one.params))),
    ...own("move", names(game.moves)),
    ...own("record", names(game.records ?? [])),
    ...tr.messages,
    ...seats.flatMap((name, seat) => (name ? { context: "", source: `seat ${seat}`, translation: escaped(name) } : [])),
  ]);
}
