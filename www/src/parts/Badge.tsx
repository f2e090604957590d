import { t } from "../strings";

export function Badge({ count }: { count: number }) {
  return (
    <span class="badge" role="img" aria-label={t().list.unread(count)}>
      {count > 999 ? "999+" : count}
    </span>
  );
}
