import { get } from "./common/api.js";
import { fill, h } from "./common/dom.js";
import { failure } from "./common/states.js";
import { App } from "./shell/app.js";
import { followSignInLink, isSignInLink, restart, signInPage } from "./shell/sign-in.js";
import { applyTheme } from "./shell/theme.js";

async function start() {
  const problem = await followSignInLink();
  const visitor = await get("/visitor");
  if (problem || !visitor.signed_in) {
    return fill(document.body, await signInPage(problem, visitor.signed_in));
  }
  // Reloading leaves nothing of the user's on the screen, and keeps the address for their return.
  addEventListener("signedout", restart);
  const [me, { repos }] = await Promise.all([get("me"), get("repos")]);
  new App(me, repos).mount(document.body);
}

applyTheme();
addEventListener("pageshow", (event) => event.persisted && restart()); // Its sessions have closed.
addEventListener("hashchange", () => isSignInLink() && restart());
start().catch((error) => fill(document.body, h("main.doorway", failure(error, restart))));
