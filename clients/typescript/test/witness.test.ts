// Here the forger is the organiser: every document is properly signed.
import assert from "node:assert/strict";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { test } from "node:test";
import { create } from "@bufbuild/protobuf";
import canonicalize from "canonicalize";
import { ProofError } from "../src/errors.js";
import { EventSchema, UpdateSchema } from "../src/v1.js";
import { canonicalEvent, Witness } from "../src/witness.js";

const { publicKey, privateKey } = generateKeyPairSync("ed25519");
const key = Buffer.from(publicKey.export({ format: "jwk" }).x ?? "", "base64url").toString("hex");
const entropy = Buffer.alloc(32, 7);
const ours = createHash("sha256").update(entropy).digest();

function signed(field: string, prefix: string, statement: object): string {
  const signature = sign(null, Buffer.from(prefix + canonicalize(statement)), privateKey).toString("hex");
  return JSON.stringify({ [field]: statement, key, signature });
}

function snapshot({ secret = "c", fixedSeed = false, other = new Uint8Array(), cursor = 0, edit = "" } = {}) {
  const promise = { commitment: secret, fixed_seed: false, match: "m", rules_hash: "r" };
  const json = signed("commitment", "referee commit v1:", promise).replace('"c"', edit || '"c"');
  const match = { id: "m", rulesHash: "r", seats: 2, fixedSeed, options: { n: "3", rank: "E" } };
  const entropyHashes = [other, ours];
  return create(UpdateSchema, { seat: 1, cursor, match, commitment: { json }, entropyHashes, revealDue: true });
}

function running(...types: string[]): string {
  const next = (hash: Buffer, type: string) => createHash("sha256").update(hash).update(`{"type":"${type}"}`).digest();
  return types.reduce(next, Buffer.alloc(32)).toString("hex");
}

test("a receipt that differs in any field is false", () => {
  const witness = new Witness(entropy);
  witness.see(snapshot());
  witness.see(create(UpdateSchema, { cursor: 2, events: [{ type: "a" }, { type: "b" }] }));
  const honest = {
    ...{ format: 1, match: "m", rules_hash: "r", options: { n: 3, rank: "E" }, commitment: "c", key, seat: 1 },
    ...{ entropy: entropy.toString("hex"), entropy_hashes: [null, ours.toString("hex")] },
    ...{ events: 2, running_hash: running("a", "b"), final: true },
  };
  const check = (lie: object) => witness.checkFinal(signed("receipt", "referee receipt v1:", { ...honest, ...lie }));
  check({});
  for (const lie of [
    ...[{ format: 2 }, { match: "x" }, { rules_hash: "x" }, { options: { n: 4, rank: "E" } }, { commitment: "x" }],
    ...[{ key: "x" }, { seat: 0 }, { entropy: null }, { entropy_hashes: ["00", ours.toString("hex")] }],
    ...[{ events: 3 }, { running_hash: "x" }, { final: false }, { events: 1, running_hash: running("a") }],
  ]) {
    assert.throws(() => check(lie), ProofError, JSON.stringify(lie));
  }
});

test("entropy is not revealed to a server that goes back on its word", () => {
  for (const [lie, message] of [
    [{ secret: "d" }, /commitment has changed/],
    [{ other: new Uint8Array(32) }, /hashes have changed/],
    [{ fixedSeed: true }, /another match/],
    [{ cursor: 1 }, /counts 1 events/],
    [{ edit: '"d"' }, /not properly signed/],
  ] as const) {
    const witness = new Witness(entropy);
    witness.see(snapshot());
    assert.throws(() => witness.see(snapshot(lie)), message);
  }
});

test("text is hashed as it stands", () => {
  const move = { kind: { case: "text", value: '<真帆>&\u2028\x01"😀' } } as const;
  assert.equal(
    canonicalEvent(create(EventSchema, { type: "move", text: "left out", fields: { move } })),
    '{"args":{},"move":"<真帆>&\u2028\\u0001\\"😀","type":"move"}',
  );
});
