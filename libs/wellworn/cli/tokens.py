"""`token create`."""

from typing import Annotated

import typer
from pydantic import ValidationError

from wellworn.cli.output import Json, emit, err
from wellworn.client import Client
from wellworn_core.api import TokenRequest
from wellworn_core.errors import BadInput

commands = typer.Typer()


@commands.command()
def create(
    user: Annotated[str, typer.Argument(help="A new or existing user's name.")],
    as_json: Json = False,
) -> None:
    """Create a token for a user. It is shown once."""
    try:
        request = TokenRequest(user=user)
    except ValidationError:
        raise BadInput("A user's name is 1 to 64 letters, digits and . _ @ + -") from None
    with Client() as client:
        issued = client.create_token(request)
        url = client.server.url
    if as_json:
        emit({"user": issued.user, "token": issued.token, "url": url})
    else:
        print(issued.token)
        err.print(f"Give {user} this as WELLWORN_TOKEN, with WELLWORN_URL={url}", soft_wrap=True)
