import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Languages } from "../Languages";
import type { View } from "../model/data";
import type { Wording } from "../model/wording";
import { t } from "../text";
import { type Interaction, type Opened, SceneContext } from "./context";
import { Dialog } from "./Dialog";
import { Reading } from "./Reading";
import { RulesPage, variant } from "./RulesPage";

interface FrameProps {
  wording: Wording;
  view?: View;
  interaction?: Interaction;
  /** Goes before the game's title in the browser's tab. */
  alert?: string;
  tools: ComponentChildren;
  story: ComponentChildren;
  /** Stays in view below the table, with the last move and the turn. */
  dock: ComponentChildren;
  children: ComponentChildren;
}

/** The screen that playing, watching and replaying share. */
export function Frame({ wording, view, interaction, alert, tools, story, dock, children }: FrameProps) {
  const [opened, open] = useState<Opened>();
  const [page, setPage] = useState<"rules" | "story">();
  const { title } = wording.game;
  useEffect(() => {
    document.title = alert ? `${alert} · ${title}` : title;
  }, [alert, title]);
  const close = () => setPage(undefined);
  return (
    <SceneContext.Provider value={{ wording, view, open, interaction }}>
      <div class="frame">
        <header>
          <div class="heading">
            <h1>{title}</h1>
            <p class="variant">{variant(wording)}</p>
          </div>
          <button type="button" onClick={() => setPage("rules")}>
            {t.rules}
          </button>
          <button type="button" class="narrow" onClick={() => setPage("story")}>
            {t.story}
          </button>
          {tools}
          <Languages />
        </header>
        <main>
          {children}
          <div class="dock">{dock}</div>
        </main>
        <aside>{page !== "story" && story}</aside>
      </div>
      {page && (
        <Dialog title={page === "rules" ? title : t.story} onClose={close}>
          {page === "rules" ? <RulesPage /> : story}
        </Dialog>
      )}
      {opened && <Reading opened={opened} onClose={() => open(undefined)} />}
    </SceneContext.Provider>
  );
}
