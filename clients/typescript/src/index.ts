export type { Report } from "./attendance.js";
export { type Config, configFromEnv } from "./config.js";
export { type EventConfig, enter, eventConfigFromEnv, mainEvent, practiceSeat, signUp } from "./entrant.js";
export { ConfigError, ProofError, RefusalError } from "./errors.js";
export { type Bot, main, play } from "./play.js";
export { type Outcome, Seat } from "./seat.js";
export { type Move, Turn } from "./turn.js";
export type { Card, CardInfo, Choice, Decision, Event, Game, LegalMove, Result, Value, View, Zone } from "./v1.js";
export { type Plain, plain } from "./values.js";
