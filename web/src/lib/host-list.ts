const maxHosts = 20_000;

/** "dgx[001-003,007]" for those four nodes, as Slurm would write them. */
export function compressHosts(names: Iterable<string>): string {
  const families = new Map<string, { prefix: string; numbers: string[] }>();
  for (const name of names) {
    const [, prefix = name, digits = ""] = /^(.*?)(\d{1,9})$/.exec(name) ?? [];
    const key = `${prefix} ${digits.length}`;
    const family = families.get(key) ?? { prefix, numbers: [] };
    family.numbers.push(digits);
    families.set(key, family);
  }
  return [...families.values()]
    .map(({ prefix, numbers }) =>
      numbers.length === 1 ? prefix + numbers.join() : `${prefix}[${ranges(numbers.sort())}]`,
    )
    .join();
}

function ranges(sorted: string[]): string {
  const spans: [string, string][] = [];
  for (const digits of sorted) {
    const last = spans.at(-1);
    if (last && Number(last[1]) + 1 === Number(digits)) last[1] = digits;
    else spans.push([digits, digits]);
  }
  return spans.map(([low, high]) => (low === high ? low : `${low}-${high}`)).join();
}

/** The names in a Slurm host list, up to a limit. What does not parse is kept as it is. */
export function expandHosts(list: string): string[] {
  const names: string[] = [];
  const expand = (pattern: string) => {
    const [, before = "", inside, after = ""] = /^([^[]*)\[([\d,-]+)\](.*)$/.exec(pattern) ?? [];
    if (inside === undefined) names.push(pattern);
    for (const range of inside?.split(",") ?? []) {
      const [low = "", high = low] = range.split("-");
      for (let n = Number(low); n <= Number(high) && names.length < maxHosts; n++) {
        expand(before + String(n).padStart(low.length, "0") + after);
      }
    }
  };
  for (const pattern of list.match(/(?:\[[^\]]*\]|[^,])+/g) ?? []) expand(pattern);
  return names;
}
