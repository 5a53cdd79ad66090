"""How long tokens and invites last. `--help` shows these, so this file imports nothing."""

TOKEN_DAYS = 90
MAX_TOKEN_DAYS = 3650
INVITE_HOURS = 72
MAX_INVITE_HOURS = 720
