import { useRef } from "preact/hooks";
import { Icon } from "../parts/Icon";
import { attempt } from "../parts/toast";
import { formatSize } from "../strings/sizes";
import { type Control, controlOf, type FileProps } from "./control";
import { frameOf, Photo } from "./Photo";

/** The file in a message. All of it is one button. */
export function Attachment(props: FileProps) {
  const { file, tabIndex } = props;
  const button = useRef<HTMLButtonElement>(null);
  const control = controlOf(props, () => !!button.current?.isConnected);
  const picture = file.type.startsWith("image/") && file.picture;
  return (
    <div class="attachment">
      <button
        ref={button}
        type="button"
        class={picture ? "picture" : "file"}
        style={picture ? frameOf(picture) : undefined}
        title={control.label}
        tabIndex={tabIndex}
        onClick={() => attempt(async () => control.press())}
      >
        <span class="for-readers">{control.label} </span>
        {picture ? <Photo {...props} picture={picture} control={control} /> : <Card file={file} control={control} />}
      </button>
      {control.fraction !== undefined && <progress class="thin" aria-label={file.name} value={control.fraction} />}
      <small role="status">{control.problem}</small>
    </div>
  );
}

function Card({ file, control }: { file: FileProps["file"]; control: Control }) {
  return (
    <>
      <span class="disc">
        <Icon name={control.icon} />
      </span>
      <span class="file-text">
        <bdi>{file.name}</bdi>
        <small>{formatSize(file.size)}</small>
      </span>
    </>
  );
}
