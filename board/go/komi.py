"""Reading a komi as records write it: in points or in Chinese stones, with fractions or without."""

import re

from board.errors import RecordError
from board.go.settings import LARGEST_KOMI

FRACTIONS = {"¼": 0.25, "1/4": 0.25, "½": 0.5, "1/2": 0.5, "半": 0.5, "¾": 0.75, "3/4": 0.75}
KOMI = re.compile(
    rf"""黒?(?P<sign>[+-])?(?P<number>\d{{1,9}}[.,]?\d{{0,20}}|[.,]\d{{1,20}})??(?:目|又|\s)?
    (?P<fraction>{"|".join(FRACTIONS)})?\s?(?P<unit>子|stones?|目|집|points?|pts)?""",
    re.VERBOSE | re.IGNORECASE,
)
MOST_STONES = 4  # that any rules have given as komi


def komi_of(km: str, ko: str, is_fox: bool, is_chinese: bool) -> float | None:
    """Read KM or, where there is none, the KO of the Nihon Ki-in and Cyberoro."""
    found = KOMI.fullmatch(km or ko)
    if not (found and (found["number"] or found["fraction"])):
        if km:
            raise RecordError("komi", f"KM[{km[:20]}] is not a number")
        return None
    number = found["number"] or "0"
    komi = float(number.replace(",", ".")) + FRACTIONS.get(found["fraction"], 0)
    in_hundredths = komi % 25 == 0 and (komi >= 200 or (is_fox and number.isdecimal()))
    komi /= 100 if in_hundredths else 1
    in_stones = komi % 0.5 == 0.25 or (found["unit"] or "").lower().startswith(("子", "stone"))
    if in_stones or (in_hundredths and is_chinese and komi <= MOST_STONES):
        komi *= 2
    if komi > LARGEST_KOMI:
        raise RecordError("komi", f"KM[{km}] is beyond {LARGEST_KOMI:g}")
    return -komi if found["sign"] == "-" and komi else komi
