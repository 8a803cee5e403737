import type { ComponentChildren } from "preact";

import { splitAtJobIds } from "../lib/job-ids";
import { href } from "../lib/route";

export function JobLink({ id, children = id }: { id: string; children?: ComponentChildren }) {
  return (
    <a class="job-link" href={href("jobs", id)}>
      {children}
    </a>
  );
}

/** A sentence of the server's, in which each job's id is a link. */
export function WithJobLinks({ text }: { text: string }) {
  return (
    <>
      {splitAtJobIds(text).map((part, index) =>
        index % 2 === 1 ? <JobLink key={index} id={part} /> : part,
      )}
    </>
  );
}
