"""The domains that the official client allows each secret that it knows."""

import json

from openreward.api.sandboxes.secrets import WELL_KNOWN_SECRETS

print(json.dumps(WELL_KNOWN_SECRETS))
