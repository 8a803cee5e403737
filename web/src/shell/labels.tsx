import { useEffect, useState } from "preact/hooks";

import { unansweredSince } from "../api/client";
import { clock, second } from "../lib/format";
import { useStore } from "../lib/store";
import { Icon } from "../ui/icon";

export function Brand() {
  return (
    <span class="brand">
      <img src="/icon.svg" alt="" width={26} height={26} /> joulepod
    </span>
  );
}

export function SimulatedLabel() {
  return (
    <span
      class="simulated-label"
      title="These GPUs and jobs are simulated: no real energy is measured."
    >
      Simulated cluster
    </span>
  );
}

/** With a clock that ticks, which shows that the page has not frozen. */
export function ConnectionStatus() {
  const lost = useStore(unansweredSince) !== null;
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span class={`pulse ${lost ? "lost" : ""}`}>
      <b>{lost ? "Offline" : "Live"}</b> <time>{clock(now / 1000)} UTC</time>
    </span>
  );
}

export function OfflineBanner({ since }: { since: number }) {
  return (
    <div class="lost-banner" role="alert">
      <Icon name="error" />
      <span>
        <b>The server is not answering.</b> What you see is from {second(since / 1000)} UTC. Trying
        again…
      </span>
    </div>
  );
}
