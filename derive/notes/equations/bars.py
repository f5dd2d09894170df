"""The bar of p(a | b) is typed in many ways. Alone between the brackets of a density or a mean, each is that bar."""

from derive.notes.documents.tokens import TexToken

_BARS = {"|", r"\|", r"\vert", r"\lvert", r"\rvert", r"\Vert"}
_SIZES = {r"\left", r"\right"}
_CONDITIONED = {*"pPqfNE", r"\Pr"}


def with_plain_bars(tokens: list[TexToken]) -> list[TexToken]:
    solid = [k for k, token in enumerate(tokens) if token.text not in (" ", "}", r"\quad")]
    changed: dict[int, str] = {}
    brackets: list[tuple[str, list[int]]] = []  # for each open one, the name before it and the bars directly in it
    for place, k in enumerate(solid):
        text = tokens[k].text
        if text in ("(", "["):
            before = [tokens[each].text for each in solid[max(0, place - 2) : place] if tokens[each].text != r"\left"]
            brackets.append(("".join(before[-1:]), []))
        elif text in _BARS and brackets:
            brackets[-1][1].append(place)
        elif text in (")", "]") and brackets:
            name, bars = brackets.pop()
            if name in _CONDITIONED and len(bars) == 1:
                changed[solid[bars[0]]] = "|"
                changed |= dict.fromkeys(_fence(tokens, solid[bars[0] - 1], solid[:place]), " ")
    return [token._replace(text=changed[k]) if k in changed else token for k, token in enumerate(tokens)]


def _fence(tokens: list[TexToken], before: int, inside: list[int]) -> list[int]:
    r"""What only makes the bar tall, in \left| … \right. or \left. … \right|."""
    if tokens[before].text not in _SIZES:
        return []
    blanks = [k for k in inside[-100:] if tokens[k].text in _SIZES and tokens[k + 1].text == "."]
    return [before, blanks[-1], blanks[-1] + 1] if blanks else [before]
