import { createHash } from "node:crypto";
import { AbortedError, ModuleError } from "./errors.js";

/** The version of docs/module.md that this client was written for. */
const VERSION = 1;

/** Each module that this process has compiled, by its hash. */
const modules = new Map<string, WebAssembly.Module>();

/** The module with a hash, which is fetched and compiled only if it is new. */
export async function moduleOf(hash: string, fetch: () => Promise<Uint8Array>): Promise<WebAssembly.Module> {
  let module = modules.get(hash);
  if (!module) {
    const code = new Uint8Array(await fetch());
    if (createHash("sha256").update(code).digest("hex") !== hash) {
      throw new ModuleError("the server's module is not the one that its worlds are for; sample again");
    }
    module = await WebAssembly.compile(code).catch((error: Error) => {
      throw new ModuleError(`the server's module cannot be compiled: ${error.message}`);
    });
    modules.set(hash, module);
  }
  return module;
}

/** A running module. */
export class Instance {
  readonly #module: WebAssembly.Module;
  readonly #exports: WebAssembly.Exports;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
    this.#exports = new WebAssembly.Instance(module).exports;
    const version = this.call("version");
    if (version !== VERSION) {
      throw new ModuleError(
        `the server's module has version ${version}, and this client knows only version ${VERSION}`,
      );
    }
  }

  /** A trap is an AbortedError. */
  call(name: string, ...args: number[]): number {
    const exported = this.#exports[name];
    if (typeof exported !== "function") throw new ModuleError(`the server's module has no export "${name}"`);
    try {
      return exported(...args);
    } catch (cause) {
      // A stack that overflows is a RangeError.
      if (!(cause instanceof WebAssembly.RuntimeError || cause instanceof RangeError)) throw cause;
      throw new AbortedError(`\`${name}\` went past the module's limits on work, memory or numbers`);
    }
  }

  /** Gives the number of a new world. */
  load(world: Uint8Array): number {
    const address = this.call("reserve", world.length);
    new Uint8Array(this.#memory).set(world, address);
    const number = this.call("load_world", address);
    if (number < 0) throw new ModuleError("the server's worlds are not for its module");
    return number;
  }

  /** Reads a count, and that many numbers after it. */
  numbers(address: number): number[] {
    const words = new DataView(this.#memory, address);
    return Array.from({ length: words.getInt32(0, true) }, (_, index) => words.getInt32(8 + 8 * index, true));
  }

  /** Why a world was aborted, given its `fault_line`. */
  fault(line: number): AbortedError {
    const [section] = WebAssembly.Module.customSections(this.#module, "referee");
    const place: [string, number] | undefined = JSON.parse(new TextDecoder().decode(section)).lines[line - 1];
    return new AbortedError(place ? `a rule went wrong at ${place.join(":")}` : "the game had too many decisions");
  }

  /** It is another buffer each time the memory has grown. */
  get #memory(): ArrayBuffer {
    return (this.#exports.memory as WebAssembly.Memory).buffer;
  }
}
