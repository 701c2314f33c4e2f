/** The whole protocol, generated from protos/. */
export * from "./gen/referee/v1/event_pb.js";
export * from "./gen/referee/v1/game_pb.js";
export * from "./gen/referee/v1/match_pb.js";
export * from "./gen/referee/v1/referee_pb.js";
export * from "./gen/referee/v1/search_pb.js";
export * from "./gen/referee/v1/table_pb.js";
