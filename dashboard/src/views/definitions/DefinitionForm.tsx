import { Fragment, useState } from "react";
import { call, Problem } from "../../api/client";
import { same } from "../../api/json";
import { useDefinitions, useInfo } from "../../api/queries";
import { ChoiceField, JsonField, NumberField, TextField, YES_NO } from "../../forms/fields";
import { Form } from "../../forms/Form";
import { go, href } from "../../location";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Page";
import type { Definition } from "./Definitions";
import { bodyOf, shownOf, type Fields, type Name } from "./edits";

const POLICIES = [
  ["attempts", "Attempts", "Of each worker. Empty means 3, or 1 if external."],
  ["backoff", "Backoff", "Seconds before the first retry. It doubles from there."],
  ["timeout", "Time-out", "Seconds for an attempt. Empty means 14 minutes, or 7 days if external."],
  ["maxConcurrency", "Max concurrency", "Children under way at once. Empty means 10,000."],
  ["maxFailures", "Max failures", "Past this many failed children, the rest are cancelled."],
] as const;

interface FormProps {
  stored?: Definition;
  /** Takes the definition as it is after someone else's change. */
  onRead?: (latest: Definition) => void;
}

export function DefinitionForm({ stored, onRead }: FormProps) {
  const [edits, setEdits] = useState<Fields>(stored ? {} : { leaf: true });
  const [reset, setReset] = useState<Name[]>([]);
  const [reads, setReads] = useState(0);
  const draft = { ...shownOf(stored), ...edits };
  const types = useDefinitions().data?.map(({ processType }) => processType) ?? [];
  const info = useInfo();

  async function submit() {
    const body = bodyOf(stored, edits, reset);
    if (stored) await replace(stored, body);
    else await call("post", "/definition", { body: { processType: "", ...body } });
    go(href(["definitions"]));
  }

  async function replace(seen: Definition, fields: Fields) {
    const { processType, version, declaration } = seen;
    const path = { processType };
    try {
      const body = { ...fields, declaration };
      await call("put", "/definition/{processType}", { path, version, body });
    } catch (error) {
      if (!(error instanceof Problem) || error.status !== 409) throw error;
      catchUp(seen, await call("get", "/definition/{processType}", { path }));
      throw new Problem(`${error.message} The form shows what has changed.`, error.status);
    }
  }

  /** Shows what others have changed, and keeps the user's edits of the other fields. */
  function catchUp(seen: Definition, latest: Definition) {
    const isUnchanged = (name: string) => same(seen[name as Name], latest[name as Name]);
    setEdits(Object.fromEntries(Object.entries(edits).filter(([name]) => isUnchanged(name))));
    setReset(reset.filter(isUnchanged));
    setReads(reads + 1);
    onRead?.(latest);
  }

  function field<N extends Name>(name: N, label: string) {
    const others = reset.filter((each) => each !== name);
    const resets = reset.includes(name);
    return {
      label,
      value: draft[name],
      onChange(value: unknown) {
        setEdits({ ...edits, [name]: value });
        setReset(others);
      },
      mark: stored?.overridden.includes(name) && (
        <Override
          label={label}
          resets={resets}
          toggle={() => setReset(resets ? others : [...others, name])}
        />
      ),
    };
  }

  function text(name: Name, label: string, empty: null | undefined) {
    const { value, onChange, ...rest } = field(name, label);
    return { ...rest, value: String(value ?? ""), onChange: (to: string) => onChange(to || empty) };
  }

  const locked = info?.readOnlyDefinitions
    ? "Definitions are read-only in this deployment."
    : info && !info.rights.includes("admin") && "Only an administrator may edit definitions.";
  return (
    <Form submit={submit} label="Save" back={href(["definitions"])} locked={locked}>
      {/* A field holds its text, so it starts again when the definition is read again. */}
      <Fragment key={reads}>
        <Card title="Work">
          <div className="fields">
            {!stored && <TextField {...text("processType", "Name", null)} required />}
            <ChoiceField
              {...field("leaf", "Kind")}
              options={[
                [true, "A leaf, which executes"],
                [false, "Splits and aggregates"],
              ]}
            />
            <ChoiceField {...field("external", "External worker")} options={YES_NO} />
            <TextField {...text("parentProcessType", "Parent", null)} suggestions={types} />
            <TextField {...text("pool", "Pool", undefined)} placeholder="default" />
            <JsonField
              {...field("config", "Config")}
              hint="A JSON object. Each worker gets a copy."
            />
          </div>
        </Card>
        <Card title="Policies">
          <div className="fields">
            {POLICIES.map(([name, label, hint]) => {
              const { onChange, ...rest } = field(name, label);
              const empty = name === "backoff" ? undefined : null;
              return (
                <NumberField
                  key={name}
                  {...rest}
                  hint={hint}
                  whole={name !== "backoff" && name !== "timeout"}
                  onChange={(value) => onChange(value ?? empty)}
                />
              );
            })}
            <TextField {...text("limit", "Limit", null)} hint="A limit that the app declares." />
          </div>
        </Card>
        <Card title="As a successor">
          <div className="fields">
            <TextField
              {...text("predecessorProcessType", "Predecessor", null)}
              suggestions={types}
            />
            {draft.predecessorProcessType && (
              <>
                <ChoiceField
                  {...field("predecessorWhen", "Starts when it")}
                  required
                  options={[
                    ["ALWAYS", "Ends in any way"],
                    ["SUCCESS", "Succeeds"],
                    ["FAILURE", "Fails"],
                  ]}
                />
                <ChoiceField
                  {...field("predecessorArgs", "Receives")}
                  options={[
                    ["BOTH", "Its input and output"],
                    ["INPUT", "Its input"],
                    ["OUTPUT", "Its output"],
                  ]}
                />
              </>
            )}
          </div>
        </Card>
      </Fragment>
    </Form>
  );
}

interface OverrideProps {
  label: string;
  resets: boolean;
  toggle: () => void;
}

function Override({ label, resets, toggle }: OverrideProps) {
  const action = resets ? "Keep" : "Reset";
  return (
    <>
      <Badge
        tone={resets ? "idle" : "warn"}
        label={resets ? "As declared once saved" : "Overridden"}
      />
      <button type="button" className="link" aria-label={`${action} ${label}`} onClick={toggle}>
        {action}
      </button>
    </>
  );
}
