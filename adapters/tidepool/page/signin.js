// A ticket in the URL buys a key, which opens the sockets.

const stored = "tidepool.key";

export const key = () => localStorage.getItem(stored);

/** Resolves to the key that a ticket or a key is good for, or to "". It rejects if the daemon does not answer. */
async function exchange(body) {
  const response = await fetch("/signin", { method: "POST", body });
  if (!response.ok) throw new Error(`signing in failed with status ${response.status}`);
  return response.text();
}

/** Spends the ticket in the URL, if there is one. */
export async function takeTicket() {
  const ticket = location.hash.match(/^#ticket=(.*)/)?.[1];
  if (ticket === undefined) return;
  history.replaceState(null, "", "/#/chat");
  const bought = await exchange(ticket).catch(() => "");
  if (bought) localStorage.setItem(stored, bought);
}

/** Drops a key that the daemon no longer takes. What was typed is kept for the next sign-in. */
export async function checkKey() {
  const offered = key();
  if (offered && (await exchange(offered).catch(() => offered))) return;
  if (key() === offered) localStorage.removeItem(stored);
  location.reload();
}

export function signOut() {
  localStorage.clear();
  sessionStorage.clear();
  location.reload();
}

// Another tab has signed in or out.
addEventListener("storage", (event) => {
  if (event.key === null) signOut();
  else if (event.key === stored && !(event.oldValue && event.newValue)) location.reload();
});
