import { get, request } from "../common/api.js";
import { action, field } from "../common/controls.js";
import { fill, h, setTitle } from "../common/dom.js";
import { words } from "../common/format.js";
import { LOGO } from "../common/icons.js";
import { failure } from "../common/states.js";

const LINK = /^#(invite|sign-in-error)=([\w-]*)/;
const RETURN_TO = "return-to";

export function isSignInLink() {
  return LINK.test(location.hash);
}

export function restart() {
  location.reload();
}

/** Acts on an invite, or on the return from single sign-on. Gives the problem, if there is one. */
export async function followSignInLink() {
  const [, kind, code] = LINK.exec(location.hash) ?? [];
  const wanted = sessionStorage.getItem(RETURN_TO);
  sessionStorage.removeItem(RETURN_TO);
  if (kind || (wanted && !location.hash)) history.replaceState(null, "", `/${wanted ?? ""}`);
  if (kind === "invite")
    return request("POST", "/auth/invite", { code }).then(
      () => null,
      (e) => e,
    );
  if (kind)
    return new Error(`Single sign-on failed (${words(code)}). Try again, or tell an admin.`);
}

function tokenForm(problems, primary) {
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    autofocus: primary,
  });
  const submit = () =>
    request("POST", "/auth/token", { token: input.value.trim() }).then(restart, (error) => {
      fill(problems, failure(error));
      input.select();
    });
  const button = h(primary ? "button.primary" : "button", "Sign in");
  return h("form", { onsubmit: action(submit) }, field("Access token", input), button);
}

function singleSignOn() {
  const onclick = () => sessionStorage.setItem(RETURN_TO, location.hash);
  return [
    h("a.button.primary", { href: "/auth/oidc/start", onclick }, "Continue with single sign-on"),
    h("p.muted", "or"),
  ];
}

export async function signInPage(problem, signedIn) {
  setTitle("Sign in");
  const { oidc } = await get("/auth/methods");
  const problems = h("div.problems", problem && failure(problem));
  return h(
    "main.doorway",
    h("img", { src: LOGO, alt: "", width: 48, height: 48 }),
    h("h1", "Sign in to Readroom"),
    h("p.muted", "Ask about your team’s code, and check the sources."),
    h("div.card", problems, oidc && singleSignOn(), tokenForm(problems, !oidc)),
    signedIn
      ? h("a", { href: "/" }, "You are already signed in. Continue")
      : h("p.muted", "No token? Ask an admin for an invite link."),
  );
}
