import type { Ref } from "preact";

interface Props {
  /** Its `click()` opens the browser's dialog. */
  input: Ref<HTMLInputElement>;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
}

export function FilePicker({ input, multiple, onFiles }: Props) {
  function take(picker: HTMLInputElement) {
    onFiles(Array.from(picker.files ?? []));
    // Otherwise choosing the same file again would go unnoticed.
    picker.value = "";
  }
  return <input type="file" hidden ref={input} multiple={multiple} onChange={(event) => take(event.currentTarget)} />;
}
