"""Authentication: a server on loopback needs no token, and a server on any other address requires one."""

import ipaddress
import secrets
from typing import Any, cast

from jupyter_server.auth.identity import IdentityProvider

from gda_dashboard.server.pages import make_routes

# Students copy the token from a projector, so it omits ambiguous characters. Its entropy is 59 bits.
TOKEN_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
TOKEN_LENGTH = 12


def is_loopback(host: str) -> bool:
    """Return whether `host` is a loopback address, which only this computer can reach."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def generate_token() -> str:
    """Return a random token of `TOKEN_LENGTH` characters."""
    return "".join(secrets.choice(TOKEN_CHARACTERS) for _ in range(TOKEN_LENGTH))


def needs_token(voila: Any) -> bool:
    """Return whether the application `voila` has a token configured or listens on a non-loopback address."""
    return bool(voila.token or voila.auto_token) or not is_loopback(voila.ip)


class TokenIdentityProvider(IdentityProvider):
    """Voila's identity provider. It also installs the page handler, because its routes precede Voila's."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.voila = cast(Any, self.parent)
        if needs_token(self.voila) and not self.token:
            self.token = generate_token()
            self.token_generated = True
        # Without a token, check the Host header to prevent DNS rebinding.
        self.voila.tornado_settings["allow_remote_access"] = needs_token(self.voila)

    @property
    def auth_enabled(self) -> bool:
        return bool(self.token)

    def get_handlers(self) -> list[Any]:
        return make_routes(self.voila)
