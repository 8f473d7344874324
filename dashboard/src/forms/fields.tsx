import { useId, useState, type ChangeEvent } from "react";
import { parseExact, pretty, same } from "../api/json";
import { Field, type Labelled } from "./Form";

interface Editing<T> extends Labelled {
  value: T;
  onChange: (value: T) => void;
  required?: boolean;
  placeholder?: string;
}

export function TextField(props: Editing<string> & { suggestions?: string[]; code?: boolean }) {
  const { value, onChange, required, placeholder, suggestions, code, ...field } = props;
  const list = useId();
  return (
    <Field {...field}>
      {(control) => (
        <>
          <input
            {...control}
            {...{ value, required, placeholder }}
            className={code ? "mono" : undefined}
            list={suggestions && list}
            autoComplete="off"
            spellCheck={false}
            onChange={(event) => onChange(event.target.value)}
          />
          {suggestions && (
            <datalist id={list}>
              {suggestions.map((each) => (
                <option key={each} value={each} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

export type Option<T> = readonly [value: T, label: string];

export function ChoiceField<const T>(props: Editing<T> & { options: Option<T>[] }) {
  const { value, onChange, required, options, ...field } = props;
  const chosen = options.findIndex(([each]) => same(each, value));
  return (
    <Field {...field}>
      {(control) => (
        <select
          {...control}
          required={required}
          value={chosen < 0 ? "" : chosen}
          onChange={(event) => {
            const option = options[Number(event.target.value)];
            if (option) onChange(option[0]);
          }}
        >
          {chosen < 0 && <option value="">Choose…</option>}
          {options.map(([, label], place) => (
            <option key={place} value={place}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export const YES_NO: Option<boolean>[] = [
  [true, "Yes"],
  [false, "No"],
];

/** Holds text that may not be JSON yet. While it is not, the browser refuses the form. */
function useDraft(initial: string, onChange: (value: unknown) => void) {
  const [text, setText] = useState(initial);
  const [mistake, setMistake] = useState("");
  function edit({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) {
    let found = "";
    try {
      onChange(target.value.trim() ? parseExact(target.value) : undefined);
    } catch (error) {
      found = (error as SyntaxError).message;
    }
    target.setCustomValidity(found);
    setMistake(found);
    setText(target.value);
  }
  return { mistake, draft: { value: text, onChange: edit, "aria-invalid": !!mistake } };
}

/** A text input, since a number input would round a big integer. */
export function NumberField(props: Editing<unknown> & { whole: boolean }) {
  const { value, onChange, required, placeholder, whole, ...field } = props;
  const { draft } = useDraft(value == null ? "" : pretty(value), onChange);
  return (
    <Field {...field}>
      {(control) => (
        <input
          {...control}
          {...draft}
          {...{ required, placeholder }}
          pattern={whole ? "-?\\d+" : "-?\\d+(\\.\\d+)?([eE][+\\-]?\\d+)?"}
          title={whole ? "A whole number" : "A number"}
          autoComplete="off"
        />
      )}
    </Field>
  );
}

export function JsonField({ value, onChange, required, placeholder, ...field }: Editing<unknown>) {
  const { draft, mistake } = useDraft(value === undefined ? "" : pretty(value), onChange);
  return (
    <Field {...field} hint={mistake ? <span className="bad">{mistake}</span> : field.hint}>
      {(control) => (
        <textarea
          {...control}
          {...draft}
          required={required}
          placeholder={placeholder ?? "JSON"}
          rows={Math.min(16, Math.max(2, draft.value.split("\n").length))}
          spellCheck={false}
        />
      )}
    </Field>
  );
}
