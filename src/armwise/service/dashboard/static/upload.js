// Holds the chosen files, and sends them with the form each time, since the server keeps nothing.
"use strict";

(() => {
  const [picker, progress, trouble, outcome] = ["files", "progress", "trouble", "outcome"].map((id) => document.getElementById(id));
  const parse = (html) => new DOMParser().parseFromString(html, "text/html");
  let files = [];
  let sending = new AbortController();

  // The key is asked for each time, so that the user may sign in again in another tab and lose nothing.
  async function currentKey(signal) {
    const reply = await fetch(location.pathname, { redirect: "manual", signal }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (reply.type === "opaqueredirect") throw new Error("Your sign-in has expired. Sign in again in another tab, and come back.");
    return parse(await reply.text()).querySelector("[name=key]")?.value;
  }

  function post(body, key, signal) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest(); // Unlike fetch, it tells how much has been sent.
      request.upload.onprogress = ({ loaded, total }) => (progress.textContent = `Sending… ${Math.floor((100 * loaded) / total)}%`);
      request.upload.onload = () => (progress.textContent = "Analyzing…");
      request.onload = () => resolve(request);
      request.onerror = request.onabort = () =>
        reject(new Error("The file could not be sent. If it has been changed or moved since you chose it, choose it again."));
      signal.onabort = () => request.abort();
      request.open("POST", location.pathname);
      request.setRequestHeader("armwise-key", key);
      request.send(body);
    });
  }

  async function analyze(signal) {
    const size = files.reduce((total, file) => total + file.size, 0);
    if (size > Number(picker.dataset.largest)) throw new Error(picker.dataset.tooLarge);
    const form = new URLSearchParams(new FormData(outcome.querySelector("form") ?? undefined));
    files.forEach((file, number) => {
      form.set(`file-${number}`, file.name);
      form.set(`bytes-${number}`, file.size);
    });
    const reply = await post(new Blob([`${form}\n`, ...files]), await currentKey(signal), signal);
    const page = parse(reply.responseText);
    if (page.getElementById("reading")) return page;
    const otherwise = reply.status === 413 ? "A proxy in front of armwise takes no file this large." : `The upload failed with status ${reply.status}.`;
    throw new Error(page.querySelector("main .error")?.textContent ?? otherwise);
  }

  async function send() {
    sending.abort();
    const { signal } = (sending = new AbortController());
    progress.textContent = "Sending…";
    trouble.hidden = outcome.inert = true;
    const answer = await analyze(signal).catch((error) => error);
    if (signal.aborted) return;
    progress.textContent = "";
    outcome.inert = false;
    if (answer instanceof Error) {
      trouble.firstChild.textContent = answer.message;
      trouble.hidden = false;
      trouble.scrollIntoView({ block: "nearest" });
    } else {
      show(answer);
    }
  }

  function show(page) {
    URL.revokeObjectURL(document.getElementById("download")?.href);
    outcome.replaceChildren(...page.body.childNodes);
    const report = document.getElementById("report");
    if (report) {
      const href = URL.createObjectURL(new Blob([report.content.textContent], { type: "text/html" }));
      Object.assign(document.getElementById("download"), { href, download: `${files[0].name.replace(/\.\w+$/, "")}-report.html` });
    }
    armwise.draw(outcome);
    askInTurn();
    scrollTo(0, 0);
    outcome.querySelector("[autofocus]")?.focus();
  }

  // Each further question arises only if the one before it got its first choice.
  function askInTurn() {
    let arises = true;
    for (const question of outcome.querySelectorAll(".question")) {
      question.disabled = !arises;
      arises &&= question.querySelector("input").checked;
    }
  }

  function choose(chosen) {
    if (!chosen.length) return;
    files = [...chosen];
    picker.value = ""; // Or choosing the same file again, after editing it, would do nothing.
    outcome.replaceChildren();
    send();
  }

  picker.addEventListener("change", () => choose(picker.files));
  trouble.querySelector("button").addEventListener("click", send);
  outcome.addEventListener("change", askInTurn);
  outcome.addEventListener("submit", (event) => {
    event.preventDefault();
    send();
  });
  // A file that misses the box would otherwise replace the page.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name === "drop") choose(event.dataTransfer.files);
    });
  }
})();
