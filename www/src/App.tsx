import { useLayoutEffect } from "preact/hooks";
import { Register } from "./account/Register";
import { SignIn } from "./account/SignIn";
import { Banners } from "./chats/Banners";
import { ChatList } from "./chats/ChatList";
import { DialogHost } from "./parts/dialog";
import { ToastHost } from "./parts/toast";
import { path, replace } from "./route";
import { Screen } from "./Screen";
import { connection, me } from "./session";

export function App() {
  const invite = new URLSearchParams(path.value).get("invite");
  const registering = invite !== null || path.value === "/register";
  const atEntrance = registering || path.value === "/sign-in";
  const signedIn = me.value && connection.value !== "signed-out";

  // At once, or it could undo the person's first step inside.
  useLayoutEffect(() => {
    if (signedIn && atEntrance) replace("/");
  }, [signedIn, atEntrance]);

  // After a login lapses the history stays readable, and a banner leads to the entrance.
  const inside = signedIn || (me.value && !atEntrance);
  return (
    <>
      {inside && <Messenger key={me.value} at={atEntrance ? "/" : path.value} />}
      {!inside && (registering ? <Register key={invite} invite={invite} /> : <SignIn />)}
      <DialogHost />
      <ToastHost />
    </>
  );
}

/** Two panes on a wide screen. On a narrow one, the list at `/` and the other pane elsewhere. */
function Messenger({ at }: { at: string }) {
  return (
    <main class="messenger">
      <Banners />
      <div class="panes" data-showing={at === "/" ? "list" : "screen"}>
        <ChatList />
        <Screen key={at} path={at} />
      </div>
    </main>
  );
}
