"""The named chat templates, as the installed TRL ships them. For null, all of them."""

import json
import sys
from importlib.metadata import distribution

folder = distribution("trl").locate_file("trl/chat_templates")
names = json.load(sys.stdin) or sorted(path.stem for path in folder.glob("*.jinja"))
json.dump({name: (folder / f"{name}.jinja").read_text("utf-8") for name in names}, sys.stdout)
