"""What a search scans: every line as a method encodes it. Derived, and safe to delete."""

from humdex.library.index.snapshots import Snapshots
from humdex.library.index.stored import FOLDER, Snapshot, drop_idle, folder_named

__all__ = ["FOLDER", "Snapshot", "Snapshots", "drop_idle", "folder_named"]
