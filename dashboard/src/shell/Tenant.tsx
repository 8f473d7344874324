import { useEffect, useId, useState } from "react";
import { go, href } from "../location";

const REMEMBERED = 10;

// The API lists no tenants, so the suggestions are those that this browser has looked at.
function recent(): string[] {
  return localStorage.getItem("tenants")?.split(" ") ?? ["default"];
}

/** Text that is typed and not entered is dropped, so that it never passes for the tenant. */
export function TenantSwitch({ tenant = "", section }: { tenant?: string; section: string }) {
  const list = useId();
  const [text, setText] = useState(tenant);
  useEffect(() => {
    if (!tenant) return;
    const tenants = [...new Set([tenant, ...recent()])].slice(0, REMEMBERED);
    localStorage.setItem("tenants", tenants.join(" "));
  }, [tenant]);
  return (
    <form
      className="tenant"
      onSubmit={(event) => {
        event.preventDefault();
        go(href([section], { tenant: String(new FormData(event.currentTarget).get("tenant")) }));
      }}
    >
      <label>
        <span>Tenant</span>
        <input
          name="tenant"
          list={list}
          value={text}
          pattern="[A-Za-z0-9_.@+=:\-]+"
          title="Type a tenant and press Enter"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          onChange={({ nativeEvent, target }) => {
            setText(target.value);
            // Choosing a suggestion is not typing, and needs no Enter.
            const { inputType = "insertReplacementText" } = nativeEvent as Partial<InputEvent>;
            if (inputType === "insertReplacementText") target.form?.requestSubmit();
          }}
          onFocus={(event) => event.target.select()}
          onBlur={() => setText(tenant)}
        />
      </label>
      <span className="pending small clip" role="status">
        {text !== tenant && `Still ${tenant}: press Enter`}
      </span>
      <datalist id={list}>
        {recent().map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </form>
  );
}
