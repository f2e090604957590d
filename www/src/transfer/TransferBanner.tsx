import { historyOffer } from "../device/preferences";
import { IconButton } from "../parts/IconButton";
import { useLoading } from "../parts/loading";
import { Note } from "../parts/Note";
import { attempt } from "../parts/toast";
import { path } from "../route";
import { client, transfer } from "../session";
import { t } from "../strings";
import { outcomeOf, TRANSFER_PATH } from "./Transfer";

/** Leads to the transfer's screen from all the others. */
export function TransferBanner() {
  const words = t().transfer;
  const current = transfer.value;
  if (path.value === TRANSFER_PATH) return null;
  if (!current) return historyOffer.value === "on" ? <Offer /> : null;

  const { state } = current;
  if (state === "waiting" || state === "asked" || state === "sending" || state === "receiving") {
    return (
      <Note tone={state === "asked" ? "warning" : "info"} text={words[state]}>
        <Link label={state === "asked" ? t().chat.review : words.show} />
      </Note>
    );
  }
  return (
    <Note text={outcomeOf(current) ?? ""}>
      <IconButton icon="close" label={t().dismiss} onClick={() => attempt(() => client.endTransfer())} />
    </Note>
  );
}

function Offer() {
  const devices = useLoading(() => client.devices()).result?.value ?? [];
  if (devices.length < 2) return null;
  return (
    <Note text={t().transfer.offer}>
      <Link label={t().transfer.accept} />
      <IconButton icon="close" label={t().dismiss} onClick={() => (historyOffer.value = "off")} />
    </Note>
  );
}

function Link({ label }: { label: string }) {
  return (
    <a class="button" href={`#${TRANSFER_PATH}`}>
      {label}
    </a>
  );
}
