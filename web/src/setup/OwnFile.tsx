import { useRef, useState } from "preact/hooks";
import type { Diagnostic } from "referee-client/gen/referee/v1/game_pb";
import { t } from "../text";
import { NO_FILE, type OwnFile } from "./rules";

const MOST_BYTES = 4 * 2 ** 20;

interface Props {
  file: OwnFile;
  /** Missing while the file is being checked. */
  diagnostics?: Diagnostic[];
  onChange(file: OwnFile): void;
}

export async function read(picked: File): Promise<OwnFile> {
  if (picked.size > MOST_BYTES) throw new Error(t.fileTooLarge(picked.name));
  const bytes = new Uint8Array(await picked.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const name = `${picked.name.replace(/(\.rules)?(\.txt)?$/i, "")}.rules`;
  return { name, bytes, text: new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n") };
}

export function OwnFileField({ file, diagnostics, onChange }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [problem, setProblem] = useState("");
  const take = (picked?: File) => {
    setProblem("");
    if (picked) read(picked).then(onChange, (error: Error) => setProblem(error.message));
  };
  const select = ({ line }: Diagnostic) => {
    const lines = file.text.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.current?.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    area.current?.focus();
  };
  return (
    <>
      <textarea
        ref={area}
        aria-label={t.ownFile}
        placeholder={t.ownFileHelp}
        rows={8}
        wrap="off"
        spellcheck={false}
        autocapitalize="off"
        value={file.text}
        onInput={({ currentTarget: { value } }) => onChange(value ? { name: file.name, text: value } : NO_FILE)}
      />
      <input
        type="file"
        aria-label={t.openFile}
        accept=".rules,.txt"
        onChange={(event) => take(event.currentTarget.files?.[0])}
      />
      <div role="status" class="diagnostics">
        {problem && <p class="problem">{problem}</p>}
        {file.text.trim() && diagnostics?.length === 0 && <p class="passed">{t.fileIsGood}</p>}
        {diagnostics?.map((one, n) => (
          <button key={n} type="button" class={one.severity} onClick={() => one.file === file.name && select(one)}>
            <b>{t.atLine(one.file, one.line)}</b> {one.message}
            <code>
              {one.sourceLine.slice(0, Math.max(0, one.column - 1))}
              <mark>{one.sourceLine.slice(Math.max(0, one.column - 1)) || " "}</mark>
            </code>
          </button>
        ))}
      </div>
    </>
  );
}
