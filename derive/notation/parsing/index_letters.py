"""An index is one plain letter. The ℓ and the k′ that a sum runs over get such letters."""

from derive.notation.parsing.tokens import Token

_SPARE = "lqsuv"


def with_plain_indices(tokens: list[Token]) -> list[Token]:
    """ℓ is always l in a script, since the name with it may stand outside any sum too."""
    renamed = [_in_a_script(tokens, place) for place in range(len(tokens))]
    for place, token in enumerate(tokens):
        head = tokens[place + 1 : place + 5]
        if token.text in ("∑", "∏") and [each.text for each in (*head[:2], *head[3:])] == ["_", "{", "'"]:
            taken = "".join(each.text for each in renamed if each.kind == "name" and len(each.text) < 3)
            spare = next((letter for letter in _SPARE if letter not in taken), "")
            renamed = _without_prime(renamed, head[2].text, spare) if spare else renamed
    return renamed


def _in_a_script(tokens: list[Token], place: int) -> Token:
    if tokens[place].text != "ell":
        return tokens[place]
    depth = 0
    for before in range(place - 1, 0, -1):
        depth += {"}": 1, "{": -1}.get(tokens[before].text, 0)
        if depth < 0 or (before == place - 1 and tokens[before].text == "_"):
            sign = before - (depth < 0)
            is_index = tokens[sign].text == "_" or [tokens[sign].text, tokens[before + 1].text] == ["^", "("]
            is_name = tokens[sign - 1].text in ("∇", "∂", "‖", "|") or tokens[place + 1].text in ("_", "^", "(")
            return tokens[place]._replace(text="l") if is_index and not is_name else tokens[place]
    return tokens[place]


def _without_prime(tokens: list[Token], letter: str, spare: str) -> list[Token]:
    """Only inside braces: the prime of xₖ′ is a transpose."""
    found: list[Token] = []
    for token in tokens:
        if token.text == "'" and found[1:] and found[-1].text == letter and found[-2].text != "_":
            found[-1] = found[-1]._replace(text=spare, end=token.end)
        else:
            found.append(token)
    return found
