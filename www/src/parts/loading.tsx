import { useEffect, useState } from "preact/hooks";
import { connection } from "../session";
import { describe, t } from "../strings";
import { Note } from "./Note";
import { Progress } from "./Progress";

export interface Loading<T> {
  /** `null` until the first answer. */
  result: { value: T } | null;
  error: unknown;
  reload(): void;
}

/** Asks now, whenever one of `inputs` changes, and when the connection comes or goes. */
export function useLoading<T>(load: () => Promise<T>, inputs: unknown[] = []): Loading<T> {
  const [state, setState] = useState<Omit<Loading<T>, "reload">>({ result: null, error: null });
  const [round, setRound] = useState(0);

  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setState({ result: { value }, error: null }),
      (error) => current && setState({ result: null, error }),
    );
    return () => {
      current = false;
    };
  }, [round, connection.value === "online", ...inputs]);

  return { ...state, reload: () => setRound((before) => before + 1) };
}

/** Stands in for what has not loaded: a progress bar, or the cause and a way to try again. */
export function Pending({ loading }: { loading: Loading<unknown> }) {
  if (loading.result) return null;
  if (!loading.error) return <Progress label={t().loading} />;
  return (
    <Note tone="error" text={describe(loading.error)}>
      <button type="button" class="button" onClick={loading.reload}>
        {t().tryAgain}
      </button>
    </Note>
  );
}
