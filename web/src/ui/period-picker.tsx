import { useLayoutEffect, useState } from "preact/hooks";

import { type Days, daysOf, lastSevenDays, periodOptions, rangeText } from "../lib/periods";
import { Select, TextField } from "./controls";

const ownDates = "dates";
// A year that is being typed passes through 0002 and 0020.
const earliestDay = "1970-01-01";

interface RangeProps {
  days: Days;
  onChange: (period: string) => void;
}

/** Dates are passed on only while they make a period. */
function DayRange({ days, onChange }: RangeProps) {
  const [draft, setDraft] = useState(days);
  useLayoutEffect(() => setDraft(days), [days.first, days.last]);
  const edit = (next: Days) => {
    setDraft(next);
    if (next.first >= earliestDay && daysOf(rangeText(next))) onChange(rangeText(next));
  };
  return (
    <>
      <TextField
        type="date"
        label="First day"
        value={draft.first}
        onInput={(first) => edit({ ...draft, first })}
      />
      <TextField
        type="date"
        label="Last day"
        value={draft.last}
        onInput={(last) => edit({ ...draft, last })}
      />
      {draft.last >= earliestDay && draft.last < draft.first && (
        <p class="caveat" role="alert">
          The last day is before the first, so the earlier dates still hold.
        </p>
      )}
    </>
  );
}

interface PeriodPickerProps {
  value: string;
  /** Choices that only this page has. */
  more?: [string, string][];
  onChange: (period: string) => void;
}

export function PeriodPicker({ value, more = [], onChange }: PeriodPickerProps) {
  const now = new Date();
  const days = daysOf(value);
  const isRange = days !== undefined && value === rangeText(days);
  return (
    <>
      <Select
        label="Period"
        value={isRange ? ownDates : value}
        options={[...more, ...periodOptions(now), [ownDates, "Choose dates…"]]}
        onChange={(next) =>
          onChange(next === ownDates ? rangeText(days ?? lastSevenDays(now)) : next)
        }
      />
      {isRange && <DayRange days={days} onChange={onChange} />}
    </>
  );
}
