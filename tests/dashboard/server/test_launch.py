"""The choice of a port, and the validation of --base-url."""

import errno
from types import SimpleNamespace

import pytest

from gda_core.errors import InputError
from gda_dashboard.cli.main import main
from gda_dashboard.server.launch import PORT_RETRY_COUNT, DashboardServer


def make_server_with_reserved_ports(port_retries):
    def listen(port, _host):
        if port < 9066:
            raise OSError(errno.EACCES, "Permission denied")

    server = DashboardServer(port=8866, port_retries=port_retries)
    server.app = SimpleNamespace(listen=listen)
    return server


def test_default_port_skips_reserved_ranges():
    server = make_server_with_reserved_ports(PORT_RETRY_COUNT)
    server._bind_port()
    assert server.port == 9066


def test_explicit_reserved_port_raises():
    with pytest.raises(InputError, match="port 8866: Permission denied"):
        make_server_with_reserved_ports(0)._bind_port()


@pytest.mark.parametrize("value", ["", "gda", "ftp://example.edu/", "/a b/", "/gda/?x=1", "//gda", "/../", "/(a)/"])
def test_invalid_base_url_is_rejected(value, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--base-url", value])
    assert "argument --base-url" in capsys.readouterr().err
