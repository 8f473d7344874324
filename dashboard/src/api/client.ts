// Requests, typed by the OpenAPI document. It reads answers itself, to keep numbers exact.
import { currentTenant } from "../location";
import { isObject, parseAnswer } from "./json";
import type { components, paths } from "./schema";

export type Models = components["schemas"];

type Method = "get" | "post" | "put" | "delete";
export type Route<M extends Method> = {
  [P in keyof paths]: paths[P][M] extends object ? P : never;
}[keyof paths];

type JsonOf<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Operation = { parameters: object; responses: object; requestBody?: unknown };

export type Answer<O> = O extends Operation
  ? JsonOf<O["responses"][keyof O["responses"] & (200 | 201 | 202 | 204)]>
  : never;

export type Options<O> = O extends Operation
  ? Omit<O["parameters"], "header" | "cookie"> & {
      body?: JsonOf<NonNullable<O["requestBody"]>>;
      /** Of what is changed, as it was read. The API refuses to lose a later edit. */
      version?: number;
    }
  : never;

export class Problem extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export async function call<M extends Method, P extends Route<M>>(
  method: M,
  route: P,
  options: Options<paths[P][M]>,
  signal?: AbortSignal,
): Promise<Answer<paths[P][M]>> {
  const { path = {}, query = {}, body, version } = options as Parts;
  const filled = route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(path[name] ?? ""));
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value != null) search.set(name, String(value));
  }
  const headers = tenantHeaders(currentTenant());
  // The API then refuses an input's unknown fields, which a worker would ignore.
  if (method !== "get") headers.set("prefer", "handling=strict");
  if (body !== undefined) headers.set("content-type", "application/json");
  if (version !== undefined) headers.set("if-match", `"${version}"`);
  const text = await send(search.size ? `${filled}?${search}` : filled, {
    method: method.toUpperCase(),
    headers,
    body: JSON.stringify(body),
    signal,
  });
  return (text ? parseAnswer(text) : undefined) as Answer<paths[P][M]>;
}

/** Who the caller is in `tenant`, or in its own tenant if it may not act for that one. */
export async function identify(tenant: string | undefined): Promise<Models["Info"]> {
  try {
    return parseAnswer(await send("/info", { headers: tenantHeaders(tenant) })) as Models["Info"];
  } catch (error) {
    if (tenant && error instanceof Problem && error.status === 403) return identify(undefined);
    throw error;
  }
}

/** For a plain link, which has no header to name the tenant in. */
export function linkTo(route: string[]): string {
  const tenant = currentTenant();
  const segments = tenant ? ["tenants", tenant, ...route] : route;
  return `./${segments.map(encodeURIComponent).join("/")}`;
}

interface Parts {
  path?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
  version?: number;
}

function tenantHeaders(tenant: string | undefined): Headers {
  return new Headers(tenant ? { "x-chenile-tenant-id": tenant } : {});
}

async function send(route: string, init: RequestInit): Promise<string> {
  const response = await fetch(`.${route}`, init).catch(() => {
    throw new Problem("The API does not answer. Is the command that serves this page running?");
  });
  const text = await response.text();
  if (response.ok) return text;
  const problem = response.headers.get("content-type")?.includes("json") && parseAnswer(text);
  const detail = isObject(problem) && (problem.detail ?? problem.message);
  throw new Problem(String(detail || `The API answered ${response.status}.`), response.status);
}
