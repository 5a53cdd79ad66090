import pytest

from readroom_daemon.auth import throttle
from readroom_daemon.errors import BusyError


def test_an_ipv6_network_counts_as_one_address():
    limit = throttle.Throttle()
    for host in range(throttle.FAILURES):
        limit.count_failure(f"2001:db8::{host}")
    limit.count_failure("2001:db8:0:1::1")
    with pytest.raises(BusyError):
        limit.count_failure("2001:db8::ffff")


def test_ipv4_clients_of_an_ipv6_socket_count_apart():
    limit = throttle.Throttle()
    for _ in range(throttle.FAILURES):
        limit.count_failure("::ffff:192.0.2.1")
    limit.count_failure("::ffff:192.0.2.2")
    with pytest.raises(BusyError):
        limit.count_failure("192.0.2.1")
