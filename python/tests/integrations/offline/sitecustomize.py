"""Put on a child's PYTHONPATH, this refuses every connection off the loopback, and logs it for the test."""

import os
import socket
import sys

LOCAL = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::", socket.gethostname())


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOCAL:
        with open(os.environ["REFUSED_HOSTS_LOG"], "a") as log:
            print(host, file=log)
        raise ConnectionRefusedError(f"tests stay on this machine: {host}")


sys.addaudithook(refuse_other_hosts)
