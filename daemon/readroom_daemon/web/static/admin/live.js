import { get } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { failure, loading } from "../common/states.js";

/** An element that polls `path` while it can be seen. It redraws only what has news. */
export function live(path, seconds, draw) {
  const element = h("div", loading());
  let drawn;
  async function poll() {
    const [state, error] = await get(path).then(
      (state) => [state],
      (error) => [error.message, error],
    );
    if (drawn !== JSON.stringify(state)) fill(element, error ? failure(error) : draw(state));
    drawn = JSON.stringify(state);
    later();
  }
  function later() {
    setTimeout(() => element.isConnected && (document.hidden ? later() : poll()), seconds * 1000);
  }
  poll();
  return element;
}
