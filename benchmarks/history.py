"""The `history` tool through HTTP, beside plain git.

python -m benchmarks.history GIT_DIR FILE
"""

import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.rig import git, milliseconds, rigged
from readroom_policies.schema import Repo

REPEATS = 7


def main(directory: Path, file: str) -> None:
    last = git(directory, "rev-list", "-1", "HEAD", "--", file)
    cases: tuple[tuple[dict[str, object], tuple[str, ...]], ...] = (
        ({}, ("log", "-20", "--name-only")),
        ({"path": file}, ("log", "-20", "--follow", "--", file)),
        ({"mode": "diff", "commit": last}, ("diff", f"{last}^", last)),
        ({"mode": "blame", "path": file, "end_line": 40}, ("blame", "-L1,40", "HEAD", "--", file)),
        ({"mode": "blame", "path": file}, ("blame", "-L1,400", "HEAD", "--", file)),
    )
    with rigged() as rig:
        rig.policy.add_repo("repo", Repo(source=str(directory)))
        api = rig.add_user("reader")
        rig.policy.grant("reader", "repo", (), (), history=True)
        with rig.serving():
            print(f"{'ms: first in session':>20} {'again':>7} {'git':>7}")
            for arguments, command in cases:
                with api.session("repo") as session:
                    plain = milliseconds(partial(git, directory, *command), REPEATS)
                    time.sleep(2)  # A model takes longer to ask, and the spare is ready by then.
                    call = partial(api.tool, session, "history", **arguments)
                    first, again = milliseconds(call), milliseconds(call, REPEATS)
                print(f"{first:20.0f} {again:7.0f} {plain:7.0f}  git {' '.join(command[:2])}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
