// Chooses the repository, branch and model. Once there is a question, it only names them.

import { get } from "../common/api.js";
import { select } from "../common/controls.js";
import { fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";

export function picker({ repos, me }, target, choose) {
  const control = (label, options, chosen, change) => {
    const onchange = (event) => choose({ ...target, ...change(event.target.value) }, label);
    return select({ "aria-label": label, onchange }, options, chosen);
  };
  const names = new Set([...repos.map((repo) => repo.name), target.repo]);
  const branch = h("span.choice");
  const showBranches = ({ branches, default: usual }) => {
    const chosen = target.ref ?? usual;
    const all = [...new Set([chosen, ...branches])].filter(Boolean);
    if (all.length)
      fill(
        branch,
        icon("branch"),
        control("Branch", all, chosen, (ref) => ({ ref })),
      );
  };
  const element = h(
    "div.picker",
    h(
      "span.choice",
      icon("repo"),
      control("Repository", [...names], target.repo, (repo) => ({ repo, ref: undefined })),
    ),
    branch,
    me.models.length > 1 && control("Model", me.models, target.model, (model) => ({ model })),
  );
  // Opening the session fails for the same causes, and reports them.
  const ready = get(`repos/${encodeURIComponent(target.repo)}/branches`).then(
    showBranches,
    () => {},
  );
  return { element, ready };
}

export function chosen({ repo, ref }) {
  return h(
    "div.picker",
    h("span.choice", icon("repo"), h("strong.clip", repo)),
    ref && h("span.choice", icon("branch"), h("span.clip", ref)),
  );
}
