"""What a visitor may take away of the server's files."""

from collections.abc import Callable

from boxlens.app.server import launch
from boxlens.app.server.gate import is_owner
from boxlens.io.source import AnnotationSource
from boxlens.io.writers.redaction import without_paths


def download_filter(source: AnnotationSource) -> Callable[[str, bytes], bytes]:
    """A function of a file's name and content, for a download that is made from `source`.

    It takes out the server's absolute paths for a visitor. The owner's downloads, and uploads, keep theirs.
    Get it while the script runs, since a download is made later, on a thread that does not know the browser.
    """
    runs = launch.current.workspace.runs.values() if launch.current.workspace else ()
    is_the_servers = any(source.files[:1] == each.files[:1] for run in runs for each in (run.gt, run.pred))
    return without_paths if is_the_servers and not is_owner() else lambda name, content: content
