import { Store } from "./store";

type Theme = "light" | "dark";

const key = "joulepod-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

function chosenTheme(): Theme {
  const stored = localStorage.getItem(key);
  return stored === "light" || stored === "dark" ? stored : systemTheme();
}

export const theme = new Store(chosenTheme());

function show(next: Theme): void {
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

/** Switching to the system's theme forgets the choice, so the page follows the system again. */
export function toggleTheme(): void {
  const next = theme.get() === "dark" ? "light" : "dark";
  if (next === systemTheme()) localStorage.removeItem(key);
  else localStorage.setItem(key, next);
  show(next);
}

prefersDark.addEventListener("change", () => show(chosenTheme()));
show(chosenTheme());
