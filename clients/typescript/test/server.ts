import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import type { Seat, Turn } from "referee-client";

const program = process.env.REFEREE;

/** The options of a test that calls `serve`. */
export const withServer = { skip: !program && "set REFEREE to the referee program, as clients/check.sh does" };

export async function serve(t: TestContext): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "referee-"));
  process.env.XDG_STATE_HOME = folder;
  const files = ["--db", join(folder, "db"), "--key-file", join(folder, "key")];
  const flags = ["serve", "--listen", "127.0.0.1:0", "--stop-with-stdin", "--search", ...files];
  const server = spawn(program ?? "", flags, { stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(server, "close");
  t.after(async () => {
    server.stdin.end();
    await closed;
    await rm(folder, { recursive: true });
  });
  for await (const line of createInterface(server.stdout)) return line.replace("listening on ", "");
  throw new Error("the server did not start");
}

export async function nextTurn(seat: Seat): Promise<Turn> {
  return (await seat.next()) ?? assert.fail("the match is over");
}
