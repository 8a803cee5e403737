import type { ComponentChildren } from "preact";
import {
  useEffect,
  useErrorBoundary,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "preact/hooks";

import { apiUrl, messageOf, send, session as sessionStore, unansweredSince } from "../api/client";
import type { Session } from "../api/types";
import { useAction } from "../api/hooks";
import { hrefAsLeft, route } from "../lib/route";
import { restoreScroll } from "../lib/scroll";
import { useStore } from "../lib/store";
import { toggleTheme } from "../lib/theme";
import { ChangeTracker } from "../pages/changes/change-tracker";
import { IconButton } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Empty, Problem } from "../ui/states";
import { KeysDialog, useKeys } from "./keys";
import { Brand, ConnectionStatus, OfflineBanner, SimulatedLabel } from "./labels";
import { pages, pagesFor, titleOf } from "./pages";

/** Catches a page's exception, so that the navigation keeps working. */
function Boundary({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary() as [unknown, () => void];
  if (!error) return <>{children}</>;
  return (
    <Problem message={`This page could not be shown: ${messageOf(error)}`}>
      <button onClick={retry}>Try again</button>
    </Problem>
  );
}

function NoPage({ name }: { name: string }) {
  return pages.some((page) => page.name === name) ? (
    <Empty title="Your role cannot open this page">It is for administrators and viewers.</Empty>
  ) : (
    <Empty title="There is no such page">
      <a href="#/">Go to the first page</a>
    </Empty>
  );
}

export function Shell({ session }: { session: Session }) {
  const here = useStore(route);
  const lostSince = useStore(unansweredSince);
  const allowed = useMemo(() => pagesFor(session.role), [session.role]);
  const page = here.page === "" ? allowed[0] : allowed.find(({ name }) => name === here.page);
  const place = `${here.page}/${here.item}`;
  const main = useRef<HTMLElement>(null);
  const [help, setHelp] = useState(false);
  const signOut = useAction();
  useKeys(allowed, () => setHelp(true));

  useEffect(() => {
    const parts = [
      here.item,
      page && titleOf(page),
      session.simulated ? "joulepod (simulated)" : "joulepod",
    ];
    document.title = parts.filter(Boolean).join(" · ");
  }, [place, page]);

  // After a change of page, Tab starts from the top of the new one.
  useLayoutEffect(() => {
    if (!main.current) return;
    main.current.focus({ preventScroll: true });
    return restoreScroll(main.current);
  }, [place]);

  const leave = async () => {
    await send("delete", apiUrl("/api/v1/session"));
    sessionStore.set(null);
  };

  return (
    <div class={lostSince === null ? "" : "offline"}>
      <header class="top">
        <div class="top-row">
          <Brand />
          <nav aria-label="Pages">
            {allowed.map((each) => (
              <a
                key={each.name}
                href={hrefAsLeft(each.name)}
                aria-current={each === page ? "page" : undefined}
              >
                <Icon name={each.name} /> {titleOf(each)}
              </a>
            ))}
          </nav>
          {session.simulated && <SimulatedLabel />}
          <ConnectionStatus />
          <div class="tools">
            <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
            <IconButton icon="keys" label="Show the keys" onClick={() => setHelp(true)} />
            <IconButton icon="leave" label="Sign out" onClick={() => signOut.run(leave)} />
          </div>
        </div>
        {lostSince !== null && <OfflineBanner since={lostSince} />}
      </header>
      <main class="page stack" ref={main} tabIndex={-1}>
        <Problem message={signOut.error && `Could not sign out: ${signOut.error}`} />
        <ChangeTracker />
        <Boundary key={place}>{page ? page.show(here) : <NoPage name={here.page} />}</Boundary>
      </main>
      <footer class="page soft small">
        Signed in as {session.user} ({session.role}) · joulepod {session.version} · times are in UTC
      </footer>
      {help && <KeysDialog pages={allowed} onClose={() => setHelp(false)} />}
    </div>
  );
}
