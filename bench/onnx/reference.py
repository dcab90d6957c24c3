"""Writes the token ids and vectors that the Go encoder's tests compare with."""

import base64
import hashlib
import json
import sys

from model import ROOT, Model

TESTDATA = ROOT / "internal/encoder/testdata"

LETTER = (
    "Thanks for sending the revised lease. We went through it on Tuesday and have two concerns. "
    "The rent rises by 4.5% a year, where we had agreed on three, and clause 12(b) makes us pay for the roof. "
    "If the landlord drops both, we can sign before the end of March and move the workshop over Easter. "
)

# These get vectors as well as ids.
SENTENCES = [
    "",
    "invoice",
    "What discount did the customer get?",
    "We can take fifteen percent off if you renew before Friday.",
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen",
    "Re: [PATCH v2] net: fix use-after-free in tcp_close() <ada@example.com>",
    "Grüße aus Köln! Le café ferme à 18 h. 会議は木曜日です。",
    LETTER,
    LETTER * 2,
    LETTER * 5,
]

SPELLINGS = [
    " \t\r\n ",
    "Ångström naïve façade e\u0301le\u0300ve İstanbul STRASSE Straße ǅ ﬁn",
    "ΟΔΟΣ οδός Привет, мир! שָׁלוֹם مَرْحَبًا नमस्ते สวัสดี",
    "北京and東京、ガギグ ｶﾞ 한국어 \uf900 \U00020000x",
    "don't “quote”—me… (a+b)*c=$5.00 ~50% a_b `x` ¿qué? €9 ©2026 ½ x²",
    "zero\u200bwidth soft\u00adhyphen nul\x00byte bell\x07 form\x0cfeed next\x85line bad\ufffdbyte \ufeffmark",
    "no\u00a0break thin\u2009space line\u2028end wide\u3000space",
    "ok 👍 ok👍 👩\u200d💻 ❤\ufe0f",
    "[CLS] a[SEP]b [MASK][PAD] [unk] [[UNK]] [SE\x00P]",
    "https://example.com/a?b=c&d=%20#e ##ing antidisestablishmentarianism",
    "a" * 100 + " " + "a" * 101 + " " + "é" * 100 + " " + "é" * 101,
    "z" + "\u0301" * 120 + "algo",
    "a " * 253 + "unaffable",
    "a " * 254 + "[MASK]",
]

PLANE = 0x10000
SURROGATES = range(0xD800, 0xE000)


def plane_digest(model: Model, plane: int) -> str:
    """Sums up how each character of a Unicode plane is read between two letters."""
    digest = hashlib.sha256()
    for code in range(plane * PLANE, (plane + 1) * PLANE):
        if code not in SURROGATES:
            ids = model.tokenize(f"a{chr(code)}b")
            digest.update(f"[{' '.join(map(str, ids))}]\n".encode())
    return digest.hexdigest()


def case(model: Model, text: str, *, with_vector: bool) -> str:
    fields: dict[str, object] = {"text": text, "ids": model.tokenize(text)}
    if with_vector:
        fields["vector"] = base64.b64encode(model.embed(text).astype("<f4").tobytes()).decode()
    return json.dumps(fields, separators=(",", ":"))


def main() -> None:
    model = Model()
    cases = [case(model, text, with_vector=text in SENTENCES) for text in SENTENCES + SPELLINGS]
    (TESTDATA / "reference.json").write_text("[\n" + ",\n".join(cases) + "\n]\n")
    planes = [plane_digest(model, plane) for plane in range((sys.maxunicode + 1) // PLANE)]
    (TESTDATA / "planes.json").write_text(json.dumps(planes, indent=0) + "\n")


if __name__ == "__main__":
    main()
