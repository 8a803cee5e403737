export function JobState({ state }: { state: string }) {
  return (
    <span class={`badge ${state === "RUNNING" ? "running" : ""}`}>
      {state.toLowerCase().replaceAll("_", " ")}
    </span>
  );
}
