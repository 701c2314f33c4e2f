// The grammar, in the engine that VS Code runs it with.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync(new URL("rules.tmLanguage.json", import.meta.url), "utf8")),
}).loadGrammar("source.rules");

/** The parts of a line that have this scope, joined. */
function within(line, scope) {
  const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
  const found = tokens.filter((token) => token.scopes.some((one) => one.startsWith(scope)));
  return found.map((token) => line.slice(token.startIndex, token.endIndex)).join("");
}

for (const [open, close] of ['""', '"”', "＂＂", "“”", "““", "””", "''", "＇＇", "‘’", "「」", "『』"]) {
  test(`a text in ${open}${close} ends there, and has values in it`, () => {
    const text = `${open}你好 # {me.hp}${close}`;
    const line = `    say ${text} to active  # why`;
    assert.equal(within(line, "string"), text);
    assert.equal(within(line, "variable.language"), "meactive");
    assert.equal(within(line, "comment"), "# why");
  });
}

test("a text may hold others", () => {
  for (const text of ["「他說「好」了」", `"{if a then 'x' else 'y'}"`, '"a \\" b"']) {
    assert.equal(within(`    say ${text} to me`, "string"), text);
  }
});
