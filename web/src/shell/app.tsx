import { useEffect } from "preact/hooks";

import { apiUrl, session } from "../api/client";
import type { Session } from "../api/cluster";
import { useRemote } from "../api/hooks";
import { useStore } from "../lib/store";
import { Loaded } from "../ui/states";
import { Shell } from "./shell";
import { Gate, SignedOut } from "./signed-out";

const heartbeatMs = 5_000;
// Reports may be slow, so it is this cheap request that notices a server that hangs.
const heartbeatLimitMs = 8_000;

export function App() {
  const current = useStore(session);
  // Asking again notices a lost server or an ended session on pages that do not poll.
  const asked = useRemote<Session>(
    current === null ? null : apiUrl("session"),
    heartbeatMs,
    heartbeatLimitMs,
  );
  useEffect(() => {
    if (asked.data && JSON.stringify(asked.data) !== JSON.stringify(session.get()))
      session.set(asked.data);
  }, [asked.data]);

  if (current === null) return <SignedOut />;
  if (current) return <Shell session={current} />;
  return (
    <Gate>
      <Loaded from={asked} what="the console">
        {() => null}
      </Loaded>
    </Gate>
  );
}
