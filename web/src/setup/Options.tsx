import type { OptionInfo } from "referee-client/gen/referee/v1/game_pb";
import { plain } from "referee-client/values";
import { capitalised } from "../model/translation";
import { spoken } from "../text";

interface Props {
  options: OptionInfo[];
  changed: Record<string, string>;
  onChange(changed: Record<string, string>): void;
}

export function Options({ options, changed, onChange }: Props) {
  return (
    <div class="choices">
      {options.map(({ name, type, doc, choices, min, max, defaultValue }) => {
        const usual = `${plain(defaultValue) ?? ""}`;
        const value = changed[name] ?? usual;
        const set = (text: string) => {
          const { [name]: _, ...rest } = changed;
          onChange(text === usual ? rest : { ...rest, [name]: text });
        };
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: each branch is a control.
          <label key={name} class="option">
            <span>
              <b>{capitalised(spoken.name("option", name))}</b> <small class="doc">{spoken.doc(doc)}</small>
            </span>
            {type === "Bool" ? (
              <input type="checkbox" checked={value === "true"} onChange={(e) => set(`${e.currentTarget.checked}`)} />
            ) : choices.length > 0 ? (
              <select value={value} onChange={(event) => set(event.currentTarget.value)}>
                {choices
                  .map((choice) => `${plain(choice)}`)
                  .map((choice) => (
                    <option key={choice} value={choice}>
                      {spoken.name("member", choice)}
                    </option>
                  ))}
              </select>
            ) : (
              <input
                {...(type === "Int" ? { type: "number" } : { type: "text" })}
                min={min?.toString()}
                max={max?.toString()}
                value={value}
                onInput={(event) => set(event.currentTarget.value)}
              />
            )}
          </label>
        );
      })}
    </div>
  );
}
