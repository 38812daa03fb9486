"""Where humdex keeps what it can make again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """HUMDEX_CACHE, or a folder in the user's cache directory."""
    if folder := os.environ.get("HUMDEX_CACHE"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("humdex", appauthor=False)
