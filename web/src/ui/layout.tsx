import type { ComponentChildren } from "preact";

import type { Schema } from "../api/types";
import { WithJobLinks } from "./job-link";

interface PageHeadProps {
  title: string;
  lead?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHead({ title, lead, children }: PageHeadProps) {
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        {lead && <p class="soft">{lead}</p>}
      </div>
      <div class="row">{children}</div>
    </div>
  );
}

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Panel({ title, aside, children }: PanelProps) {
  return (
    <section class="panel" aria-label={title}>
      <div class="panel-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Says how a figure is known: measured, estimated or simulated. */
export function Evidence({ of }: { of: Schema<"Evidence"> }) {
  return <span class={`evidence ${of === "simulated" ? of : ""}`}>{of}</span>;
}

interface CardProps {
  label: string;
  value: string;
  detail?: ComponentChildren;
  evidence?: Schema<"Evidence">;
}

export function Card({ label, value, detail, evidence }: CardProps) {
  return (
    <div class="card">
      <div class="card-label">
        {label} {evidence && <Evidence of={evidence} />}
      </div>
      <b>{value}</b>
      <div class="soft small">{detail}</div>
    </div>
  );
}

/** Rows whose value is null or empty are left out. */
export function Facts({ rows }: { rows: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {rows
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Notes({ items }: { items: string[] }) {
  if (items.length === 0) return null;
  return (
    <ul class="notes">
      {items.map((note) => (
        <li key={note}>
          <WithJobLinks text={note} />
        </li>
      ))}
    </ul>
  );
}

/** A bar that repeats the figure beside it; there is none for an unknown share. */
export function Meter({ share }: { share: number | null }) {
  return (
    <span class={`meter ${share === null ? "none" : ""}`} aria-hidden="true">
      <i style={{ width: `${Math.min(share ?? 0, 1) * 100}%` }} />
    </span>
  );
}
