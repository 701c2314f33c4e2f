import type { Diagnostic, Game } from "referee-client/gen/referee/v1/game_pb";
import { organiser } from "../live/server";

/** The rules that the form asks for. With no `game`, the person's own file is a whole game. */
export interface Wanted {
  game: string;
  houseRules: string[];
  options: Record<string, string>;
  file: OwnFile;
}

export interface OwnFile {
  name: string;
  text: string;
  /** The file as it was saved, until its text is edited. The server knows more encodings than a browser guesses. */
  bytes?: Uint8Array;
}

export interface Settled {
  diagnostics: Diagnostic[];
  /** Both are missing if the person's file has errors. */
  rules?: { bundled?: string[]; hash?: string; options: Record<string, string> };
  game?: Game;
}

export const NO_FILE: OwnFile = { name: "my.rules", text: "" };

export async function settle({ game, houseRules, options, file }: Wanted): Promise<Settled> {
  const bundled = game ? [game, ...houseRules] : [];
  let rules: Settled["rules"] = { bundled, options };
  let diagnostics: Diagnostic[] = [];
  if (file.text.trim()) {
    const content = file.bytes ?? new TextEncoder().encode(file.text);
    const reply = await organiser.uploadRules({ files: [{ name: file.name, content }], bundled });
    diagnostics = reply.diagnostics;
    if (!reply.rulesHash) return { diagnostics };
    rules = { hash: reply.rulesHash, options };
  } else if (!game) {
    return { diagnostics };
  }
  const described = await organiser.describeGame({ game: { case: "rules", value: rules } });
  return { diagnostics, rules, game: described.game };
}
