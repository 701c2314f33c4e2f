import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Card, Value, View, Zone } from "../model/data";
import type { Wording } from "../model/wording";

/** What is opened to be read in full. */
export type Opened = { card: Card } | { zone: Zone } | { seat: number };

/** How the table answers a seat that must decide. */
export interface Interaction {
  lit: Set<string>;
  /** The keys of what is chosen, each with a mark such as its place in an order. */
  chosen: Map<string, string>;
  /** `things` are what the tap may mean, and `card` is the one that was touched. */
  tap(things: Value[], card?: Card, seat?: number): void;
}

export interface Scene {
  wording: Wording;
  view?: View;
  open(opened: Opened): void;
  interaction?: Interaction;
}

export const SceneContext = createContext<Scene | undefined>(undefined);

export function useScene(): Scene {
  const scene = useContext(SceneContext);
  if (!scene) throw new Error("a part of the table is drawn outside a Frame");
  return scene;
}
