// One conversation's session. The daemon ends idle ones, so it is opened again whenever needed.

import { request, stream } from "../common/api.js";

export class Session {
  /** What the daemon said of the latest opening. */
  info = null;
  #target;
  #listener;
  #opening = null;
  #cancel = null;
  #id = null;

  /** `listener` has `progressed(progress)`, `opened(info, earlier)` and `failed(error)`. */
  constructor(target, listener) {
    this.#target = target;
    this.#listener = listener;
  }

  open() {
    this.#opening ??= this.#open();
    return this.#opening;
  }

  close() {
    this.#cancel?.abort();
    if (this.#id) {
      // If this fails, the session has already ended or soon idles out.
      request("DELETE", `sessions/${this.#id}?wait=false`, undefined, { keepalive: true }).catch(() => {});
    }
    this.#opening = this.#id = null;
  }

  tool(name, values, signal) {
    return this.call(`tools/${name}`, values, signal);
  }

  call(route, values, signal) {
    return this.#use((path) => request("POST", `${path}/${route}`, values, { signal }), signal);
  }

  async ask(question, listen, signal) {
    const options = { last: "answer", listen, signal };
    const answer = await this.#use((path) => stream(`${path}/questions`, { question }, options), signal);
    const { conversation, model } = this.info;
    if (conversation) this.#target = { conversation, model };
    return answer;
  }

  async #use(work, signal) {
    const opening = this.open();
    const id = await unlessAborted(opening, signal);
    try {
      return await work(`sessions/${id}`);
    } catch (error) {
      if (error.code !== "session_not_found") throw error;
      if (this.#opening === opening) this.#opening = this.#id = null;
      return work(`sessions/${await unlessAborted(this.open(), signal)}`);
    }
  }

  async #open() {
    const { signal } = (this.#cancel = new AbortController());
    const listen = (_, progress) => this.#listener.progressed(progress);
    const earlier = this.info;
    try {
      this.info = await stream("sessions", this.#target, { last: "session", listen, signal });
    } catch (error) {
      if (!signal.aborted) {
        this.#opening = null;
        this.#listener.failed(error);
      }
      throw error;
    }
    this.#id = this.info.id;
    this.#listener.opened(this.info, earlier);
    return this.#id;
  }
}

function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    signal?.addEventListener("abort", () => reject(signal.reason));
    promise.then(resolve, reject);
  });
}
