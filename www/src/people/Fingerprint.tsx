/** Four rows of four groups on every screen, so that two people can compare them line by line. */
export function Fingerprint({ value }: { value: string }) {
  return <code class="fingerprint">{value.replace(/((?:\S+ ){3}\S+) /g, "$1\n")}</code>;
}
