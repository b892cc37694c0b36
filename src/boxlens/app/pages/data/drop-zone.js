// The drop zone: collects files and folders, sends them to the routes of server/uploads.py, and lists what has arrived.

/**
 * @typedef {{ path: string, file: File }} PickedFile `path` starts with the folder that was picked, if any.
 * @typedef {{ id: string, name: string, files: PickedFile[], failed: boolean }} Entry One loose file, or one folder.
 * @typedef {{ id: string, name: string, isFolder: boolean, files: number, bytes: number }} ListedEntry
 * @typedef {{ version: number, entries: ListedEntry[] }} Listing
 * @typedef {{ url: string, title: string, hint: string, onePhoto: boolean, maxBytes: number, listing: Listing }} Options
 */

// Browsers open six connections to a server, and the page needs some too.
const PARALLEL_UPLOADS = 4;
const MOST_PROBLEMS = 5;
const NO_CONNECTION = "The connection was lost, or the file could not be read.";

/** @param {number} bytes */
function sizeText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB"][power]}`;
}

/** @param {number} count */
function filesText(count) {
  return `${count.toLocaleString("en")} ${count === 1 ? "file" : "files"}`;
}

/**
 * Every file at or below something that was dropped.
 * @param {FileSystemEntry} item
 * @returns {Promise<PickedFile[]>}
 */
async function filesBelow(item) {
  if (item.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (item).file(resolve, reject),
    );
    return [{ path: item.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (item).createReader();
  /** @type {PickedFile[]} */
  const found = [];
  // A reader gives a hundred children at a time, and then none.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return found;
    const visible = children.filter((child) => !child.name.startsWith("."));
    for (const file of (await Promise.all(visible.map(filesBelow))).flat()) found.push(file);
  }
}

/**
 * Hidden files inside a folder, such as those of .git, are not sent.
 * @param {PickedFile[]} picked
 * @returns {Entry[]}
 */
function entriesOf(picked) {
  /** @type {Map<string | File, Entry>} */
  const entries = new Map();
  for (const each of picked.filter(({ path }) => !path.includes("/."))) {
    const [name, inside] = each.path.split("/");
    const key = inside ? name : each.file;
    const entry = entries.get(key) ?? { id: Math.random().toString(36).slice(2), name, files: [], failed: false };
    entry.files.push(each);
    entries.set(key, entry);
  }
  return [...entries.values()];
}

/** Files on their way to the server together. */
class Transfer {
  /** @type {Set<XMLHttpRequest>} */
  requests = new Set();
  sentBytes = 0;
  sentFiles = 0;

  /**
   * @param {string} url
   * @param {Entry[]} entries
   * @param {() => void} onProgress
   * @param {(text: string) => void} onProblem
   */
  constructor(url, entries, onProgress, onProblem) {
    this.url = url;
    this.entries = entries;
    this.onProgress = onProgress;
    this.onProblem = onProblem;
    this.jobs = entries.flatMap((entry) => entry.files.map((picked) => ({ entry, picked })));
    this.totalBytes = this.jobs.reduce((sum, { picked }) => sum + picked.file.size, 0);
  }

  /** Part of a folder would be a wrong data set, so one failure leaves the whole folder out. */
  async run() {
    const waiting = this.jobs.values();
    const work = async () => {
      for (const { entry, picked } of waiting) {
        const problem = entry.failed ? "" : await this.send(entry, picked);
        if (problem && !entry.failed) {
          entry.failed = true;
          this.onProblem(
            `${entry.name} was not uploaded. ${picked.path === entry.name ? "" : `${picked.path}: `}${problem}`,
          );
        }
        this.sentFiles += 1;
        this.onProgress();
      }
    };
    await Promise.all(Array.from({ length: PARALLEL_UPLOADS }, work));
  }

  stop() {
    for (const entry of this.entries) entry.failed = true;
    for (const request of this.requests) request.abort();
  }

  /**
   * With XMLHttpRequest, since fetch does not report progress.
   * @param {Entry} entry
   * @param {PickedFile} picked
   * @returns {Promise<string>} What went wrong, or nothing.
   */
  send(entry, { path, file }) {
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      let counted = 0;
      request.upload.onprogress = ({ loaded }) => {
        this.sentBytes += loaded - counted;
        counted = loaded;
        this.onProgress();
      };
      request.onloadend = () => {
        this.requests.delete(request);
        resolve(request.status === 204 ? "" : refusalText(request));
      };
      this.requests.add(request);
      request.open("PUT", `${this.url}/${entry.id}?${new URLSearchParams({ name: path })}`);
      request.send(file);
    });
  }
}

/**
 * boxlens refuses in plain text. Any other answer is from a proxy in front of it.
 * @param {XMLHttpRequest} request
 */
function refusalText(request) {
  if (!request.status) return NO_CONNECTION;
  if (request.getResponseHeader("content-type")?.startsWith("text/plain")) return request.responseText;
  if (request.status === 413) return "It is larger than the web server in front of boxlens allows.";
  return `The server answered with error ${request.status}.`;
}

class DropZone {
  /** @type {Listing} */
  listing = { version: -1, entries: [] };
  /** @type {Transfer | null} */
  transfer = null;
  /** Changes are made one after another, in the order in which they were asked for. */
  queue = Promise.resolve();
  pending = 0;
  listeners = new AbortController();
  /** @type {(version: number) => void} */
  onChange = () => {};

  /**
   * @param {HTMLElement} root
   * @param {Options} options
   */
  constructor(root, options) {
    this.root = root;
    this.options = options;
    this.part(".title").textContent = options.title;
    this.part(".hint").textContent = `${options.hint} · up to ${sizeText(options.maxBytes)} a file`;
    this.part(".choose-files").textContent = options.onePhoto ? "Choose a photo" : "Choose files";
    this.part(".choose-folder").hidden = options.onePhoto;
    this.part(".files").toggleAttribute("multiple", !options.onePhoto);
    for (const kind of ["files", "folder"]) {
      const input = /** @type {HTMLInputElement} */ (this.part(`.${kind}`));
      this.part(`.choose-${kind}`).onclick = () => input.click();
      input.onchange = () => {
        this.add([...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
        input.value = "";
      };
    }
    this.part(".stop").onclick = () => {
      this.transfer?.stop();
      this.part(".choose-files").focus();
    };
    this.part(".remove-all").onclick = () => this.remove(this.listing.entries);
    this.takeDrops();
    // The markup shows before this module has loaded.
    root.inert = false;
    root.ariaBusy = "false";
  }

  /** @param {string} selector */
  part(selector) {
    return /** @type {HTMLElement} */ (this.root.querySelector(selector));
  }

  /** Anywhere on the page, since a browser would otherwise leave it to show the file. */
  takeDrops() {
    /** @param {DragEvent} event */
    const handle = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      this.part(".target").classList.toggle("dragging", event.type === "dragover");
      if (event.type !== "drop") return;
      // The items can be asked for only during the event.
      const found = [...event.dataTransfer.items].map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry?.isDirectory ? filesBelow(entry) : file ? [{ path: file.name, file }] : [];
      });
      this.add(Promise.all(found).then((lists) => lists.flat()));
    };
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
      window.addEventListener(type, handle, { signal: this.listeners.signal });
    }
  }

  /** @param {() => Promise<void>} change */
  enqueue(change) {
    if (!this.pending++) this.part(".problems").replaceChildren();
    this.root.ariaBusy = "true";
    this.queue = this.queue
      .then(change)
      .catch(() => this.complain(NO_CONNECTION))
      .then(() => {
        this.root.ariaBusy = String(--this.pending > 0);
      });
  }

  /** @param {PickedFile[] | Promise<PickedFile[]>} picked */
  add(picked) {
    this.enqueue(async () => {
      const entries = entriesOf(this.withinLimits(await picked));
      if (!entries.length || this.listeners.signal.aborted) return;
      this.transfer = new Transfer(
        this.options.url,
        entries,
        () => this.showProgress(),
        (text) => this.complain(text),
      );
      this.showProgress();
      await this.transfer.run();
      this.transfer = null;
      this.showProgress();
      const replaced = this.options.onePhoto && !entries[0].failed ? this.listing.entries : [];
      await this.tellServer([
        ...replaced.map(({ id }) => `-${id}`),
        ...entries.map(({ id, failed }) => (failed ? "-" : "+") + id),
      ]);
    });
  }

  /** @param {PickedFile[]} picked */
  withinLimits(picked) {
    const { maxBytes, onePhoto } = this.options;
    if (!picked.length) this.complain("There are no files in that folder.");
    if (onePhoto && picked.length > 1) {
      this.complain("Choose one photo.");
      return [];
    }
    for (const { path, file } of picked.filter(({ file }) => file.size > maxBytes)) {
      this.complain(
        `${path} was not uploaded. It is ${sizeText(file.size)}, and the limit is ${sizeText(maxBytes)} a file.`,
      );
    }
    return picked.filter(({ file }) => file.size <= maxBytes);
  }

  /** @param {ListedEntry[]} entries */
  remove(entries) {
    // The button that has the focus is about to go.
    this.part(".choose-files").focus();
    this.enqueue(() => this.tellServer(entries.map(({ id }) => `-${id}`)));
  }

  /** @param {string[]} changes */
  async tellServer(changes) {
    const response = await fetch(this.options.url, { method: "POST", body: changes.join("\n") });
    if (!response.ok) return this.complain("This page is out of date. Reload it, and try again.");
    this.show(await response.json());
    if (!this.listeners.signal.aborted) this.onChange(this.listing.version);
  }

  /** @param {string} text */
  complain(text) {
    const problems = this.part(".problems");
    if (problems.childElementCount > MOST_PROBLEMS) return;
    const textContent = problems.childElementCount < MOST_PROBLEMS ? text : "More files were not uploaded.";
    problems.append(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  }

  showProgress() {
    this.part(".sending").hidden = !this.transfer;
    if (!this.transfer) return;
    const { sentBytes, totalBytes, sentFiles, jobs } = this.transfer;
    this.part("progress").setAttribute("value", String(sentBytes / (totalBytes || 1)));
    this.part(".sent").textContent =
      jobs.length > 1
        ? `${sentFiles} of ${filesText(jobs.length)}`
        : `${sizeText(sentBytes)} of ${sizeText(totalBytes)}`;
  }

  /** @param {Listing} listing */
  show(listing) {
    if (listing.version <= this.listing.version) return;
    this.listing = listing;
    const { entries } = listing;
    this.part(".entries").replaceChildren(...entries.map((entry) => this.row(entry)));
    const total = (/** @type {"files" | "bytes"} */ key) => entries.reduce((sum, entry) => sum + entry[key], 0);
    this.part(".summary").textContent = entries.length
      ? `${filesText(total("files"))} uploaded, ${sizeText(total("bytes"))}`
      : "";
    this.part(".remove-all").hidden = entries.length < 2;
  }

  /** @param {ListedEntry} entry */
  row(entry) {
    const template = /** @type {HTMLTemplateElement} */ (this.part("template"));
    const row = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
    const [name, size, remove] = row.children;
    Object.assign(name, { textContent: entry.name + (entry.isFolder ? "/" : ""), title: entry.name });
    size.textContent = (entry.isFolder ? `${filesText(entry.files)}, ` : "") + sizeText(entry.bytes);
    Object.assign(remove, { ariaLabel: `Remove ${entry.name}`, onclick: () => this.remove([entry]) });
    return row;
  }

  close() {
    this.listeners.abort();
    this.transfer?.stop();
  }
}

/** @type {WeakMap<HTMLElement, DropZone>} */
const zones = new WeakMap();

/** @param {{ parentElement: ParentNode, data: Options, setStateValue: (name: string, value: unknown) => void }} component */
export default function ({ parentElement, data, setStateValue }) {
  const root = /** @type {HTMLElement} */ (parentElement.querySelector(".drop-zone"));
  const before = zones.get(root);
  const zone = before?.options.url === data.url ? before : new DropZone(root, data);
  if (zone !== before) before?.close();
  zones.set(root, zone);
  zone.onChange = (version) => setStateValue("version", version);
  zone.show(data.listing);
  return () => root.isConnected || zone.close();
}
