"""Loads an app from the working folder, as a Lambda would, and writes down how that went.

It is run by its path, as `trial.py APP REPORT SEARCH_PATH...`, so that Fanfold is the bundle's too.
"""

import json
import sys
from pathlib import Path
from typing import Any


def _try(reference: str) -> dict[str, Any]:
    from fanfold.core.refusals import Refusal
    from fanfold.sdk.loader import load_app

    try:
        manifest = load_app(reference).manifest()
    except Refusal as refusal:
        # With no cause it is Fanfold's own refusal, as of a definitions file that is not there.
        lacks_file = isinstance(refusal.__cause__, ImportError | FileNotFoundError | None)
        return {"error": str(refusal), "lacks_file": lacks_file}
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    modules = [file for file in files if isinstance(file, str)]
    return {"manifest": manifest.model_dump(mode="json"), "modules": modules}


if __name__ == "__main__":
    reference, report, *sys.path[:] = sys.argv[1:]
    Path(report).write_text(json.dumps(_try(reference)))
