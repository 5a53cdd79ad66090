// Tabs on one conversation share its session, so each says here when it has a question under way.
// Unlike locks and messages, this storage can be read as a tab closes, and over plain HTTP.

/** Returns a function that takes the mark away. */
export function markAsking(session) {
  const key = `asking ${session} ${Math.random()}`;
  localStorage.setItem(key, "");
  return () => localStorage.removeItem(key);
}

export function isAsking(session) {
  return Object.keys(localStorage).some((key) => key.startsWith(`asking ${session} `));
}
