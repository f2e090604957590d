/** Strokes on a 24 by 24 grid. */
const paths = {
  archive: "M4 4h16v5H4zM5.5 9v11h13V9M10 13h4",
  back: "M20 12H5M11 5l-7 7 7 7",
  bell: "M4.5 17h15L18 14v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  block: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM5.7 5.7l12.6 12.6",
  chat: "M12 3.5a8.5 8.5 0 0 1 0 17H3.5V12A8.5 8.5 0 0 1 12 3.5z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5V12l3 2",
  close: "M6 6l12 12M18 6L6 18",
  compose: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  copy: "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
  device: "M5 5h14v11H5zM2.5 19.5h19",
  down: "M6 9.5l6 6 6-6",
  eye: "M2.5 12c4.5-8.5 14.5-8.5 19 0-4.5 8.5-14.5 8.5-19 0zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5.5M12 7.6v.1",
  key: "M8 11.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.3 12.7L20 4M16.5 7.5l3 3",
  language: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18z",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  lock: "M5.5 10.5h13V20h-13zM8.5 10.5v-3a3.5 3.5 0 0 1 7 0v3",
  more: "M5 12a.6.6 0 1 0 0-.1M11.4 12a.6.6 0 1 0 0-.1M17.8 12a.6.6 0 1 0 0-.1",
  muted: "M15 17H4.5L6 14v-4l.3-2M9.5 4.5A6 6 0 0 1 18 10v3M10 20.5h4M3.5 4l17 17",
  next: "M9.5 6l6 6-6 6",
  notes: "M6.5 4h11v16.5L12 16.5l-5.5 4z",
  room: "M9 5a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 9 5zM3 19.5c.5-6.5 11.5-6.5 12 0M15.5 5.3a3.2 3.2 0 0 1 0 5.8M18 15c1.7.8 2.8 2.3 3 4.5",
  send: "M12 19.5V5M5.5 11.5L12 5l6.5 6.5",
  settings:
    "M9.8 5.6 10 2.7 14 2.7 14.2 5.6 16.5 6.9 19.1 5.6 21 9.1 18.7 10.7 18.7 13.3 21 14.9 19.1 18.4 16.5 17.1 14.2 18.4 14 21.3 10 21.3 9.8 18.4 7.5 17.1 4.9 18.4 3 14.9 5.3 13.3 5.3 10.7 3 9.1 4.9 5.6 7.5 6.9zM12 9.2a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6z",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7.5 7.5 0 0 0 20 14.5z",
  trash: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
  warning: "M12 4l9.5 16h-19zM12 10.5v4M12 17.2v.1",
};

export type IconName = keyof typeof paths;

/** Decoration, unless it has a label. */
export function Icon({ name, label }: { name: IconName; label?: string }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" role="img" aria-label={label} aria-hidden={!label}>
      <path d={paths[name]} />
    </svg>
  );
}
