/** Lets the arrow keys move the focus among the elements that match `selector`, which stand in rows of `columns`. */
export function stepWithArrows(event: KeyboardEvent, selector: string, from = event.target, columns = 1): void {
  const sideways = columns > 1 ? 1 : 0;
  const step = { ArrowUp: -columns, ArrowDown: columns, ArrowLeft: -sideways, ArrowRight: sideways }[event.key];
  const all = step ? [...document.querySelectorAll<HTMLElement>(selector)] : [];
  const index = all.indexOf(from as HTMLElement);
  if (!step || index < 0) return;
  event.preventDefault();
  all[index + step]?.focus();
}
