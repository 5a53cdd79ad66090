"""Turns git's errors into fixed causes and advice, since they may quote a URL or credential."""

import re

from readroom_daemon.core.reasons import SyncFault

EXPLANATIONS: dict[SyncFault, str] = {
    "bad_url": "The source must be an https:// or ssh:// URL, or USER@HOST:PATH. "
    "Plain http:// serves only for loopback.",
    "credential_file": "The repo's token_file, ssh_key or known_hosts is missing, empty, not "
    "text, or closed to the daemon's user.",
    "host_key": "The server's SSH host key is unknown or has changed. Check it, then put it in "
    "the repo's known_hosts file.",
    "certificate": "The server's TLS certificate is not trusted. For a private authority, set "
    "mirrors.ca_file.",
    "redirected": "The server redirects elsewhere. Give the final URL as the source; it may "
    "end in .git.",
    "denied": "The server refused the credentials. Check the repo's token_file and username, or "
    "its ssh_key, which must have no passphrase.",
    "not_found": "The server has no such repository, or hides it from these credentials.",
    "timed_out": "The server took too long. For a very large repository, raise "
    "mirrors.timeout_seconds.",
    "unreachable": "The server cannot be reached. Check the URL and the network.",
    "disk": "The mirror cannot be written. Check the space and permissions in the daemon's home.",
    "program_missing": "Install git, and ssh for an SSH URL, on the daemon's host.",
    "failed": "Git could not fetch. Try `git ls-remote` on the source, as the daemon's user.",
}

# The first that matches wins.
_SYMPTOMS: dict[SyncFault, str] = {
    "program_missing": r"ssh: (command )?not found|cannot run ssh",
    "disk": r"No space left|Disk quota|Read-only file system",
    "host_key": r"Host key verification failed",
    "certificate": r"certificate|CAfile|CA cert|trust anchors",
    "redirected": r"returned error: 30\d",
    "denied": r"Authentication failed|could not read Username|Permission denied \(|error: 40[13]",
    "not_found": r"not found|not be found|not appear to be a git repo|is this a git repo",
    "timed_out": r"timed out|too slow",
    "unreachable": r"Could not resolve|connect to|Connection (refused|reset|closed)|error: 5\d\d",
}


class SyncError(Exception):
    """A sync failed. It carries only the cause, never git's own message."""

    def __init__(self, cause: SyncFault) -> None:
        super().__init__(cause)
        self.cause = cause


def classify(stderr: bytes) -> SyncFault:
    # Drop quoted URLs and paths, or a word in one could match a symptom.
    text = re.sub(r"(?<=\s)'[^'\n]*'", "", stderr.decode(errors="replace"))
    matches = (cause for cause, symptom in _SYMPTOMS.items() if re.search(symptom, text))
    return next(matches, "failed")
