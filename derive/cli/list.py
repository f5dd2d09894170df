"""derive list: the library's derivations."""

from derive.cli.terminal import say


def list_library() -> None:
    """Name the library's derivations."""
    from derive import library

    width = max(map(len, library.names()))
    for name in library.names():
        say(f"{name:<{width}}  {library.summary(name)}")
