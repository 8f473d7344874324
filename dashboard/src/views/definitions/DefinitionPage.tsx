import { ListTree, Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import { useFresh } from "../../api/queries";
import { go, href } from "../../location";
import { Act } from "../../ui/Act";
import { Page } from "../../ui/Page";
import { Loaded } from "../../ui/Status";
import { DefinitionForm } from "./DefinitionForm";
import { Origin, type Definition } from "./Definitions";

const crumbs = () => [{ label: "Definitions", to: href(["definitions"]) }];

export function NewDefinition() {
  return (
    <Page title="New definition" crumbs={crumbs()}>
      <DefinitionForm />
    </Page>
  );
}

export function DefinitionPage({ type }: { type: string }) {
  const query = useFresh("/definition/{processType}", { path: { processType: type } });
  // The form and the buttons act on what was shown, and not on a later read.
  const [definition, show] = useState<Definition>();
  if (!definition && query.data) show(query.data);
  const editor = definition?.updatedBy ? ` Last changed by ${definition.updatedBy}.` : "";
  return (
    <Page
      title={type}
      crumbs={crumbs()}
      badge={definition && <Origin definition={definition} />}
      about={`An edit applies to the next run or redrive, for every tenant.${editor}`}
      actions={definition && <Actions definition={definition} />}
    >
      <Loaded query={{ ...query, data: definition }}>
        {(definition) => <DefinitionForm stored={definition} onRead={show} />}
      </Loaded>
    </Page>
  );
}

function Actions({ definition }: { definition: Definition }) {
  const { processType, declared, overridden, version } = definition;
  async function remove() {
    await call("delete", "/definition/{processType}", { path: { processType }, version });
    go(href(["definitions"]));
  }
  return (
    <>
      <a className="button" href={href(["runs"], { processType })}>
        <ListTree />
        Its runs
      </a>
      {overridden.length > 0 && (
        <Act
          icon={Undo2}
          label="Remove overrides"
          act={remove}
          confirm={{
            question: `Remove the overrides of ${processType}?`,
            consequence: `These go back to what the code declares: ${overridden.join(", ")}.`,
          }}
        />
      )}
      {!declared && (
        <Act
          icon={Trash2}
          label="Delete"
          look="danger"
          act={remove}
          confirm={{
            question: `Delete ${processType}?`,
            consequence: "No new run can use it. Runs that are under way keep it.",
          }}
        />
      )}
    </>
  );
}
