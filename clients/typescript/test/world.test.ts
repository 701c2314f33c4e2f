import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { type TestContext, test } from "node:test";
import { Code, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { DONE, RefusalError, Seat } from "referee-client";
import { RefereeService } from "referee-client/v1";
import { Instance, moduleOf } from "../src/module.js";
import { nextTurn, serve, withServer } from "./server.js";

test("local worlds", withServer, async (t) => {
  const address = await serve(t);
  const server = createClient(RefereeService, createGrpcTransport({ baseUrl: `http://${address}` }));
  const content = await readFile(new URL("../../../../tests/clients/locks.rules", import.meta.url));
  const { rulesHash: hash } = await server.uploadRules({ files: [{ name: "locks.rules", content }] });

  /** Takes seat 1 of a game with each kind of decision. The other seat never moves. */
  async function locks(t: TestContext): Promise<Seat> {
    const [other = "", token = ""] = (await server.createMatch({ rules: { hash } })).seatTokens;
    await server.takeSeat({ token: other });
    const seat = await Seat.join({ addresses: [address], token });
    t.after(() => seat.close());
    return seat;
  }

  async function sampled(seat: Seat) {
    return (await (await nextTurn(seat)).sample(1))[0] ?? assert.fail("no world");
  }

  await t.test("a world is stepped for every seat, and its copies go their own ways", async (t) => {
    const world = await sampled(await locks(t));
    const other = world.copy();
    assert.deepEqual([world.seat, world.active, world.moves(), world.answer], [1, 0, [0, 1, 2, 3, 4], undefined]);
    assert.notEqual(world.key(0), world.key(1));
    world.apply(3);
    other.apply(4);
    assert.deepEqual([world.estimate(1), other.estimate(1), world.payoff(1)], [0, -1e10, undefined]);
    // The searching seat bids first, and then the other.
    const movers = [2, 0, 4, 1, 1, 3].map((move) => {
      const { seat } = world;
      world.apply(move);
      return seat;
    });
    assert.deepEqual([movers, world.moves(), world.key(4)], [[1, 0, 1, 1, 1, 1], [0, 1, 3, 4, DONE], 4]);
    assert.deepEqual([world.answer, other.answer?.index], [{ index: 3, picks: [] }, 4]);
    world.rollout(1);
    assert.deepEqual([world.decisions, world.over], [5, false]);
    world.rollout();
    assert.deepEqual([world.over, world.seat, Number(world.payoff(0)) + Number(world.payoff(1))], [true, undefined, 0]);
  });

  await t.test("a wrong move changes nothing, and an aborted or freed world gives no score", async (t) => {
    const world = await sampled(await locks(t));
    for (const move of [5, DONE, 2 ** 32, 1.5, Number.NaN]) assert.throws(() => world.apply(move), RefusalError);
    for (const [move, reason] of [/locks\.rules:\d+/, /module's limits/].entries()) {
      const broken = world.copy();
      for (const call of [() => broken.apply(move), () => broken.payoff(1), () => broken.rollout()]) {
        assert.throws(call, { name: "AbortedError", reason });
      }
      broken.free();
    }
    const freed = world.copy();
    freed.free();
    const kept = world.copy();
    freed.free();
    assert.throws(() => freed.moves(), /freed/);
    assert.equal(kept.decisions, 0);
  });

  await t.test("a rollout gives no answer, and a decision that is over no worlds", async (t) => {
    const seat = await locks(t);
    const door = await nextTurn(seat);
    await seat.submit(door, { index: 3 });
    const world = await sampled(seat);
    world.rollout(1);
    world.apply(0);
    assert.equal(world.answer, undefined);
    await assert.rejects(door.sample(1), { code: Code.FailedPrecondition });
  });
});

test("a module of another version or with another hash is refused", async () => {
  // (module (func (export "version") (result i32) i32.const 2))
  const code = Buffer.from("0061736d010000000105016000017f03020100070b010776657273696f6e00000a0601040041020b", "hex");
  const module = await moduleOf(createHash("sha256").update(code).digest("hex"), async () => code);
  assert.throws(() => new Instance(module), /has version 2, and this client knows only version 1/);
  await assert.rejects(
    moduleOf("00", async () => code),
    /not the one that its worlds are for/,
  );
});
