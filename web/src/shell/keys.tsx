import { useLayoutEffect } from "preact/hooks";

import { hrefAsLeft } from "../lib/route";
import { toggleTheme } from "../lib/theme";
import { Dialog } from "../ui/controls";
import { Facts } from "../ui/layout";
import { type Page, titleOf } from "./pages";

const sequenceMs = 1_500;

function isTyping(event: KeyboardEvent): boolean {
  const field = 'input:not([type="checkbox"]), select, textarea';
  return event.target instanceof Element && event.target.matches(field);
}

/** "g" and then a page's initial goes to that page. */
export function useKeys(pages: Page[], showHelp: () => void): void {
  useLayoutEffect(() => {
    let goUntil = 0;
    const onKey = (event: KeyboardEvent) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (isTyping(event) || document.querySelector("dialog[open]")) return;
      const page = event.timeStamp < goUntil && pages.find(({ name }) => name[0] === event.key);
      goUntil = 0;
      if (page) location.hash = hrefAsLeft(page.name);
      else if (event.key === "g") goUntil = event.timeStamp + sequenceMs;
      else if (event.key === "/")
        document.querySelector<HTMLElement>('main input[type="search"]')?.focus();
      else if (event.key === "t") toggleTheme();
      else if (event.key === "?") showHelp();
      else return;
      event.preventDefault();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [pages]);
}

export function KeysDialog({ pages, onClose }: { pages: Page[]; onClose: () => void }) {
  const keys: [string, string[]][] = [
    ...pages.map((page): [string, string[]] => [titleOf(page), ["g", page.name.charAt(0)]]),
    ["Search", ["/"]],
    ["Light or dark", ["t"]],
    ["In the heat map", ["←", "→", "↑", "↓", "Enter"]],
    ["Close a dialog", ["Esc"]],
  ];
  return (
    <Dialog title="Keys" onClose={onClose}>
      <Facts
        rows={keys.map(([what, each]) => [what, each.map((key, i) => <kbd key={i}>{key}</kbd>)])}
      />
      <div class="row end">
        <button onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}
