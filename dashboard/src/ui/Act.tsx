import type { LucideIcon } from "lucide-react";
import { useId, useRef, useState } from "react";
import { useChange } from "../api/queries";
import { Refused } from "./Status";

interface ActProps {
  icon: LucideIcon;
  label: string;
  act: () => Promise<unknown>;
  /** Asked first. Without it the button acts at once. */
  confirm?: { question: string; consequence: string };
  look?: "primary" | "danger";
}

/** A button that changes something. A refusal is shown in its dialog. */
export function Act(props: ActProps) {
  // What is confirmed is what was asked, whatever the page has read while the dialog was open.
  const [asked, setAsked] = useState<ActProps>();
  const { icon: Icon, label, act, confirm, look } = asked ?? props;
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const change = useChange(act);
  const run = () =>
    change.mutate(undefined, {
      onSuccess: () => dialog.current?.close(),
      onError: () => dialog.current?.showModal(),
    });
  function ask() {
    setAsked(props);
    dialog.current?.showModal();
  }
  function closed() {
    setAsked(undefined);
    change.reset();
  }
  return (
    <>
      <button
        type="button"
        className={look}
        disabled={!confirm && change.isPending}
        onClick={confirm ? ask : run}
      >
        <Icon />
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={heading} onClose={closed}>
        <h2 id={heading}>{confirm?.question ?? label}</h2>
        {confirm && <p className="muted">{confirm.consequence}</p>}
        <Refused error={change.error} />
        <div className="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            type="button"
            className={look ?? "primary"}
            disabled={change.isPending}
            onClick={run}
          >
            {label}
          </button>
        </div>
      </dialog>
    </>
  );
}
