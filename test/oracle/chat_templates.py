"""The named chat templates, as the installed TRL ships them."""

import json
import sys
from importlib.metadata import distribution

folder = distribution("trl").locate_file("trl/chat_templates")
json.dump({name: (folder / f"{name}.jinja").read_text("utf-8") for name in json.load(sys.stdin)}, sys.stdout)
