import { QueryClientProvider } from "@tanstack/react-query";
import { Component, useEffect, useRef, useState, type ReactNode } from "react";
import { newCache, useIdentity } from "../api/queries";
import { currentTenant, href, hrefWith, useLocation } from "../location";
import logo from "../logo.svg";
import { Loaded, Notice, Refused } from "../ui/Status";
import { route, SECTIONS } from "./routes";
import { TenantSwitch } from "./Tenant";
import { ThemeSwitch } from "./Theme";

/** The address that took the place of one whose tenant the caller may not act for. */
interface Detour {
  from: string | undefined;
  to: string;
}

export function App() {
  const { path } = useLocation();
  const asked = currentTenant();
  const [detour, setDetour] = useState<Detour>();
  const refused = detour?.to === location.hash ? detour.from : undefined;
  return (
    <TenantCache key={asked}>
      <Shell asked={asked} path={path} refused={refused} onDetour={setDetour} />
    </TenantCache>
  );
}

/** Each tenant starts with an empty cache, so that none is ever shown another's answers. */
function TenantCache({ children }: { children: ReactNode }) {
  const [cache] = useState(newCache);
  return <QueryClientProvider client={cache}>{children}</QueryClientProvider>;
}

interface ShellProps {
  asked: string | undefined;
  path: string[];
  refused: string | undefined;
  onDetour: (detour: Detour) => void;
}

function Shell({ asked, path, refused, onDetour }: ShellProps) {
  const [section, view] = route(path);
  const identity = useIdentity();
  const info = identity.data;

  // The API says which tenant it acts for. No view is drawn until the address names that one.
  const tenant = info?.tenant;
  useEffect(() => {
    const hasMovedOn = currentTenant() !== asked;
    if (!tenant || tenant === asked || hasMovedOn) return;
    const to = hrefWith({ tenant });
    onDetour({ from: asked, to });
    location.replace(to);
  }, [tenant, asked, onDetour]);

  const main = useRef<HTMLElement>(null);

  // A process's tabs are one page. On a move to another, the keyboard starts at its top.
  const page = path.slice(0, path[0] === "process" ? 2 : undefined).join("/");
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  return (
    <div className="shell">
      <header className="side">
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <div className="brand">
          <img src={logo} alt="" width={30} height={30} />
          <div>
            <strong>Fanfold</strong>
            <span className="muted small clip">{info?.name ?? "\u00a0"}</span>
          </div>
        </div>
        <TenantSwitch tenant={asked} section={section} />
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, { label, icon: Icon }]) => (
            <a key={name} href={href([name])} aria-current={name === section ? "page" : undefined}>
              <Icon />
              {label}
            </a>
          ))}
        </nav>
        <ThemeSwitch />
      </header>
      <main ref={main} className="stack" tabIndex={-1}>
        {refused && (
          <Notice tone="bad">
            These credentials cannot act for the tenant {refused}. This is {asked}.
          </Notice>
        )}
        {tenant && tenant === asked ? (
          <Boundary key={page}>{view}</Boundary>
        ) : (
          <Loaded query={identity}>{() => null}</Loaded>
        )}
      </main>
    </div>
  );
}

/** A view that cannot be drawn says so, and leaves the navigation standing. */
class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  state = { error: null };

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Refused error={error} retry={() => this.setState({ error: null })} />;
  }
}
