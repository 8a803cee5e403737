import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import { apiUrl } from "../api/client";
import { useRemote } from "../api/hooks";
import { Problem } from "../ui/states";
import { Brand, SimulatedLabel } from "./labels";

/** The frame of what shows before there is a session. */
export function SignInFrame({ children }: { children: ComponentChildren }) {
  const health = useRemote(apiUrl("/healthz"));
  return (
    <main class="gate">
      <div class="panel stack">
        <div class="row spread">
          <Brand />
          {health.data?.simulated && <SimulatedLabel />}
        </div>
        {children}
      </div>
    </main>
  );
}

export function SignedOut() {
  useEffect(() => {
    document.title = "Signed out · joulepod";
  }, []);
  return (
    <SignInFrame>
      <h1>You are signed out</h1>
      {location.hash === "#expired" && (
        <Problem message="That login link has been used or has expired." />
      )}
      <p>There are no passwords. On a machine of the cluster, run</p>
      <pre>joulepod login</pre>
      <p class="soft">and open the link that it prints. Each link works once.</p>
    </SignInFrame>
  );
}
