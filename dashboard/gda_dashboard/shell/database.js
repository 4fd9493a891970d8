// The IndexedDB database of the user's work: JSON records by key, and the content of uploaded files by digest.
const STORE_NAMES = ["records", "files"];
const OPEN_TIMEOUT_MS = 10_000;

// The users of a JupyterHub share one origin, and differ in their base URL.
export function getDatabaseName() {
  return `gda:${JSON.parse(document.getElementById("jupyter-config-data")?.textContent ?? "{}").baseUrl ?? "/"}`;
}

function waitForRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function openDatabase() {
  const request = indexedDB.open(getDatabaseName(), 1);
  request.onupgradeneeded = () => {
    for (const name of STORE_NAMES) request.result.createObjectStore(name);
  };
  const timeout = new Promise((_, reject) => setTimeout(reject, OPEN_TIMEOUT_MS, new Error("the database does not open")));
  return Promise.race([waitForRequest(request), timeout]);
}

// Resolves to the result of `useStores(records, files)` once its transaction is committed. An error rolls it back.
async function runTransaction(mode, useStores) {
  const database = await openDatabase();
  try {
    const transaction = database.transaction(STORE_NAMES, mode);
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const used = useStores(...STORE_NAMES.map((name) => transaction.objectStore(name)));
    used.catch(() => transaction.error || transaction.abort());
    return (await Promise.all([used, committed]))[0];
  } finally {
    database.close();
  }
}

async function readEntries(store) {
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(waitForRequest));
  return keys.map((key, index) => [key, values[index]]);
}

export function readDatabase() {
  return runTransaction("readonly", async (records, files) => ({
    records: Object.fromEntries(await readEntries(records)),
    files: await readEntries(files),
  }));
}

export function clearDatabase() {
  return runTransaction("readwrite", async (...stores) => stores.map((store) => store.clear()));
}

// Applies the `changes` of records.py, adds `newFiles`, and deletes unreferenced files. Resolves to the stored digests.
export function writeDatabase(changes, newFiles) {
  return runTransaction("readwrite", async (records, files) => {
    for (const { key, set, unset, value } of changes) {
      const record = set ? { ...(await waitForRequest(records.get(key))), ...set } : value;
      for (const name of unset ?? []) delete record[name];
      if (Object.keys(record ?? {}).length) records.put(record, key);
      else records.delete(key);
    }
    for (const [digest, content] of newFiles) files.put(content, digest);
    const listDigests = (record) => Object.values(record?.files ?? {}).flatMap((file) => file?.digest ?? []);
    const uploads = [...(await waitForRequest(records.getAll(IDBKeyRange.bound("data/", "data0")))), await waitForRequest(records.get("upload"))];
    const referencedDigests = new Set(uploads.flatMap(listDigests));
    const storedDigests = await waitForRequest(files.getAllKeys());
    if (changes.flatMap(({ value }) => listDigests(value)).some((digest) => !storedDigests.includes(digest))) {
      throw new Error("another page deleted a file");
    }
    for (const digest of storedDigests) if (!referencedDigests.has(digest)) files.delete(digest);
    return storedDigests.filter((digest) => referencedDigests.has(digest));
  });
}
