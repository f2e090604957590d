import type { Device } from "@bare-chat/client";
import { confirm } from "../parts/confirm";
import { Icon } from "../parts/Icon";
import { IconButton } from "../parts/IconButton";
import { Pending, useLoading } from "../parts/loading";
import { Page } from "../parts/Page";
import { RowText } from "../parts/Row";
import { attempt } from "../parts/toast";
import { client } from "../session";
import { t } from "../strings";
import { formatMoment } from "../strings/dates";

export function Devices() {
  const words = t().devices;
  const devices = useLoading(() => client.devices());
  const name = (device: Device) => device.name ?? words.unnamed;

  async function remove(device: Device) {
    if (!(await confirm(words.confirmRemove(name(device))))) return;
    await client.removeDevice(device.id);
    devices.reload();
  }

  return (
    <Page title={words.title} parent="/settings">
      <p>{words.text}</p>
      <Pending loading={devices} />
      <ul class="card">
        {devices.result?.value.map((device) => (
          <li key={device.id} class="with-control">
            <div class="row">
              <Icon name="device" />
              <RowText
                label={name(device)}
                hint={device.current ? words.current : words.seen(formatMoment(device.lastSeen))}
              />
            </div>
            {!device.current && (
              <IconButton
                icon="close"
                label={words.remove(name(device))}
                onClick={() => attempt(() => remove(device))}
              />
            )}
          </li>
        ))}
      </ul>
    </Page>
  );
}
