"""What one request may ask for. docs/serve.md and the OpenAPI description state the same."""

BODY_BYTES = 100_000
ID_CHARACTERS = 500
TEXT_CHARACTERS = 20_000
# Of one list: a history, candidates, or the changes of one kind.
IDS = 1000
TOP_K = 100
MATCHES = 50
EXPOSURE_USERS = 20_000
ADVICE_USERS = 1000
ADVICE_EDITS = 5
ADVICE_WORDS = 20
# For each kind of work.
WAITING = 64
SECONDS = 120
