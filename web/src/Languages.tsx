/** Which language a person reads, and the button that changes it. */
import { useState } from "preact/hooks";
import { ownLanguage } from "./live/storage";
import { Dialog } from "./table/Dialog";
import { spoken, t } from "./text";

const MOST_WANTED = 30;

/** The best first: that of the address, that which a page was made for, the last one chosen, and the browser's. */
export function wantedLanguages(madeFor?: string): string[] {
  const asked = [new URLSearchParams(location.search).get("lang"), madeFor, ownLanguage.get()];
  return [...[...asked, ...navigator.languages].flatMap((tag) => tag || []).slice(0, MOST_WANTED), "en"];
}

/** The page is loaded again, which loses nothing of a match. */
function choose(tag: string): void {
  ownLanguage.set(tag);
  location.search = `lang=${tag}`;
}

export function Languages() {
  const [open, setOpen] = useState(false);
  if (spoken.offered.length < 2) return null;
  return (
    <>
      <button type="button" class="languages" aria-label={t.language} title={t.language} onClick={() => setOpen(true)}>
        <svg viewBox="0 0 16 16" aria-hidden="true">
          <path d="M8 1a7 7 0 0 0 0 14A7 7 0 0 0 8 1C4 4 4 12 8 15c4-3 4-11 0-14M1 8h14" />
        </svg>
      </button>
      {open && (
        <Dialog title={t.language} onClose={() => setOpen(false)}>
          {spoken.offered.map((tag) => (
            <button
              key={tag}
              type="button"
              lang={tag}
              class={tag === spoken.language ? "primary" : ""}
              aria-current={tag === spoken.language}
              onClick={() => choose(tag)}
            >
              {new Intl.DisplayNames(tag, { type: "language" }).of(tag)}
            </button>
          ))}
        </Dialog>
      )}
    </>
  );
}
