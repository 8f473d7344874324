// What a definition's form sends. A field that is left out follows the code, whatever it becomes.
import type { Models } from "../../api/client";
import { same } from "../../api/json";
import type { Definition } from "./Definitions";

export type Fields = Partial<Models["NewDefinition"]>;
export type Name = keyof Fields;

/** What the API takes for a field of an added type that is left out. */
const DEFAULTS: Fields = {
  leaf: false,
  external: false,
  parentProcessType: null,
  pool: "default",
  config: {},
  attempts: null,
  backoff: 1,
  timeout: null,
  maxConcurrency: null,
  maxFailures: null,
  limit: null,
  predecessorProcessType: null,
  predecessorArgs: "BOTH",
};

/** The fields that are stored, as against those that come from the code or a default. */
function storedFields(stored: Definition): Fields {
  const names = stored.declared
    ? (stored.overridden as Name[])
    : (Object.keys(DEFAULTS) as Name[]).filter((name) => !same(stored[name], DEFAULTS[name]));
  const fields: Fields = Object.fromEntries(names.map((name) => [name, stored[name]]));
  if (fields.predecessorProcessType) fields.predecessorWhen = stored.predecessorWhen;
  return fields;
}

/** What the form shows before any edit. Only a type with a predecessor has chosen when to start. */
export function shownOf(stored: Definition | undefined): Fields {
  if (!stored) return { external: false, predecessorArgs: "BOTH" };
  return stored.predecessorProcessType ? stored : { ...stored, predecessorWhen: undefined };
}

/** The stored fields, with the user's edits and without those that were reset. */
export function bodyOf(stored: Definition | undefined, edits: Fields, reset: Name[]): Fields {
  // A field that was emptied takes its default, which may not be what the code declares.
  const given = Object.entries(edits).map(([name, value]) => [
    name,
    value ?? DEFAULTS[name as Name],
  ]);
  const body: Fields = { ...(stored && storedFields(stored)), ...Object.fromEntries(given) };
  for (const name of reset) delete body[name];
  if (!{ ...stored?.declaration, ...body }.predecessorProcessType) {
    delete body.predecessorWhen;
    delete body.predecessorArgs;
  }
  return body;
}
