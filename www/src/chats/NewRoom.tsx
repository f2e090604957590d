import { type Fields, Form } from "../parts/Form";
import { Page } from "../parts/Page";
import { chatPath } from "../paths";
import { PeoplePicker, pickedPeople } from "../people/PeoplePicker";
import { exitsFromHere } from "../route";
import { client } from "../session";
import { t } from "../strings";
import { blameName, RoomNameField } from "./roomName";

export function NewRoom() {
  const words = t().newRoom;
  const exits = exitsFromHere();

  async function create(fields: Fields) {
    const room = await client.createRoom(fields.text("name"), pickedPeople(fields)).catch(blameName);
    exits.replace(chatPath(room.id));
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
