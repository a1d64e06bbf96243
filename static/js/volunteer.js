// Retries a submit until the server has it, and tidies the drafts that editor.js keeps in this browser.
// localStorage holds drafts (unsubmitted marks), an outbox (submits that the server has not yet confirmed)
// and news (messages about submits that were sent in the background).
"use strict";
(() => {
  const DRAFT = "turnmark:draft:";
  const OUTBOX = "turnmark:outbox:";
  const NEWS = "turnmark:news:";
  const KEEP_MS = 30 * 24 * 3600 * 1000;
  const PATIENCE_MS = 30_000;
  const { owner, passageAddress, finished } = document.querySelector("main").dataset;
  const form = document.querySelector("#passage");
  const editor = form?.querySelector(".editor");
  const current = editor?.dataset.draft;

  // Storage may be blocked or full. A submit is then still retried for as long as the page is open.
  function attempt(use) {
    try {
      return use(localStorage);
    } catch {
      return undefined;
    }
  }
  const names = (prefix, start = "") =>
    (attempt(Object.keys) ?? []).filter((key) => key.startsWith(prefix + start)).map((key) =>
      key.slice(prefix.length)
    );
  const get = (key) => attempt((store) => JSON.parse(store.getItem(key)));
  const drop = (key) => attempt((store) => store.removeItem(key));
  const dropAll = (prefix, start) => names(prefix, start).forEach((name) => drop(prefix + name));

  const parcelOf = (from) => ({ action: from.action, body: String(new URLSearchParams(new FormData(from))) });
  const post = ({ action, body }) =>
    fetch(action, {
      method: "POST",
      body: new URLSearchParams(body),
      headers: { Accept: "application/json" },
      signal: AbortSignal.timeout?.(PATIENCE_MS),
    });

  // Resolves to {next}, the address to go on to, once the passage has a stored response. It also has a
  // {notice} if that response is an earlier one with different marks. Resolves to {error} if the marks can
  // never be stored, and to {later} if the submit should be retried.
  async function send(name, parcel) {
    try {
      const reply = await post(parcel);
      const answer = await reply.json();
      if (!(reply.ok ? answer.next : [400, 410].includes(reply.status))) return { later: answer.error ?? "" };
      drop(OUTBOX + name);
      if (reply.status !== 400) drop(DRAFT + name);
      return answer;
    } catch {
      return { later: "" };
    }
  }

  const sleepers = new Set();
  const wake = () => sleepers.forEach((resolve) => resolve());
  addEventListener("online", wake);

  async function deliver(name, parcel, onDelay) {
    for (let pause = 1000;; pause = Math.min(2 * pause, PATIENCE_MS)) {
      const answer = await send(name, parcel);
      if (!("later" in answer)) return answer;
      onDelay?.(answer.later);
      // Spread out, so that a roomful of browsers does not come back at the same instant.
      await new Promise((resolve) => {
        sleepers.add(resolve);
        setTimeout(resolve, pause * (0.5 + Math.random()));
      });
      sleepers.clear();
    }
  }

  function runPassage() {
    const button = form.querySelector(".finish button");
    const words = { ...button.dataset, submit: button.textContent };
    const trouble = form.querySelector("#trouble");
    const confirmation = form.querySelector("[data-unless-satellites]");
    const tell = (name, detail) => editor.dispatchEvent(new CustomEvent(`editor:${name}`, { detail }));
    let sending = false;

    function describe() {
      if (!sending) button.textContent = form.querySelector(".gap:checked") ? words.submit : words.uncut;
      if (confirmation) {
        confirmation.hidden = confirmation.control.disabled = !!form.querySelector(".role:checked");
      }
    }

    // A submit that seemed to fail may have been stored, so the marks must not change while it is retried.
    function lock(locked) {
      sending = editor.querySelector(".transcript").inert = document.querySelector(".skip").hidden = locked;
    }

    function complain(text) {
      trouble.hidden = false;
      if (trouble.textContent !== text) trouble.textContent = text;
      tell("status", words.waiting);
    }

    async function submit(parcel) {
      button.focus();
      lock(true);
      tell("status", button.textContent = words.sending);
      const answer = await deliver(current, parcel, (cause) => {
        complain(`${cause || words.unreachable} ${words.retrying}`);
        button.textContent = words.retry;
      });
      if (answer.next) {
        tell("done");
        location.replace(answer.next);
      } else {
        lock(false);
        complain(answer.error);
        describe();
      }
    }

    // The draft goes only once the site has confirmed the skip.
    async function skip(event) {
      event.preventDefault();
      const failure = event.target.querySelector(".notice");
      failure.hidden = true;
      const answer = await post(parcelOf(event.target)).then((reply) => reply.json()).catch(() => ({}));
      failure.hidden = !!answer.next;
      if (!answer.next) return;
      tell("done");
      drop(DRAFT + current);
      location.replace(answer.next);
    }

    form.addEventListener("editor:changed", describe);
    describe();
    if (!current) return;
    // At the passage's own address, a reload brings back this passage even after its reservation expires.
    history.replaceState(null, "", form.action);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (sending) return wake();
      const parcel = parcelOf(form);
      attempt((store) => store.setItem(OUTBOX + current, JSON.stringify(parcel)));
      submit(parcel);
    });
    document.querySelector("#skip").addEventListener("submit", skip);
    if (get(OUTBOX + current)) submit(get(OUTBOX + current));
  }

  function offerLeftover() {
    const banner = document.querySelector("#leftover");
    const unsent = (name) => name !== current && !get(OUTBOX + name) && get(DRAFT + name)?.marks.length;
    const name = names(DRAFT, `${owner}:`).find(unsent);
    banner.hidden = !name;
    if (!name) return;
    // The page gives the address of passage 1, and a draft's name ends with the id of its own passage.
    banner.querySelector("a").href = passageAddress.replace(/\d+(?=\/$)/, name.split(":").pop());
    banner.querySelector("button").onclick = () => {
      drop(DRAFT + name);
      offerLeftover();
    };
  }

  // What became of marks that were sent in the background and not stored. It stays until it is dismissed.
  function showNews() {
    const banner = document.querySelector("#late-news");
    const [name] = names(NEWS);
    banner.hidden = !name;
    if (!name) return;
    banner.querySelector("span").textContent = get(NEWS + name);
    banner.querySelector("button").onclick = () => {
      drop(NEWS + name);
      showNews();
    };
  }

  async function sendInBackground(name) {
    const { notice, error } = await deliver(name, get(OUTBOX + name));
    if (notice || error) attempt((store) => store.setItem(NEWS + name, JSON.stringify(notice || error)));
    showNews();
  }

  for (const name of names(DRAFT)) if (get(DRAFT + name)?.at < Date.now() - KEEP_MS) drop(DRAFT + name);
  if (finished) drop(`${DRAFT}${owner}:${finished}`);
  if (form) runPassage();
  if (owner) offerLeftover();
  showNews();
  // These may be another volunteer's. That is safe: each has its own ticket, and its marks are not shown.
  for (const name of names(OUTBOX)) if (name !== current) sendInBackground(name);

  for (const leaving of document.querySelectorAll("[data-forgets]")) {
    leaving.addEventListener("submit", () => dropAll(DRAFT, `${leaving.dataset.forgets}:`));
  }
  document.querySelector("[data-erases]")?.addEventListener("submit", ({ target }) => {
    for (const prefix of [DRAFT, OUTBOX, NEWS]) dropAll(prefix, `${target.dataset.erases}:`);
  });
  for (const button of navigator.clipboard ? document.querySelectorAll("[data-copies]") : []) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).value);
      button.textContent = button.dataset.copied;
    });
  }
})();
