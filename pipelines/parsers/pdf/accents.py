"""Puts accents back on their letters. TeX's older fonts draw é as two characters, which PDFium leaves apart."""

import re
import unicodedata

import pypdfium2 as pdfium
from pypdfium2 import raw

# Each accent that can stand by itself, with the one that combines with a letter.
ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)  # noqa: RUF001
)
ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"


def text_with_accents(page: pdfium.PdfTextPage) -> str:
    """A page's text. An accent joins a letter only if it is drawn over that, since people also type it for a quote."""
    if not ACCENT.search(text := str(page.get_text_range())):
        return text
    # PDFium counts in UTF-16, so here each half of a surrogate pair is a character.
    units = page.get_text_range(errors="surrogatepass").encode("utf-16-le", "surrogatepass")
    text = "".join(characters := list(map(chr, memoryview(units).cast("H"))))
    for accent in ACCENT.finditer(text):
        at = accent.start()
        for letter in (at + 1, at - 1):
            if 0 <= letter < len(text) and text[letter].isalpha() and _is_over(page, at, letter):
                composed = unicodedata.normalize("NFC", text[letter].replace(DOTLESS_I, "i") + ACCENTS[accent[0]])
                characters[at], characters[letter] = "", composed
                break
    return "".join(characters).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def _is_over(page: pdfium.PdfTextPage, accent: int, letter: int) -> bool:
    indexes = [raw.FPDFText_GetCharIndexFromTextIndex(page, position) for position in (accent, letter)]
    if min(indexes) < 0:
        return False
    (accent_left, _, accent_right, _), (left, _, right, _) = map(page.get_charbox, indexes)
    return bool(left < (accent_left + accent_right) / 2 < right)
