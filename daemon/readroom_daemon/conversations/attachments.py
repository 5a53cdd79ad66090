"""Text that a user sends along with a question, such as a diff, and how much of it fits."""

from typing import Annotated

from msgspec import Meta, Struct

MOST_ATTACHMENTS = 20
CUT = "\n[The rest is cut, to fit the context.]"


class Attachment(Struct, frozen=True, forbid_unknown_fields=True):
    """A named text that is sent along with a question."""

    name: Annotated[str, Meta(min_length=1, max_length=255)]
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode())

    @property
    def block(self) -> str:
        """As the model reads it."""
        name = " ".join(self.name.split())
        return f"[Attached by the user: {name}]\n{self.text.rstrip()}\n[End of {name}]"


def fitted(attachments: list[Attachment], room: int) -> list[Attachment]:
    """The longest are cut, to an equal share of the bytes that the others leave."""
    sizes = sorted(each.size for each in attachments)
    for index, size in enumerate(sizes):
        if size > (share := max(room, 0) // (len(sizes) - index)):
            return [_cut(each, share) if each.size > share else each for each in attachments]
        room -= size
    return attachments


def _cut(attachment: Attachment, size: int) -> Attachment:
    start = attachment.text.encode()[: max(size - len(CUT), 0)].decode(errors="ignore")
    return Attachment(attachment.name, start + CUT[:size])
