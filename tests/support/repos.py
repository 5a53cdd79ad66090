"""Makes sources for tests to register."""

import os
import subprocess

SHOP = {
    "README.md": "# Shop\n\nA small web shop that sells teapots.\n",
    "web/app.py": (
        'COOKIE_NAME = "shop_session"\n\n\n'
        "def start_session(response):\n"
        "    response.set_cookie(COOKIE_NAME, new_identifier())\n"
    ),
    "billing/tax.py": "TAX_RATE = 0.21\n\n\ndef add_tax(net):\n    return net * (1 + TAX_RATE)\n",
    ".env": "UNLISTED_SETTING=1\n",
}


def write_files(folder, files):
    """A content of None removes the file."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def git(folder, *arguments, feed=None):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    sealed = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *identity, *arguments]
    return subprocess.check_output(
        command, env=sealed, input=feed, stderr=subprocess.PIPE, text=True
    ).strip()


def commit(folder, files, message="Change some files"):
    """Makes the repository if need be, and returns the new commit."""
    write_files(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")
