import { Pencil, Trash2 } from "lucide-react";
import { call } from "../../api/client";
import { IDLE, useGet } from "../../api/queries";
import { go, href } from "../../location";
import { Act } from "../../ui/Act";
import { Card, Facts, Page } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/Status";
import { Time } from "../../ui/Time";
import { Value } from "../../ui/Value";
import { TriggerTable } from "../triggers/Triggers";
import { CrontabActions, CrontabBadge, NextTimes, type Crontab } from "./parts";

export function CrontabPage({ id }: { id: string }) {
  const query = useGet("/crontab/{id}", { path: { id } }, IDLE);
  const crontab = query.data;
  const actions = crontab && (
    <>
      <CrontabActions crontab={crontab} />
      {!crontab.declared && <Changes crontab={crontab} />}
    </>
  );
  return (
    <Page
      title={crontab?.name ?? "Crontab"}
      crumbs={[{ label: "Crontabs", to: href(["crontabs"]) }]}
      badge={crontab && <CrontabBadge crontab={crontab} />}
      about={crontab?.inWords}
      actions={actions}
    >
      <Loaded query={query}>{(crontab) => <Body crontab={crontab} />}</Loaded>
    </Page>
  );
}

function Changes({ crontab: { id, name, version } }: { crontab: Crontab }) {
  return (
    <>
      <a className="button" href={href(["crontab", id, "edit"])}>
        <Pencil />
        Edit
      </a>
      <Act
        icon={Trash2}
        label="Delete"
        look="danger"
        act={async () => {
          await call("delete", "/crontab/{id}", { path: { id }, version });
          go(href(["crontabs"]));
        }}
        confirm={{
          question: `Delete ${name}?`,
          consequence: "It never fires again. The runs that it started go on.",
        }}
      />
    </>
  );
}

function Body({ crontab }: { crontab: Crontab }) {
  const { id, declared, syncError, lastSkippedAt } = crontab;
  return (
    <>
      {syncError && (
        <Notice tone="warn">The scheduler does not hold this version: {syncError}</Notice>
      )}
      {declared && <Notice tone="idle">It is declared in the app's code, so edit it there.</Notice>}
      <Facts
        facts={{
          Expression: <code>{crontab.cronExpression}</code>,
          "Time zone": crontab.timezone,
          Event: crontab.eventName,
          Overlap: crontab.overlap === "SKIP" ? "Skip" : "Allow",
          "Last fired": <Time at={crontab.lastFiredAt} />,
          "Last skipped": lastSkippedAt && <Time at={lastSkippedAt} />,
          Changed: <Time at={crontab.updatedAt} />,
          "Changed by": crontab.updatedBy,
        }}
      />
      <div className="pair">
        <Card title={crontab.enabled ? "Next times" : "Next times, once resumed"}>
          <NextTimes times={crontab.nextFireTimes} zone={crontab.timezone} />
        </Card>
        <Value title="Payload" value={crontab.payload} />
      </div>
      <Card title="Firings" flush>
        <TriggerTable filters={{ crontabId: id }} />
      </Card>
    </>
  );
}
