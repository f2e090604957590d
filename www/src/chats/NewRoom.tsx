import { type Fields, Form } from "../parts/Form";
import { Page } from "../parts/Page";
import { chatPath } from "../paths";
import { PeoplePicker, pickedPeople } from "../people/PeoplePicker";
import { replace } from "../route";
import { client } from "../session";
import { t } from "../strings";
import { blameName, RoomNameField } from "./roomName";

export function NewRoom() {
  const words = t().newRoom;

  async function create(fields: Fields) {
    const room = await client.createRoom(fields.text("name"), pickedPeople(fields)).catch(blameName);
    replace(chatPath(room.id));
  }

  return (
    <Page title={words.title} parent="/new">
      <Form submit={words.submit} action={create}>
        <RoomNameField main />
        <PeoplePicker />
      </Form>
    </Page>
  );
}
