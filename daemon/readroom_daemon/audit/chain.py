"""The keyed hashes that tie each record to the one before. No I/O.

A record carries its number and its predecessor's hash under a hash of its own. So each line can be
judged alone, and damage to one line casts no doubt on the next.
"""

import hmac
import re

from readroom_daemon.audit.events import Digest
from readroom_daemon.store.audit_head import Head, Link

KEY_BYTES = 32
_HEX_DIGITS = 32
_MAC_BYTES = len(',"mac":""}\n') + _HEX_DIGITS
_ENDING = re.compile(rb',"seq":(\d+),"prev":"(\w{32})","mac":"(\w{32})"}\n')


ORIGIN = Link(0, "0" * _HEX_DIGITS)


class Chain:
    """Makes and checks every keyed hash of the audit log, from the audit key."""

    def __init__(self, key: bytes) -> None:
        # A key for each purpose, or a user could have a forged record hashed as a "question".
        self._record, self._head, self._digest = (
            hmac.new(hmac.digest(key, purpose, "sha256"), digestmod="sha256")
            for purpose in (b"record", b"head", b"digest")
        )

    def extend(self, previous: Link, body: bytes) -> tuple[Link, bytes]:
        """Makes the JSON object `body` the line that follows `previous`."""
        seq = previous.seq + 1
        covered = b'%b,"seq":%d,"prev":"%b"' % (body[:-1], seq, previous.mac.encode())
        mac = _hash(self._record, covered)
        return Link(seq, mac), b'%b,"mac":"%b"}\n' % (covered, mac.encode())

    def authenticate(self, line: bytes) -> tuple[Link, str] | None:
        """The line's link and its predecessor's hash, if this key wrote exactly this line."""
        ending = _ENDING.fullmatch(line, max(line.rfind(b',"seq":'), 0))
        if ending is None:
            return None
        mac = ending[3].decode()
        if not hmac.compare_digest(mac, _hash(self._record, line[:-_MAC_BYTES])):
            return None
        return Link(int(ending[1]), mac), ending[2].decode()

    def seal(self, head: Link) -> str:
        """Vouches for a head, which anyone could otherwise copy from an earlier record."""
        return _hash(self._head, f"{head.seq} {head.mac}".encode())

    def has_sealed(self, head: Head) -> bool:
        return head.seal == self.seal(head.link)

    def digest(self, text: str) -> Digest:
        return Digest(_hash(self._digest, text.encode(errors="surrogatepass")), len(text))


def _hash(keyed: hmac.HMAC, content: bytes) -> str:
    state = keyed.copy()
    state.update(content)
    return state.hexdigest()[:_HEX_DIGITS]
