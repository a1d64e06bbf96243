// Drops an expert's drafts of a dialogue once the server has confirmed the save.
// Doing it on the click would lose the marks whenever the save did not get through.
"use strict";
try {
  const prefix = `turnmark:draft:${document.currentScript.dataset.drafts}`;
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefix)) localStorage.removeItem(key);
} catch {
  // Storage is blocked, so there is no draft.
}
