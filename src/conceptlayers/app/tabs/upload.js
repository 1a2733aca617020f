// Sends the file of upload.html, first for its columns and then for its themes. Gradio supplies
// `element`, and `props.value` is the visitor's revisions.

const form = element.querySelector("form");
const [columns, result] = [".choices", ".found"].map((name) => element.querySelector(name));
const notice = (name) => element.querySelector(`template.${name}`).innerHTML;
let asked; // the `settings` of the themes that are shown

function settings() {
  const chosen = [...form.querySelectorAll("select")].map((select) => select.value);
  return JSON.stringify([chosen, form.concepts?.value === "model" && props.value]);
}

function markOutdated() {
  const outdated = Boolean(result.querySelector("iframe")) && settings() !== asked;
  element.querySelector(".outdated").hidden = !outdated;
  result.inert = outdated;
}

async function send(address, place) {
  asked = settings();
  markOutdated();
  const body = new FormData(form);
  body.set("revisions", props.value);
  if (body.get("file").size > Number(form.dataset.limit)) {
    result.innerHTML = notice("large");
    return;
  }
  result.innerHTML = notice(address);
  form.firstElementChild.disabled = true; // So no answer can arrive for an earlier file.
  try {
    const response = await fetch(address, { method: "POST", body, headers: { "X-Conceptlayers": "page" } });
    const answer = await response.text();
    result.innerHTML = "";
    (response.ok ? place : result).innerHTML = answer;
  } catch {
    result.innerHTML = notice("lost");
  }
  form.firstElementChild.disabled = false;
  markOutdated();
}

form.file.addEventListener("change", () => {
  columns.innerHTML = "";
  send("columns", columns);
});

form.addEventListener("change", markOutdated);
watch("value", markOutdated);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send("themes", result);
});
