// The server words an error once, for the API and the command line. This puts it in the console's
// terms.
import { capitalised } from "./format";

/** The label of each field or button of a form, by its key in the request. */
export type FieldLabels = Readonly<Record<string, string>>;

const leadingKey = /^([a-z][a-z_]*): /;
const flag = /(?<![\w-])(give |add )?--([a-z][a-z-]*)/g;
const commandOrRoute = /(?<![\w-])joulepod [a-z]|\/api\/|\[(layout|training|inference)\]/;

/** The key of the field that a message is about. The server starts such a message with it. */
export function faultyField(message: string | undefined, labels: FieldLabels): string | undefined {
  const key = leadingKey.exec(message ?? "")?.[1];
  return key !== undefined && Object.hasOwn(labels, key) ? key : undefined;
}

export function inConsoleWords(message: string, labels: FieldLabels = {}): string {
  const labelOf = (name: string) => {
    const key = name.replaceAll("-", "_");
    return Object.hasOwn(labels, key) ? labels[key] : undefined;
  };
  const named = (name: string) => `“${labelOf(name) ?? capitalised(name.replace(/[-_]/g, " "))}”`;
  const canBeFollowed = (remedy: string) =>
    !commandOrRoute.test(remedy) &&
    [...remedy.matchAll(flag)].every((each) => labelOf(each[2] ?? ""));

  // What the user typed is in quotation marks, and must come through as it is.
  const quotes: string[] = [];
  const bare = message
    .replace(/ \([^()]* in the API\)/g, "")
    .replace(/"(?:[^"\\]|\\.)*"/g, (quote) => `"${quotes.push(quote) - 1}"`)
    .replace(/^the body: /, "");
  const [fault = "", ...remedies] = bare.split(/(?=; |, or |\. )/);
  return (fault + remedies.filter(canBeFollowed).join(""))
    .replace(leadingKey, (_lead, key: string) => `${labelOf(key) ?? key.replaceAll("_", " ")}: `)
    .replace(
      flag,
      (_flag, verb: string | undefined, name: string) => (verb ? "use " : "") + named(name),
    )
    .replace(/\b([a-z][a-z_]*) = /g, (_setting, key: string) => `${named(key)} set to `)
    .replace(/\b[a-z]+(_[a-z]+)+\b/g, (word) => (labelOf(word) ? named(word) : word))
    .replace(/"(\d+)"/g, (mark, index: string) => quotes[Number(index)] ?? mark);
}
