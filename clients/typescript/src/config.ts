import { readFileSync } from "node:fs";
import type { SecureContextOptions } from "node:tls";
import { ConfigError } from "./errors.js";

/** Where to play. */
export interface Config {
  /** HOST:PORT of servers that share the match. After a failure the next one is tried. */
  addresses: readonly string[];
  /** The seat's token. */
  token: string;
  /** Leave it out for plain text. `{}` trusts Node's own roots, and `{ ca }` the given ones. */
  tls?: SecureContextOptions;
  /** The key, in hex, that must have signed the commitment, or several with commas. Without it, any key is taken. */
  serverKey?: string;
  /** Where to write the final receipt. */
  receiptFile?: string;
  /** Is given the final receipt, also if that is false. */
  onReceipt?: (receipt: string) => void;
  /** The seat's share of the seed: 32 bytes. Without it, one is made and kept in a file, to outlast a restart. */
  entropy?: Uint8Array;
  /** Fixes `Turn.random`, the bot's own dice. It has nothing to do with the match's seed. */
  seed?: number;
  /** How long to go on retrying without success. The default is two minutes. */
  patienceMs?: number;
  /** How long the server may say nothing before it counts as lost. The default is 30 seconds: three heartbeats. */
  silenceMs?: number;
  /** Stops the seat. Whatever is being awaited then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** Reads the variables that `referee play` and `referee tournament` give to a bot command. */
export function configFromEnv(env: Record<string, string | undefined> = process.env): Config {
  const addresses = (env.REFEREE_ADDRESS ?? "").split(",").flatMap((address) => address.trim() || []);
  const token = env.REFEREE_TOKEN?.trim();
  const seed = env.REFEREE_BOT_SEED?.trim();
  if (addresses.length === 0) throw new ConfigError("set REFEREE_ADDRESS to the server's HOST:PORT");
  if (!token) throw new ConfigError("set REFEREE_TOKEN to your token");
  if (seed && !/^\d+$/.test(seed)) {
    throw new ConfigError(`REFEREE_BOT_SEED must be a whole number, not ${JSON.stringify(seed)}`);
  }
  return {
    addresses,
    token,
    tls: trusting(env.REFEREE_TLS_ROOTS),
    receiptFile: env.REFEREE_RECEIPT || undefined,
    seed: seed ? Number(seed) : undefined,
  };
}

function trusting(roots: string | undefined): SecureContextOptions | undefined {
  if (!roots) return undefined;
  if (roots === "system") return {};
  let ca: string;
  try {
    ca = readFileSync(roots, "utf8").replace(/^\uFEFF/, "");
  } catch (cause) {
    throw new ConfigError(`REFEREE_TLS_ROOTS: ${(cause as Error).message}`, { cause });
  }
  if (!ca.includes("-----BEGIN CERTIFICATE-----")) {
    throw new ConfigError(`REFEREE_TLS_ROOTS: ${roots} holds no PEM certificate`);
  }
  return { ca };
}

export function checkConfig(config: Config): void {
  if (config.addresses.length === 0 || !config.token) throw new ConfigError("a seat needs an address and a token");
  for (const address of config.addresses) {
    if (!/^[^/@?#]+:\d+$/.test(address) || !URL.canParse(`http://${address}`)) {
      throw new ConfigError(`the address ${JSON.stringify(address)} is not HOST:PORT`);
    }
  }
  if (config.entropy && config.entropy.length !== 32) {
    throw new ConfigError(`the entropy must be 32 bytes, not ${config.entropy.length}`);
  }
}
