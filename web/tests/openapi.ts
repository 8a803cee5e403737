// Checks requests and answers against src/apps/server/openapi.json, as it is in the source tree.
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

import document from "../../src/apps/server/openapi.json";

/** A request body or a response, or a reference to a shared one. */
interface Content {
  $ref?: string;
  description?: string;
  content?: Record<string, unknown>;
}

interface Operation {
  requestBody?: Content;
  responses: Record<string, Content | undefined>;
}

export interface Exchange {
  method: string;
  url: string;
  requestBody?: string | null;
  status: number;
  contentType: string;
  answer: string;
}

const paths: Record<string, Record<string, Operation>> = document.paths;
const sharedResponses: Record<string, Content> = document.components.responses;

/** The statuses that the description of the `default` response lists. */
const defaultStatuses = [401, 403, 413, 429, 500, 503];

const ajv = new Ajv2020({ allowUnionTypes: true, strictTypes: false });
addFormats(ajv);
ajv.addVocabulary(Object.keys(document));
ajv.addSchema(document, "api");

/** Such as "get /api/v1/nodes/{name}". */
export const operationNames = Object.entries(paths).flatMap(([path, operations]) =>
  Object.keys(operations).map((method) => `${method} ${path}`),
);

function findOperation(method: string, url: string) {
  const { pathname } = new URL(url);
  for (const [path, operations] of Object.entries(paths)) {
    const pattern = new RegExp(`^${path.replace(/\{\w+\}/, "[^/]+")}$`);
    const operation = operations[method];
    if (operation && pattern.test(pathname)) return { path, operation };
  }
  throw new Error(`openapi.json has no operation for ${method} ${pathname}`);
}

/** `owner` is the keys that lead from the document's root to a request body or a response. */
function checkJson(owner: string[], text: string, what: string): void {
  const pointer = [...owner, "content", "application/json", "schema"]
    .map((key) => encodeURIComponent(key.replaceAll("/", "~1")))
    .join("/");
  if (ajv.validate(`api#/${pointer}`, JSON.parse(text))) return;
  const faults = (ajv.errors ?? []).map(
    ({ instancePath, message = "", params }) =>
      `${instancePath || "/"} ${message} ${JSON.stringify(params)}`,
  );
  throw new Error(`${what} differs from openapi.json: ${faults.join("; ")}`);
}

/** Throws unless the document allows the exchange. Returns the name of its operation. */
export function checkExchange(exchange: Exchange): string {
  const { status, requestBody } = exchange;
  const method = exchange.method.toLowerCase();
  const { path, operation } = findOperation(method, exchange.url);
  const name = `${method} ${path}`;

  // A body that the server refuses may be wrong on purpose.
  if (requestBody && status < 400) {
    if (!operation.requestBody) throw new Error(`openapi.json gives ${name} no body`);
    checkJson(["paths", path, method, "requestBody"], requestBody, `the body of ${name}`);
  }

  const key = defaultStatuses.includes(status) ? "default" : String(status);
  const response = operation.responses[key];
  if (!response) throw new Error(`openapi.json gives ${name} no status ${status}`);
  const shared = response.$ref?.split("/").at(-1);
  const content = (shared ? sharedResponses[shared] : response)?.content;
  if (!content && exchange.answer === "") return name;

  const [mediaType = ""] = exchange.contentType.split(";");
  if (!content?.[mediaType]) throw new Error(`openapi.json gives ${name} no ${mediaType} answer`);
  if (mediaType === "application/json") {
    const owner = shared
      ? ["components", "responses", shared]
      : ["paths", path, method, "responses", key];
    checkJson(owner, exchange.answer, `the ${status} answer of ${name}`);
  }
  return name;
}
