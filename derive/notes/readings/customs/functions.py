from derive.notes.context.knowledge import Knowledge
from derive.notes.readings.customs.wording import Wording


def completed(wording: Wording, knowledge: Knowledge) -> Wording:
    return wording
