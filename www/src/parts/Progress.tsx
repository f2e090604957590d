/** Without `fraction`, it only shows that work goes on. */
export function Progress({ label, fraction }: { label: string; fraction?: number }) {
  return (
    <div class="progress" role="status">
      {fraction === undefined ? <progress aria-label={label} /> : <progress aria-label={label} value={fraction} />}
      <small>{label}</small>
    </div>
  );
}
