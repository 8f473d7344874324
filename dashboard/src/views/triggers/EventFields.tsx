import type { ReactNode } from "react";
import { isObject } from "../../api/json";
import { useEvents } from "../../api/queries";
import { ChoiceField, JsonField } from "../../forms/fields";
import { blankValue } from "../../forms/schema";
import { ValueEditor } from "../../forms/ValueEditor";
import { Card } from "../../ui/Page";
import { Loaded } from "../../ui/Status";
import { StartFields } from "../runs/StartRun";
import { CREATE } from "./Triggers";

/** What a trigger delivers, whether it is sent now or by a crontab. */
export interface Delivery {
  eventName: string;
  payload?: unknown;
  headers?: Record<string, string>;
}

interface EventProps {
  delivery: Delivery;
  onChange: (delivery: Delivery) => void;
  children?: ReactNode;
}

export function EventFields({ delivery, onChange, children }: EventProps) {
  const { eventName, payload, headers = {} } = delivery;
  const setPayload = (payload: unknown) => onChange({ ...delivery, payload });
  return (
    <Loaded query={useEvents()}>
      {(events) => {
        const schemaOf = (name: string) =>
          events.find(({ eventId }) => eventId === name)?.payloadSchema;
        const names = new Set([...events.map(({ eventId }) => eventId), eventName]);
        return (
          <>
            <Card title="Delivery">
              <div className="fields">
                <ChoiceField
                  label="Event"
                  value={eventName}
                  options={[...names].map((name) => [name, name])}
                  onChange={(name) =>
                    onChange({ ...delivery, eventName: name, payload: blankValue(schemaOf(name)) })
                  }
                />
                {children}
                <JsonField
                  label="Headers"
                  placeholder='{"x-request-id": "4711"}'
                  hint="Optional. Workers get them. Each name starts with x-. Credentials are dropped."
                  value={Object.keys(headers).length ? headers : undefined}
                  onChange={(given) =>
                    onChange({ ...delivery, headers: (given ?? {}) as Delivery["headers"] })
                  }
                />
              </div>
            </Card>
            {eventName === CREATE ? (
              <StartFields start={isObject(payload) ? payload : {}} onChange={setPayload} />
            ) : (
              <ValueEditor
                key={eventName}
                label="Payload"
                schema={schemaOf(eventName)}
                value={payload}
                onChange={setPayload}
              />
            )}
          </>
        );
      }}
    </Loaded>
  );
}
