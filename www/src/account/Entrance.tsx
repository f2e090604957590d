import type { Credentials } from "@bare-chat/client";
import type { ComponentChildren } from "preact";
import { confirm } from "../parts/confirm";
import { useInitialFocus } from "../parts/focus";
import { me } from "../session";
import { hasCode, t } from "../strings";

/** The frame of the screens that come before the chats. */
export function Entrance({ title, text, children }: { title: string; text: string; children?: ComponentChildren }) {
  return (
    <main class="entrance" ref={useInitialFocus()}>
      <div class="stack">
        <header>
          <img src="icon.svg" alt="" width={64} height={64} />
          <h1 tabIndex={-1}>{title}</h1>
          <p>{text}</p>
        </header>
        {children}
      </div>
    </main>
  );
}

/** Signs in or registers, and erases another account's history only when the person agrees. */
export async function enter(how: (options: Pick<Credentials, "eraseOtherAccount">) => Promise<void>): Promise<void> {
  try {
    await how({});
  } catch (error) {
    if (!hasCode(error, "other_account") || !(await confirm(t().signIn.erase(me.value ?? "")))) throw error;
    await how({ eraseOtherAccount: true });
  }
}
