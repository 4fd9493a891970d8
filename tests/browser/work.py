"""Create a user's work in the page, and read it from the browser's storage."""

import hashlib

from dashboard.tabs.helpers import make_csv_file
from gda_dashboard.model.records import read_records
from gda_dashboard.model.state import State

# The content of each file that upload_pair has sent, by digest.
_uploaded_contents = {}

READ_STORAGE_SCRIPT = """async () => {
    const wait = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
    const database = await wait(indexedDB.open('gda:/'));
    const transaction = database.transaction(['records', 'files']);
    const [records, files] = ['records', 'files'].map(name => transaction.objectStore(name));
    const requests = [records.getAllKeys(), records.getAll(), files.getAllKeys()];
    const [keys, values, digests] = await Promise.all(requests.map(wait));
    database.close();
    const entries = keys.map((key, index) => [key, values[index]]);
    return Object.fromEntries([...entries, ...digests.map(digest => [`file/${digest}`, true])]);
}"""


def upload_pair(dashboard, labels_per_class=None):
    """Upload a source and a target, and run them. With `labels_per_class=None`, the target is fully labelled."""
    dashboard.open_tab("my-data")
    for file in (make_csv_file("s.csv", "source"), make_csv_file("t.csv", "target", "label", labels_per_class)):
        _uploaded_contents[hashlib.sha256(file.content).hexdigest()] = file.content
        field = dashboard.find_element("upload-source" if file.name == "s.csv" else "upload-target").locator("input")
        field.set_input_files({"name": file.name, "mimeType": "text/csv", "buffer": file.content})
        dashboard.wait_until_idle()
    return dashboard.click("run-own")


def reload_page(dashboard):
    dashboard.page.reload()
    return dashboard.wait_until_idle()


def read_stored_work(dashboard):
    """Return the stored records by key, and True at the key file/DIGEST of each stored file."""
    return dashboard.page.evaluate(READ_STORAGE_SCRIPT)


def restore_state(records, query):
    """Return the solved state of a new page that has the stored `records` and the link `query`."""
    document, invalid_keys = read_records(records, _uploaded_contents)
    assert not invalid_keys
    state = State()
    state.load_document(document, query)
    state.wait()
    return state
