import { Empty } from "../parts/Empty";
import { Pending, useLoading } from "../parts/loading";
import { Page } from "../parts/Page";
import { PersonRow } from "../parts/Row";
import { attempt } from "../parts/toast";
import { detailsPath } from "../paths";
import { blocked, loadBlocked, setBlocked } from "../session";
import { t } from "../strings";

export function Blocked() {
  const words = t().blocked;
  const loading = useLoading(loadBlocked);
  return (
    <Page title={words.title} parent="/settings">
      {blocked.value.length > 0 && <p>{words.text}</p>}
      {loading.result && !blocked.value.length && <Empty icon="block" title={words.empty} text={words.emptyText} />}
      <ul class="card">
        {blocked.value.map((nick) => (
          <PersonRow key={nick} nick={nick} to={detailsPath(`dm:${nick}`)}>
            <button type="button" class="button" onClick={() => attempt(() => setBlocked(nick, false))}>
              {t().person.unblock}
            </button>
          </PersonRow>
        ))}
      </ul>
      <Pending loading={loading} />
    </Page>
  );
}
