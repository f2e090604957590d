import type { Transfer as State } from "@bare-chat/client";
import { historyOffer } from "../device/preferences";
import { Field } from "../parts/Field";
import { Form } from "../parts/Form";
import { useLoading } from "../parts/loading";
import { Note } from "../parts/Note";
import { Page } from "../parts/Page";
import { Progress } from "../parts/Progress";
import { LinkRow } from "../parts/Row";
import { attempt } from "../parts/toast";
import { exitsFromHere } from "../route";
import { client, transfer } from "../session";
import { t } from "../strings";

export const TRANSFER_PATH = "/settings/transfer";

/** Both ends of moving history to a new device. */
export function Transfer() {
  const state = transfer.value;
  return (
    <Page title={t().transfer.title} parent="/settings">
      <div class="stack" aria-live="polite">
        {state ? <Step {...state} /> : <Start />}
      </div>
    </Page>
  );
}

/** What to say of a transfer that is over. */
export function outcomeOf({ state, added }: State): string | undefined {
  const words = t().transfer;
  if (state === "received") return words.received(added);
  if (state === "sent" || state === "stopped") return words[state];
}

function Start() {
  const words = t().transfer;
  const alone = useLoading(() => client.devices()).result?.value.length === 1;

  async function ask() {
    await client.requestHistory();
    historyOffer.value = "off";
  }

  return (
    <>
      <p>{words.text}</p>
      {alone ? <Note text={words.alone} /> : <Form submit={words.ask} action={ask} />}
      <div class="card">
        <LinkRow icon="archive" label={t().archive.restoreTitle} to="/settings/archive" />
      </div>
    </>
  );
}

function Step(transfer: State) {
  const { state, code, progress } = transfer;
  const words = t().transfer;
  switch (state) {
    case "waiting":
      return (
        <>
          <p>{words.showCode}</p>
          <code class="fingerprint">{code}</code>
          <small>{words.keepSecret}</small>
          <Progress label={words.waiting} />
          <End label={t().cancel} />
        </>
      );
    case "asked":
      return (
        <>
          <h2>{words.asked}</h2>
          <Form submit={words.approve} danger action={(fields) => client.approveHistory(fields.text("code"))}>
            <Note tone="warning" text={words.warning} />
            <Field name="code" label={words.code} hint={words.codeHint} main />
          </Form>
          <End label={words.decline} leave />
          <small>{words.notYou}</small>
        </>
      );
    case "sending":
    case "receiving":
      return (
        <>
          <Progress label={words[state]} fraction={progress} />
          <small>{words.keepOpen}</small>
          <End label={t().cancel} />
        </>
      );
    default:
      return (
        <>
          <Note tone={state === "stopped" ? "warning" : "info"} text={outcomeOf(transfer) ?? ""} />
          <End label={words.done} leave />
        </>
      );
  }
}

function End({ label, leave }: { label: string; leave?: boolean }) {
  const exits = exitsFromHere();
  async function end() {
    await client.endTransfer();
    if (leave) exits.goUp("/");
  }
  return (
    <button type="button" class="button" onClick={() => attempt(end)}>
      {label}
    </button>
  );
}
