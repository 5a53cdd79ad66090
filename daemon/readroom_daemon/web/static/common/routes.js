// The address's fragment says what is shown, so no file name or search reaches a proxy's log.

export function currentRoute() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [name, id] = path.split("/");
  return { name, id, values: Object.fromEntries(new URLSearchParams(search)) };
}

export function navigate(address, state = null) {
  history.pushState(state, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function isPlainClick(event) {
  return !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
}
