import pytest

from readroom_daemon.accounts import throttle
from readroom_daemon.accounts.throttle import Throttle, network_of
from readroom_daemon.core.errors import BusyError


def test_an_ipv6_network_counts_as_one_address():
    assert network_of("2001:db8::1") == network_of("2001:db8::ffff") != network_of("2001:db8:0:1::")


def test_ipv4_clients_of_an_ipv6_socket_are_told_apart():
    assert (
        network_of("192.0.2.1") == network_of("::ffff:192.0.2.1") != network_of("::ffff:192.0.2.2")
    )


def test_counts_start_again_with_each_window(monkeypatch):
    monkeypatch.setattr(throttle, "WINDOW_SECONDS", 0)
    limit = Throttle(1, "too_many", "tries")
    limit.count("a")
    monkeypatch.undo()
    limit.count("a")
    with pytest.raises(BusyError, match="Over 1 tries"):
        limit.count("a")
