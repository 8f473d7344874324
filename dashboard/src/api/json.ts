// JSON that keeps users' numbers as they were written: 2^53 + 1 is not rounded, and 1.0 stays 1.0.

interface ExactNumber {
  readonly rawJSON: string;
}

declare global {
  interface JSON {
    rawJSON(text: string): ExactNumber;
    isRawJSON(value: unknown): value is ExactNumber;
  }
}

/** The fields of the API's answers that hold a user's value. */
const USER_VALUES = new Set([
  "input",
  "output",
  "payload",
  "triggerContext",
  "config",
  "inputSchema",
  "payloadSchema",
  "state",
  "data",
  "views",
  "results",
]);

/** `JSON.stringify` writes the result back with the same digits. */
export function parseExact(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    typeof value === "number" && context && context.source !== String(value)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** An answer of the API: its own numbers are plain, and users' are exact. */
export function parseAnswer(text: string): unknown {
  return plain(parseExact(text));
}

function plain(value: unknown): unknown {
  if (JSON.isRawJSON(value)) return Number(value.rawJSON);
  if (Array.isArray(value)) return value.map(plain);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, USER_VALUES.has(key) ? each : plain(each)]),
  );
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && !!value && !Array.isArray(value) && !JSON.isRawJSON(value);
}

/** By their text, in which 1, 1.0 and true all differ. */
export function same(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

export function pretty(value: unknown): string {
  return JSON.stringify(value ?? null, null, 2);
}
