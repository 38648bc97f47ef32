"""The link from the page to its kernel, for the servers that mmviz starts."""

from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection


class PromptConnection(ZMQChannelsWebsocketConnection):
    """This connection sends small messages at once, so that sliders keep up.

    TCP would hold back the kernel's "idle" message for 40 ms, and a slider waits for that before it moves again.
    """

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()


SETTING = f"kernel_websocket_connection_class={__name__}.{PromptConnection.__name__}"
"""This command-line setting makes a Jupyter server use `PromptConnection`."""
LAST_PORT = 65535
JUPYTERS_PORT_RETRIES = 50


def spare_ports(port: int) -> int:
    """Return how many other ports Jupyter may try if `port` is taken.

    For n tries it picks ports up to 2n away, even past the last one. A third of the distance keeps it clear of that.
    """
    return min(JUPYTERS_PORT_RETRIES, (LAST_PORT - port) // 3)
