// All of a view's address is in the hash, so the server needs to know no route.
import { useMemo, useSyncExternalStore } from "react";

export type Params = Record<string, string | null | undefined>;

function parse(hash: string) {
  const [path = "", ...query] = hash.replace(/^#\/?/, "").split("?");
  const params: Record<string, string> = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { path: path.split("/").filter(Boolean).map(decode), params };
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function useLocation() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** An address with none is for the caller's own tenant, which only the API knows. */
export function currentTenant(): string | undefined {
  return parse(location.hash).params.tenant || undefined;
}

/** A link to a view. It keeps the tenant, so that it shows the same to whoever is sent it. */
export function href(path: string[], params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ tenant: currentTenant(), ...params })) {
    if (value) query.set(name, value);
  }
  return `#/${path.map(encodeURIComponent).join("/")}${query.size ? `?${query}` : ""}`;
}

/** A link to this view with some parameters changed. */
export function hrefWith(changes: Params): string {
  const { path, params } = parse(location.hash);
  return href(path, { ...params, ...changes });
}

export function go(link: string) {
  location.hash = link;
}
