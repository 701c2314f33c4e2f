// The conformance suite covers whole matches and faults. These tests cover what a bot command does not show.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { equals } from "@bufbuild/protobuf";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import {
  ConfigError,
  configFromEnv,
  ProofError,
  play,
  practiceSeat,
  RefusalError,
  Seat,
  signUp,
  type Turn,
} from "referee-client";
import { EventForm, EventService, RefereeService, ViewSchema } from "referee-client/v1";
import { nextTurn, serve, withServer } from "./server.js";

const atRandom = (turn: Turn) => turn.randomMove();

async function listen(t: TestContext, greet: (socket: Socket) => void): Promise<string> {
  const listener = createServer((socket) => greet(socket.on("error", () => {}).unref())).listen(0, "127.0.0.1");
  t.after(() => listener.close());
  await once(listener, "listening");
  return `127.0.0.1:${(listener.address() as AddressInfo).port}`;
}

test("on a real server", withServer, async (t) => {
  const address = await serve(t);
  const server = createClient(RefereeService, createGrpcTransport({ baseUrl: `http://${address}` }));

  /** Makes a match of KN in which seat 1 is played at random, and gives the settings for seat 0. */
  async function match(t: TestContext, opposed = true) {
    const rules = { bundled: ["kn_beta46"], options: { turn_limit: "12", win_sss: "false" } };
    const [token = "", other = ""] = (await server.createMatch({ rules })).seatTokens;
    const stop = new AbortController();
    t.after(() => stop.abort());
    // An opponent that fails must fail the test, or seat 0 would wait for it for ever.
    const unlessStopped = (error: unknown) => stop.signal.aborted || Promise.reject(error);
    if (opposed) play({ addresses: [address], token: other, signal: stop.signal }, atRandom).catch(unlessStopped);
    return { addresses: [address], token };
  }

  async function sit(t: TestContext): Promise<Seat> {
    const seat = await Seat.join(await match(t));
    t.after(() => seat.close());
    return seat;
  }

  await t.test("an entrant signs up, and practises up to the limit", async () => {
    const events = createClient(EventService, createGrpcTransport({ baseUrl: `http://${address}` }));
    const { event } = await events.openEvent({ terms: { rules: { bundled: ["kuhn_poker"] }, form: EventForm.LADDER } });
    const [invitation = ""] = (await events.invite({ eventId: event?.id })).invitations;
    const kept = join(process.env.XDG_STATE_HOME ?? "", "kept");
    const token = await signUp({ addresses: [address], token: invitation, kept }, "node");
    assert.match(await readFile(join(kept, `${event?.id}.jsonl`), "utf8"), /"name":"node"/);
    const config = { addresses: [address], token };
    assert.equal((await play(await practiceSeat(config, "greedy"), atRandom)).result.winners.length, 1);
    await assert.rejects(practiceSeat(config, "nobody"), { code: Code.NotFound });
    await practiceSeat(config);
    await practiceSeat(config);
    await assert.rejects(practiceSeat(config), { code: Code.ResourceExhausted });
  });

  await t.test("the view that differences build is the server's whole view", async (t) => {
    const config = await match(t);
    let turns = 0;
    const outcome = await play(config, async (turn) => {
      turns++;
      const whole = (await server.getUpdate({ token: config.token })).update?.view;
      assert.ok(whole && equals(ViewSchema, whole, turn.view));
      return turn.randomMove();
    });
    assert.ok(turns >= 5 && outcome.sharedSeed);
  });

  await t.test("a view keeps up with the effects", async (t) => {
    const content = await readFile(new URL("../../../../tests/clients/lanterns.rules", import.meta.url));
    const { rulesHash } = await server.uploadRules({ files: [{ name: "lanterns.rules", content }] });
    const [token = "", ...others] = (await server.createMatch({ rules: { hash: rulesHash } })).seatTokens;
    for (const other of others) await server.takeSeat({ token: other });
    const seat = await Seat.join({ addresses: [address], token });
    t.after(() => seat.close());
    await seat.submit(await nextTurn(seat), { index: 0 });
    const { view } = await nextTurn(seat);
    const whole = (await server.getUpdate({ token })).update?.view;
    assert.ok(whole && equals(ViewSchema, whole, view));
    assert.deepEqual([view.effects.length, view.pending.length], [1, 1]);
  });

  await t.test("a refusal is typed and leaves the decision open", async (t) => {
    const seat = await sit(t);
    const turn = await nextTurn(seat);
    await assert.rejects(seat.submit(turn, { name: "end_turn" }), {
      name: "RefusalError",
      code: "not_now",
      tooLate: false,
    });
    assert.equal((await nextTurn(seat)).decision.id, turn.decision.id);
    const { name, args } = turn.decision.moves[1] ?? assert.fail();
    await seat.submit(turn, { name, args });
    await assert.rejects(seat.submit(turn, { index: 0 }), { code: "stale", tooLate: true });
  });

  await t.test("play throws the refusal of an illegal move", async (t) => {
    await assert.rejects(
      play(await match(t), () => ({ index: 999 })),
      RefusalError,
    );
  });

  await t.test("a move that cannot be sent fails at once", async (t) => {
    const seat = await sit(t);
    const turn = await nextTurn(seat);
    await assert.rejects(seat.submit(turn, { index: -1 }), /uint32/);
    await assert.rejects(seat.submit(turn, undefined as never), TypeError);
    await seat.submit(turn, { index: 0 });
  });

  await t.test("a receipt can be had after every move", async (t) => {
    const seat = await sit(t);
    for (let i = 0; i < 8; i++) {
      const turn = await nextTurn(seat);
      await seat.submit(turn, { index: turn.decision.moves.length - 1 });
      assert.equal(JSON.parse(await seat.receipt()).receipt.final, false);
    }
  });

  await t.test("rollouts give one outcome for each move", async (t) => {
    const outcomes = await (await nextTurn(await sit(t))).rollout([{ index: 0 }, { index: 1 }], 3);
    assert.deepEqual(
      outcomes.map(({ games }) => games),
      [3, 3],
    );
  });

  await t.test("a seat that resigns loses", async (t) => {
    const seat = await sit(t);
    const turn = await nextTurn(seat);
    const { won, result } = await seat.resign();
    assert.deepEqual([won, result.reason], [false, "resignation"]);
    await assert.rejects(seat.submit(turn, { index: 0 }), { code: "game_over" });
  });

  await t.test("a new process can finish what another began", async (t) => {
    const config = await match(t);
    const first = await Seat.join(config);
    await first.submit(await nextTurn(first), { index: 0 });
    first.close();
    assert.equal((await play(config, atRandom)).sharedSeed, true);
  });

  await t.test("a server with another key than the expected one is refused", async (t) => {
    await assert.rejects(Seat.join({ ...(await match(t, false)), serverKey: "ab".repeat(32) }), ProofError);
  });

  await t.test("an address that says nothing is passed over", async (t) => {
    const addresses = [await listen(t, () => {}), address];
    const outcome = await play({ ...(await match(t)), addresses, silenceMs: 1000 }, atRandom);
    assert.ok(outcome.sharedSeed);
  });

  await t.test("a stream that says nothing is replaced", async (t) => {
    const seat = await Seat.join({ ...(await match(t, false)), silenceMs: 500, signal: AbortSignal.timeout(60_000) });
    t.after(() => seat.close());
    const first = seat.transport;
    const waiting = seat.next().catch((error) => error);
    while (seat.transport === first) assert.ifError(await Promise.race([waiting, sleep(50)]));
    seat.close();
    assert.match((await waiting).message, /closed/);
  });

  await t.test("waiting ends with its signal", async (t) => {
    const stop = new AbortController();
    const seat = await Seat.join({ ...(await match(t, false)), signal: stop.signal });
    t.after(() => seat.close());
    const waiting = seat.next();
    stop.abort(new Error("enough"));
    await assert.rejects(waiting, /enough/);
  });
});

test("patience runs out with an error that names the address", async (t) => {
  const address = await listen(t, (socket) => socket.destroy());
  await assert.rejects(Seat.join({ addresses: [address], token: "t", patienceMs: 200 }), {
    code: Code.Unavailable,
    message: new RegExp(`gave up on ${address}`),
  });
});

test("wrong settings are named", async () => {
  for (const [wrong, message] of [
    [{ REFEREE_ADDRESS: " , " }, "set REFEREE_ADDRESS"],
    [{ REFEREE_ADDRESS: "http://localhost:1" }, "is not HOST:PORT"],
    [{ REFEREE_ADDRESS: "localhost" }, "is not HOST:PORT"],
    [{ REFEREE_TOKEN: "" }, "set REFEREE_TOKEN"],
    [{ REFEREE_BOT_SEED: "x" }, "whole number"],
    [{ REFEREE_TLS_ROOTS: "package.json" }, "holds no PEM certificate"],
    [{ REFEREE_TLS_ROOTS: "missing.pem" }, "missing.pem"],
  ] as const) {
    await assert.rejects(
      async () => Seat.join(configFromEnv({ REFEREE_ADDRESS: "localhost:1", REFEREE_TOKEN: "t", ...wrong })),
      (error) => error instanceof ConfigError && error.message.includes(message),
    );
  }
});
