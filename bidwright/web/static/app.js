// What forms and links cannot do alone: dropping files, and showing that something is under way.
const importForm = document.querySelector("form#import");

function notify(text) {
  const notice = Object.assign(document.createElement("p"), { className: "banner bad", textContent: text });
  document.querySelector("#notices").replaceChildren(notice);
}

if (importForm) {
  const { files, key } = importForm.elements;
  const newAccount = importForm.querySelector("[data-new-account]");

  const askForAccount = () => {
    newAccount.disabled = newAccount.hidden = Boolean(key?.value);
    for (const field of newAccount.querySelectorAll("[data-required]")) field.required = true;
  };
  const checkSize = () => {
    const size = [...files.files].reduce((sum, file) => sum + file.size, 0);
    const largest = Number(files.dataset.largest);
    files.setCustomValidity(size > largest ? `These files are over ${largest / 2 ** 20} MB together.` : "");
    return files.reportValidity();
  };

  if (newAccount) {
    askForAccount();
    key?.addEventListener("change", askForAccount);
  }
  files.addEventListener("change", checkSize);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    files.files = event.dataTransfer.files;
    if (!checkSize()) return;
    if ("atOnce" in importForm.dataset) importForm.requestSubmit();
    else (key ?? importForm.elements.name).focus();
  });
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  // A bid typed just before the download must be in the sheet, so its edit is waited for.
  if (document.querySelector("[data-edits].htmx-request")) {
    event.preventDefault();
    const waiting = setInterval(() => {
      if (document.querySelector("[data-edits].htmx-request")) return;
      clearInterval(waiting);
      const refusal = document.querySelector("tr [role=alert], #notices p");
      if (refusal) form.ariaBusy = null;
      else form.submit();
      refusal?.scrollIntoView({ block: "center" });
    }, 50);
  }
});
addEventListener("change", ({ target }) => {
  if (!target.matches("[data-all]")) return;
  for (const box of target.closest("[data-choices]").querySelectorAll("[name=include]")) box.checked = target.checked;
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.ariaBusy = null;
});

addEventListener("htmx:beforeRequest", () => document.querySelector("#notices").replaceChildren());
addEventListener("htmx:sendError", () => notify("Bidwright's server cannot be reached. Is it still running?"));
// The field must not go on showing a bid that was refused.
addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.matches("[data-edits]") && detail.xhr.status !== 200) detail.elt.reset();
});
addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id === "chat") document.querySelector("#message").focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  document.querySelector(".menu[open]")?.removeAttribute("open");
  document.querySelector("#notices").replaceChildren();
});
document.querySelector("[data-back]")?.addEventListener("click", (event) => {
  if (!document.referrer) return;
  event.preventDefault();
  history.back();
});
if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward") {
  document.querySelector("[data-start]")?.click();
}
