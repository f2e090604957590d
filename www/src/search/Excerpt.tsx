// The client decides what matches. This only points at the words, and shows the plain text where it cannot find them.

/** What is shown before the first match. */
const LEAD = /.{0,20}$/su;
/** More than two lines can hold. */
const LENGTH = 200;

export function Excerpt({ text, query }: { text: string; query: string }) {
  const whole = text.normalize();
  const words = plain(query.normalize()).split(/\s+/);
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
  const matches = [...plain(whole).matchAll(pattern)];

  const start = whole.slice(0, matches[0]?.index ?? 0).search(LEAD);
  let shown = start;
  const parts = matches
    .filter(({ index }) => index < start + LENGTH)
    .flatMap(({ index, 0: word }) => {
      const before = whole.slice(shown, index);
      shown = index + word.length;
      return [before, <mark key={index}>{whole.slice(index, shown)}</mark>];
    });
  return (
    <bdi class="excerpt">
      {start > 0 && "…"}
      {parts}
      {whole.slice(shown, start + LENGTH)}
    </bdi>
  );
}

/** Without case and accents, and with every letter at its old position. */
export function plain(text: string): string {
  return text.replace(/\p{L}/gu, (letter) => {
    const base = letter.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    return base.length === letter.length ? base : letter;
  });
}
