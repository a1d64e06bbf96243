// Sends files as soon as they are chosen or dropped, and previews again as soon as a column is corrected.
"use strict";

const upload = document.getElementById("upload");
if (upload) {
  const zone = upload.querySelector(".drop");
  const status = zone.querySelector("[role=status]");
  const [files, folder] = upload.querySelectorAll("[type=file]");
  zone.classList.add("live");

  const send = () => {
    const count = files.files.length + folder.files.length;
    status.textContent = count
      ? `Reading ${count} file${count === 1 ? "" : "s"}…`
      : "There are no files in that.";
    if (count) upload.submit();
  };

  const filesIn = async (entry) => {
    if (entry.name.startsWith(".")) return [];
    if (entry.isFile) return [await new Promise((done, fail) => entry.file(done, fail))];
    const reader = entry.createReader();
    const found = [];
    // The browser gives a folder's entries in batches, so read until one is empty.
    for (;;) {
      const entries = await new Promise((done, fail) => reader.readEntries(done, fail));
      if (!entries.length) return found;
      for (const each of entries) found.push(...(await filesIn(each)));
    }
  };

  upload.addEventListener("change", send);
  // A page that Back restores still holds the files chosen earlier, so reload it.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  // Drops are caught on the whole page, because the browser would open a file that missed the box.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry) : [item.getAsFile()];
    });
    try {
      const chosen = new DataTransfer();
      for (const file of (await Promise.all(dropped)).flat()) chosen.items.add(file);
      files.files = chosen.files;
      send();
    } catch {
      status.textContent = "The browser could not open what was dropped. Choose it with a button instead.";
    }
  });
}

// The files are added with the choices that were last previewed, so each change is previewed at once.
const corrections = document.getElementById("corrections");
corrections?.addEventListener("change", () => {
  document.querySelector("#confirm .primary")?.setAttribute("disabled", "");
  corrections.requestSubmit();
});
