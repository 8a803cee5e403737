import { type ComponentChildren, h } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";

const allowedElements = new Set(["svg", "rect", "path", "text", "title"]);
const allowedAttributes =
  /^(x|y|width|height|rx|d|viewBox|role|fill|(stroke|font|text|aria|data)(-[a-z]+)?)$/;

/** Keeps only plain shapes and their text, so that nothing in a dump can become markup. */
function sanitised(node: Node, shown: string): ComponentChildren {
  if (!(node instanceof Element)) return node.textContent;
  if (!allowedElements.has(node.localName)) return null;
  const kept = [...node.attributes].filter(({ name }) => allowedAttributes.test(name));
  const marked = node.getAttribute("data-findings")?.split(" ").includes(shown);
  return h(
    node.localName,
    {
      ...Object.fromEntries(kept.map(({ name, value }) => [name, value])),
      class: marked ? "shown" : "",
    },
    [...node.childNodes].map((child) => sanitised(child, shown)),
  );
}

interface DrawingProps {
  svg: string;
  /** The number of the finding whose devices stand out. */
  shown: number | undefined;
}

export function Drawing({ svg, shown }: DrawingProps) {
  const holder = useRef<HTMLDivElement>(null);
  const root = useMemo(
    () => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement,
    [svg],
  );
  useEffect(() => {
    holder.current?.querySelector(".shown")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [shown]);
  return (
    <div ref={holder} class={`scroll fabric ${shown === undefined ? "" : "dimmed"}`}>
      {sanitised(root, String(shown))}
    </div>
  );
}
