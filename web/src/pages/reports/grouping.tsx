import { setQuery } from "../../lib/route";
import { Select } from "../../ui/controls";
import { groupKinds } from "../groups/kinds";

const calendarKeys = ["month", "week", "day"];
const allKeys = [
  ...["account", "user", "partition", "profile", "node", "group", "cluster"],
  ...calendarKeys,
];
/** One for each key that the server takes. */
const labels = ["Group by", "Second key", "Third key", "Fourth key"];

/** A key is used once, and only one is of the calendar. */
function mayFollow(earlier: string[], key: string): boolean {
  const isDated = earlier.some((each) => calendarKeys.includes(each));
  return !earlier.includes(key) && !(isDated && calendarKeys.includes(key));
}

export function Grouping({ keys, kind }: { keys: string[]; kind: string }) {
  const choose = (place: number, key: string) => {
    const kept: string[] = [];
    for (const each of [...keys.slice(0, place), key, ...keys.slice(place + 1)]) {
      if (each !== "" && mayFollow(kept, each)) kept.push(each);
    }
    setQuery({ by: kept.join(",") });
  };
  return (
    <>
      {labels.slice(0, keys.length + 1).map((label, place) => {
        const offered = allKeys.filter((key) => mayFollow(keys.slice(0, place), key));
        return (
          <Select
            key={label}
            label={label}
            value={keys[place] ?? ""}
            options={place === 0 ? offered : [["", "None"], ...offered]}
            onChange={(key) => choose(place, key)}
          />
        );
      })}
      {keys.includes("group") && (
        <Select
          label="Kind of group"
          value={kind}
          options={[["", "Smallest of any"], ...groupKinds]}
          onChange={(next) => setQuery({ kind: next })}
        />
      )}
    </>
  );
}
