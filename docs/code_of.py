"""Print the Python of a page or a notebook, so that a check can run it."""

import json
import re
import sys
from pathlib import Path

text = (path := Path(sys.argv[1])).read_text(encoding="utf-8")
if path.suffix == ".ipynb":
    cells = json.loads(text)["cells"]
    pieces = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
else:
    pieces = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
print("\n".join(pieces) or sys.exit(f"{path} has no Python."))
