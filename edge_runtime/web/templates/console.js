"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function call(method, url, body, { polling = false } = {}) {
  const headers = { "X-CSRF-Token": document.body.dataset.csrf, ...(polling && { "X-Polling": "1" }) };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(url, { method, headers, body }).catch(() => {
    throw new Error("The terminal does not answer.");
  });
  if (response.status === 401) location = "/login";
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

const poll = async (url) => (await call("GET", url, undefined, { polling: true })).json();

async function repeat(milliseconds, work) {
  for (;; await pause(milliseconds)) if (!document.hidden) await work();
}

function tell(where, text, mood = "") {
  Object.assign(one("output", where), { textContent: text, className: mood });
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // strings become text, never markup
  return made;
}

// A form's fields as JSON. An empty one is null, or with data-optional it is left out.
function fields(form) {
  const values = JSON.parse(form.dataset.body ?? "{}");
  for (const field of all("[name]", form)) {
    const { name, type, value, checked, dataset } = field;
    if (type === "checkbox" && "list" in dataset) values[name] = [...(values[name] ?? []), ...(checked ? [value] : [])];
    else if (type === "checkbox" && ["on", "true"].includes(value)) values[name] = checked;
    else if (type === "textarea") values[name] = value.split("\n").filter((line) => line.trim());
    else if (["checkbox", "radio"].includes(type) ? checked : value || !("optional" in dataset)) values[name] = value || null;
  }
  return values;
}

function upload(form) {
  const data = new FormData(form);
  for (const [name, value] of [...data]) if (value === "") data.delete(name);
  return data;
}

// What to do with the answer to a form, by its data-then.
const then = {
  reload(form) {
    if (form.dataset.said) sessionStorage.said = form.dataset.said;
    if (form.dataset.next) location = form.dataset.next;
    else location.reload();
  },
  stay: (form) => tell(form, form.dataset.said ?? "", "good"),
  async person(form, response) {
    const answer = await response.json();
    sessionStorage.said = ["Saved.", ...(answer.left_out ?? []).map((why) => `Left out ${why}.`)].join(" ");
    location = `/people/${(answer.person ?? answer).id}`;
  },
  async download(form, response) {
    const download = response.headers.get("Content-Disposition").split('"')[1];
    Object.assign(element("a"), { download, href: URL.createObjectURL(await response.blob()) }).click();
    form.reset();
    tell(form, `Downloaded. ${form.dataset.advice}`, "good");
  },
  async token(form, response) {
    form.reset();
    tell(form, `Copy it now, as it is not shown again: ${(await response.json()).token}`, "good");
  },
  async checks(form, response) {
    const moods = { ok: "good", note: "warn", fault: "bad" };
    const item = ({ check, state, text, remedy }) => element(
      "li", "",
      element("span", "", element("span", `tag ${moods[state] ?? ""}`, state)),
      element("div", "", element("strong", "", `${check[0].toUpperCase()}${check.slice(1)}. `), text, element("small", "", remedy ?? "")),
    );
    one("ul", form).replaceChildren(...(await response.json()).map(item));
  },
  async preview(form, response) {
    const { added, changed, unchanged, changes, ignored_columns: ignored } = await response.json();
    const passed = ignored.length ? ` These columns are passed over: ${ignored.join(", ")}.` : "";
    tell(form, `${added} to add, ${changed} to change, ${unchanged} as they are.${passed}`);
    const item = ({ row, name, what }) => element("li", "", element("strong", "", name), element("small", "", `Row ${row}: ${what}`));
    one("ul", form).replaceChildren(...changes.map(item));
    one("[data-commit]", form).hidden = !changes.length;
  },
  enrolling: () => enrolment.follow(),
};

// A form with data-call="METHOD URL" goes to the API. The button that was pressed may override it.
document.addEventListener("submit", async (event) => {
  const form = event.target, button = event.submitter;
  const wishes = { then: "reload", ...form.dataset, ...button?.dataset };
  if (!wishes.call) return;
  event.preventDefault();
  if (form.ariaBusy || (wishes.confirm && !confirm(wishes.confirm))) return;
  const [method, url] = wishes.call.split(" ");
  const isUpload = "upload" in wishes, hasBody = !["GET", "DELETE"].includes(method);
  const body = isUpload ? upload(form) : { ...fields(form), ...JSON.parse(button?.dataset.with ?? "{}") };
  form.ariaBusy = "true";
  tell(form, wishes.busy ?? "");
  try {
    const response = await call(method, url, hasBody ? body : undefined);
    tell(form, "");
    await then[wishes.then](form, response);
  } catch (error) {
    tell(form, error.message, "bad");
  }
  form.ariaBusy = null;
});

// What was previewed is not the file that has been chosen since.
one("[data-commit]")?.form.addEventListener("change", ({ currentTarget: form }) => {
  one("[data-commit]").hidden = true;
  one("ul", form).replaceChildren();
  tell(form, "");
});

if (sessionStorage.said && one("#said")) tell(one("#said"), sessionStorage.said, "good");
one("#said")?.toggleAttribute("hidden", !sessionStorage.said);
delete sessionStorage.said;

// Parts marked data-live are kept as the server would draw them now.
if (one("[data-live]")) repeat(1000, async () => {
  const response = await call("GET", location.href, undefined, { polling: true }).catch(() => null);
  one("#offline").hidden = Boolean(response);
  if (!response) return;
  const fresh = all("[data-live]", new DOMParser().parseFromString(await response.text(), "text/html"));
  all("[data-live]").forEach((part, place) => {
    if (fresh[place] && fresh[place].innerHTML !== part.innerHTML) part.replaceChildren(...fresh[place].childNodes);
  });
});

const viewer = one(".viewer");
if (viewer) repeat(100, async () => {
  const caption = one("figcaption", viewer);
  const say = (text) => { if (caption.textContent !== text) caption.textContent = text; };
  try {
    const seen = await poll("/api/camera");
    one("img", viewer).src = seen.picture;
    one("svg", viewer).setAttribute("viewBox", `0 0 ${seen.width} ${seen.height}`);
    one("polygon", viewer).setAttribute("points", seen.outline.join(" "));
    say(seen.advice ?? (seen.outline.length ? "Found" : "Nobody in view"));
    seen.saturated = Math.round(100 * seen.saturated);
    seen.exposure_ms = seen.exposure_us && (seen.exposure_us / 1000).toFixed(1);
    for (const figure of all("[data-measure]")) figure.textContent = seen[figure.dataset.measure] ?? "–";
  } catch (error) {
    one("img", viewer).removeAttribute("src");
    one("polygon", viewer).removeAttribute("points");
    say(error.message);
    await pause(1000);
  }
});

const enrolment = {
  form: one("#enrolment"),
  stages: { recording: 1, recorded: 2, lifting: 3, testing: 3, matched: 3, "not matched": 3 },
  show(step) {
    if (this.step === step) return;
    this.step = step;
    for (const part of all("[data-steps]")) part.hidden = !part.dataset.steps.split(",").includes(step);
    all(".steps li").forEach((item, place) => (item.ariaCurrent = place === (this.stages[step] ?? 0) ? "step" : null));
    one("[name=consents]", this.form).required = step === "recorded";
    one("[data-steps]:not([hidden]) [data-focus]", this.form)?.focus();
  },
  async follow() {
    for (;; await pause(150)) {
      const { step, samples, wanted, problem, person_id: id } = await poll("/api/enrolment");
      Object.assign(one("progress"), { max: wanted, value: samples });
      one("#samples").textContent = `${samples} of ${wanted} recorded`;
      for (const link of all("[data-person]")) link.href = link.dataset.person + id;
      this.show(step === "failed" ? (id ? "not matched" : "start") : step);
      if (step === "failed") tell(this.form, problem, "bad");
      if (!["recording", "lifting", "testing"].includes(step)) return;
    }
  },
};
if (enrolment.form) {
  enrolment.show("start");
  // Enter presses the first button that is in view, where a browser would press the first of all.
  enrolment.form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
    event.preventDefault();
    one("[data-steps]:not([hidden]) button", enrolment.form)?.click();
  });
  addEventListener("pagehide", () => {
    const headers = { "X-CSRF-Token": document.body.dataset.csrf };
    if (enrolment.step !== "start") fetch("/api/enrolment", { method: "DELETE", headers, keepalive: true });
  });
}
