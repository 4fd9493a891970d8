"""Which listening addresses require a token."""

import pytest

from gda_dashboard.server.access import is_loopback


@pytest.mark.parametrize("host", ["", "0.0.0.0", "::", "192.0.2.7", "lab.example", "localhost.example"])
def test_reachable_address_is_not_loopback(host):
    assert not is_loopback(host)


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "localhost"])
def test_local_address_is_loopback(host):
    assert is_loopback(host)
