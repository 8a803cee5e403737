// The browser restores a position before a page's data has come, when the page is still too short.
history.scrollRestoration = "manual";

const storageKey = (url: string) => `scroll ${new URL(url).hash}`;
const userEvents = ["wheel", "touchstart", "pointerdown", "keydown"];

export function rememberScroll(url: string): void {
  try {
    if (scrollY === 0) sessionStorage.removeItem(storageKey(url));
    else sessionStorage.setItem(storageKey(url), String(scrollY));
  } catch {
    // Where storage is off or full, pages open at their top.
  }
}

function rememberedScroll(): number {
  try {
    return Number(sessionStorage.getItem(storageKey(location.href)));
  } catch {
    return 0;
  }
}

/**
 * Goes to where this address was left, and again as `content` grows, until the user does anything.
 * Returns what stops it.
 */
export function restoreScroll(content: Element): () => void {
  const top = rememberedScroll();
  scrollTo(0, top);
  const observer = new ResizeObserver(() => scrollTo(0, top));
  const listening = new AbortController();
  const stop = () => {
    observer.disconnect();
    listening.abort();
  };
  if (top === 0) return stop;
  observer.observe(content);
  for (const name of userEvents) {
    addEventListener(name, stop, { signal: listening.signal, passive: true });
  }
  return stop;
}

addEventListener("pagehide", () => rememberScroll(location.href));
