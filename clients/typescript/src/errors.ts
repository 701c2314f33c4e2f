/** A move was not accepted. Nothing on the table has changed. */
export class RefusalError extends Error {
  override name = "RefusalError";

  constructor(
    /** A stable word, such as "requirement" or "stale". docs/protocol.md lists them. */
    readonly code: string,
    message: string,
    /** The name of the `require` line that failed, if one did. */
    readonly requirement = "",
  ) {
    super(message);
  }

  /** The decision is no longer open, as after a timeout. Otherwise it still awaits a legal move. */
  get tooLate(): boolean {
    return ["stale", "game_over", "not_your_turn"].includes(this.code);
  }
}

/** What the server signed or told does not agree with what this seat saw and sent. */
export class ProofError extends Error {
  override name = "ProofError";

  constructor(readonly reason: string) {
    super(`the server is not to be trusted: ${reason}`);
  }
}

/** A setting is missing or wrong. */
export class ConfigError extends Error {
  override name = "ConfigError";
}

/** A LocalWorld cannot go on, and has no result to score. */
export class AbortedError extends Error {
  override name = "AbortedError";

  /** `reason` names the line of a rule that went wrong, or the limit that was passed. */
  constructor(readonly reason: string) {
    super(`the world was aborted: ${reason}`);
  }
}

/** The server's module cannot be used by this client. */
export class ModuleError extends Error {
  override name = "ModuleError";
}
