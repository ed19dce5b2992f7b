"""The guard of conftest.py. No test here addresses anything but loopback."""

import socket

import pytest


@pytest.mark.parametrize("host", ["example.invalid", b"localhost.invalid", "192.0.2.1"])
def test_other_hosts_fail_the_test(host_check, host):
    with pytest.raises(pytest.fail.Exception, match="only loopback"):
        host_check(host)


def test_every_way_out_is_checked(host_check, monkeypatch):
    checked = []
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.socket() as client,
    ):
        datagrams.bind(("127.0.0.1", 0))
        socket.create_connection(server.getsockname()).close()  # loopback is let by
        monkeypatch.setitem(host_check.__globals__, host_check.__name__, checked.append)
        socket.getaddrinfo("localhost", None)
        client.connect(server.getsockname())
        datagrams.sendto(b"", datagrams.getsockname())
    assert checked == ["localhost", "127.0.0.1", "127.0.0.1"]
