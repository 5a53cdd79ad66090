import asyncio

import pytest

from readroom_daemon.core.errors import BusyError
from readroom_daemon.llm.queue import FairQueue, Queued, QueueEntry


class Room:
    """Questions that hold their slot until told, on a clock that moves when told."""

    def __init__(self, slots=1, capacity=100):
        self.now = 0
        self.queue = FairQueue(slots, capacity, lambda: self.now)
        self.started = []
        self.tasks = []
        self.notices = []

    async def ask(self, *users):
        for user in users:
            self.notices.append([])
            self.tasks.append(asyncio.create_task(self._hold(user, self.notices[-1].append)))
        await asyncio.sleep(0)

    async def _hold(self, user, notify):
        async with self.queue.slot(user, notify):
            self.started.append((user, asyncio.current_task()))
            await asyncio.Event().wait()

    async def finish(self, **seconds):
        """Ends the oldest running question, after the time that its user's questions take."""
        user, task = next(each for each in self.started if not each[1].done())
        self.now += seconds.get(user, 10)
        await self.cancel(task)

    async def cancel(self, *tasks):
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    @property
    def order(self):
        return "".join(user for user, _ in self.started)


async def test_twenty_questions_delay_a_colleague_by_one():
    room = Room()
    await room.ask(*"a" * 20)
    for _ in range(5):
        await room.finish()
    await room.ask("b")
    assert room.notices[-1][0].position == 1
    await room.finish()
    assert room.order == "aaaaaab"


async def test_fairness_is_by_time_and_not_by_count():
    room = Room()
    await room.ask(*"aaa", *"b" * 9)
    for _ in range(8):
        await room.finish(a=35, b=10)
    assert room.order == "abbbbabbb"


async def test_absence_earns_no_credit():
    room = Room()
    await room.ask(*"a" * 20)
    for _ in range(10):
        await room.finish()
    await room.ask(*"b" * 5)
    for _ in range(4):
        await room.finish()
    assert room.order[11:] == "baba"


async def test_asking_one_at_a_time_does_not_escape_the_count():
    room = Room()
    await room.ask("a", *"b" * 5)
    await room.finish(a=100)
    await room.ask("a")
    for _ in range(4):
        await room.finish()
    assert room.order == "abbbbb"


async def test_waiting_users_see_their_position_and_an_estimate():
    room = Room()
    await room.ask(*"abcd")
    await room.finish()
    assert room.notices[0] == []
    assert room.notices[3] == [Queued(3, None), Queued(2, 20)]
    room.now += 4
    status = room.queue.status()
    assert status.running == [QueueEntry("b", 4)]
    assert status.waiting == [QueueEntry("c", 14), QueueEntry("d", 14)]


async def test_slots_run_side_by_side_and_go_to_different_users():
    room = Room(slots=2)
    await room.ask(*"aaaab")
    await room.finish()
    assert room.order == "aab"


async def test_a_full_queue_says_when_to_come_back():
    room = Room(capacity=1)
    await room.ask(*"ab")
    await room.finish(a=7)
    await room.ask(*"cd")
    with pytest.raises(BusyError) as caught:
        await room.tasks[-1]
    assert caught.value.retry_after == 7


async def test_a_waiter_cancelled_as_its_turn_comes_passes_the_slot_on():
    room = Room()
    await room.ask(*"abc")
    await room.cancel(*room.tasks[:2])
    assert room.order == "ac"
    await room.finish()
    assert room.queue.status().running == []
