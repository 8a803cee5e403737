import { useEffect, useRef, useState } from "preact/hooks";

/** A command or a file, with a button that copies it. `what` is "the sbatch line". */
export function Copyable({ what, text }: { what: string; text: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("");
  useEffect(() => setOutcome(""), [text]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // A browser may refuse, and gives a page on plain HTTP no clipboard.
      if (block.current) getSelection()?.selectAllChildren(block.current);
      setOutcome("Selected; copy it from there");
    }
  };
  return (
    <div class="copyable">
      <pre ref={block}>{text}</pre>
      <div class="row end">
        <span class="soft small" aria-live="polite">
          {outcome}
        </span>
        <button type="button" aria-label={`Copy ${what}`} onClick={() => void copy()}>
          Copy
        </button>
      </div>
    </div>
  );
}
