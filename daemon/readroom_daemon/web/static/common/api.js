// Requests to the daemon. A path with no leading slash is under /api/v1.

export class Problem extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const UNREACHABLE = {
  code: "unreachable",
  message: "Readroom cannot be reached. Check your connection, then try again.",
};

export function isAbort(error) {
  return error.name === "AbortError";
}

function unreachable(error) {
  throw isAbort(error) ? error : new Problem(UNREACHABLE);
}

export function query(values) {
  const text = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return text && `?${text.replaceAll("%2F", "/")}`;
}

async function send(method, path, body, { accept = "application/json", ...options }) {
  const response = await fetch(path.startsWith("/") ? path : `/api/v1/${path}`, {
    method,
    headers: { Accept: accept, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    ...options,
  }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401 && !path.startsWith("/")) dispatchEvent(new Event("signedout"));
  throw new Problem((await response.json().catch(unreachable)).error ?? UNREACHABLE);
}

export async function request(method, path, body, options = {}) {
  const response = await send(method, path, body, options);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

export function get(path, values = {}) {
  return request("GET", path + query(values));
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) return;
    const blocks = (unfinished + value).split("\n\n");
    unfinished = blocks.pop();
    for (const block of blocks) {
      const event = /^event: (\w+)\ndata: (.*)$/s.exec(block);
      if (event) yield [event[1], JSON.parse(event[2])];
    }
  }
}

/** Passes events to `listen`, and returns the one that is named `last`. */
export async function stream(path, body, { last, listen, signal }) {
  const response = await send("POST", path, body, { accept: "text/event-stream", signal });
  let result;
  for await (const [name, data] of events(response)) {
    if (name === "error") throw new Problem(data.error);
    if (name === last) result = data;
    else listen(name, data);
  }
  if (!result) throw new Problem(UNREACHABLE);
  return result;
}
