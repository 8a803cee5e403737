import { useEffect } from "preact/hooks";

import { apiUrl, session } from "../api/client";
import { useRemote } from "../api/hooks";
import { useStore } from "../lib/store";
import { Loaded } from "../ui/states";
import { Shell } from "./shell";
import { SignInFrame, SignedOut } from "./signed-out";

const heartbeatMs = 5_000;
// Other requests may be slow, so only this cheap one has a short timeout, to notice a hung server.
const heartbeatTimeoutMs = 8_000;

export function App() {
  const current = useStore(session);
  // Polling notices a lost server or an ended session on pages that do not refresh.
  const remote = useRemote(
    current === null ? null : apiUrl("/api/v1/session"),
    heartbeatMs,
    heartbeatTimeoutMs,
  );
  useEffect(() => {
    if (remote.data && JSON.stringify(remote.data) !== JSON.stringify(session.get()))
      session.set(remote.data);
  }, [remote.data]);

  if (current === null) return <SignedOut />;
  if (current) return <Shell session={current} />;
  return (
    <SignInFrame>
      <Loaded from={remote} what="the console">
        {() => null}
      </Loaded>
    </SignInFrame>
  );
}
