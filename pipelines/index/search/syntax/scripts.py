"""Tells apart the scripts that are written without spaces, and compares words loosely."""

import re
import unicodedata

HIRAGANA = "\u3040-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
CJK = f"{HIRAGANA}{KATAKANA}\u3005-\u3007\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
THAI = "\u0e00-\u0e7f"
SCRIPT_RUN = re.compile(f"[{CJK}]+|[{THAI}]+|[^{CJK}{THAI}]+")


def is_cjk(word: str) -> bool:
    """Whether a word is in Chinese, Japanese or Korean script."""
    return re.fullmatch(f"[{CJK}]+", word) is not None


def has_thai(text: str) -> bool:
    return re.search(f"[{THAI}]", text) is not None


def estimated_words(word: str) -> float:
    """Estimate how many words a run of text without spaces holds."""
    return max(len(word) / 2 if is_cjk(word) else len(word) / 5 if has_thai(word) else 1, 1)


def folded(text: str) -> str:
    """Remove differences of case, accents, width and spacing."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return " ".join("".join(letters).casefold().replace("\N{LATIN SMALL LETTER DOTLESS I}", "i").split())
