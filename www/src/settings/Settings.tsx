import { notifications, notifying, setNotifications } from "../device/notifications";
import { chosenLanguage, theme } from "../device/preferences";
import { Avatar } from "../parts/Avatar";
import { Page, Section } from "../parts/Page";
import { LinkRow, SelectRow, SwitchRow } from "../parts/Row";
import { Fingerprint } from "../people/Fingerprint";
import { account } from "../session";
import { t } from "../strings";
import { TRANSFER_PATH } from "../transfer/Transfer";

export function Settings() {
  if (!account.value) return null;
  const { nick, fingerprint } = account.value;
  const words = t().settings;
  // Each language in its own words, for the person who cannot read the current one.
  const languages = { system: words.automatic, en: "English", ru: "Русский" };

  return (
    <Page title={words.title} parent="/">
      <div class="profile">
        <Avatar nick={nick} />
        <h2>@{nick}</h2>
      </div>
      <div class="card">
        <SwitchRow
          icon="bell"
          label={t().notifications.label}
          hint={t().notifications[notifications.value]}
          on={notifying.value}
          disabled={notifications.value === "denied" || notifications.value === "unsupported"}
          set={setNotifications}
        />
        <SelectRow
          icon="theme"
          label={words.theme}
          choice={theme}
          options={{ system: words.automatic, ...words.themes }}
        />
        <SelectRow icon="language" label={words.language} choice={chosenLanguage} options={languages} />
      </div>
      <div class="card">
        <LinkRow icon="archive" label={t().archive.title} to="/settings/archive" />
        <LinkRow icon="device" label={t().devices.title} to="/settings/devices" />
        <LinkRow icon="transfer" label={t().transfer.title} to={TRANSFER_PATH} />
        <LinkRow icon="block" label={t().blocked.title} to="/settings/blocked" />
        <LinkRow icon="key" label={t().changePassword.title} to="/settings/password" />
      </div>
      <Section title={words.fingerprint}>
        <Fingerprint value={fingerprint} />
        <small>{words.fingerprintHint}</small>
      </Section>
      <div class="card">
        <LinkRow icon="leave" label={t().signOut.title} to="/settings/sign-out" danger />
        <LinkRow icon="trash" label={t().deleteAccount.title} to="/settings/delete" danger />
      </div>
    </Page>
  );
}
