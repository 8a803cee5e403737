// Slurm's are 4711, an array's 4711_3 and a heterogeneous job's 4711+1. Kubernetes' end in eight
// hexadecimal digits, as research.train_job-3f2a9c1b does.
const jobId = /(?<=\b[Jj]ob )([a-z0-9][\w.-]*-[0-9a-f]{8}|\d+(?:[_+]\d+)?)(?![\w%+-]|[.,]\d)/;

/** The parts at odd places are the ids that follow the word "job". */
export function splitAtJobIds(text: string): string[] {
  return text.split(jobId);
}
