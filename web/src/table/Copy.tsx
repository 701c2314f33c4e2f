import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { t } from "../text";

/** A button that copies a text, and says so. */
export function Copy(props: { text: string; class?: string; title?: string; children: ComponentChildren }) {
  const [copied, setCopied] = useState<string>();
  useEffect(() => {
    const timer = copied === undefined ? undefined : setTimeout(() => setCopied(undefined), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(props.text);
      setCopied(props.text);
    } catch {
      // The browser has refused the clipboard, so the person is given the text to copy.
      prompt(props.title, props.text);
    }
  };
  return (
    <button type="button" class={props.class} title={props.title} onClick={copy}>
      <span aria-live="polite">{copied === props.text ? t.copied : props.children}</span>
    </button>
  );
}
