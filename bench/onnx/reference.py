"""Writes the token ids and vectors that the Go encoder's tests compare with."""

import base64
import hashlib
import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bert import Bert, MPNet
from model import MODEL, ROOT, Model

TESTDATA = ROOT / "internal/embed/encoder/testdata"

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

E5 = "intfloat/e5-small-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

UNIGRAM_SPELLINGS = [
    "<s> a</s>b <mask> c <unk><pad> ＜s＞",
    "▁marked a▁b ▁ ▁▁",
    "Ｆｕｌｌ　ｗｉｄｔｈ ㍿ ㌔ ① ﷺ ｶﾞｷﾞ か\u3099 \u1112\u1161\u11ab a\u0323\u0302 ª\u0301",
    "\U000f0000\U000f0001 x\U000f0000\U000f0001y 🇩🇪🇯🇵 👍🏽",
    "-" * 77 + " " + "=" * 30 + " ...... aaaaaaa\r\n> > quoted\r\n",
    "来週の会議は木曜日の午後三時に変更になりました。" * 20,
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


def case(text: str, ids: list[int], vector: NDArray[np.float32] | None = None) -> dict[str, object]:
    fields: dict[str, object] = {"text": text, "ids": ids}
    return fields if vector is None else fields | {"vector": pack(vector)}


def pack(vector: NDArray[np.float32]) -> str:
    return base64.b64encode(vector.astype("<f4").tobytes()).decode()


def write(path: Path, cases: list[dict[str, object]]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("[\n" + ",\n".join(json.dumps(fields, separators=(",", ":")) for fields in cases) + "\n]\n")


def write_vectors(name: str, model: Bert, question: str = "", passage: str = "") -> None:
    write(
        ROOT / "internal/embed/provider/testdata" / name,
        [
            {"text": text, "question": pack(model.embed(question + text)), "passage": pack(model.embed(passage + text))}
            for text in (SENTENCES[2], SENTENCES[6], LETTER * 3)
        ],
    )


def main() -> None:
    model = Model()
    cases = [case(text, model.tokenize(text), model.embed(text)) for text in SENTENCES]
    write(TESTDATA / "reference.json", cases + [case(text, model.tokenize(text)) for text in SPELLINGS])
    planes = [plane_digest(model, plane) for plane in range((sys.maxunicode + 1) // PLANE)]
    (TESTDATA / "planes.json").write_text(json.dumps(planes, indent=0) + "\n")

    assert Bert(MODEL).embed(LETTER) @ model.embed(LETTER) > 0.99999, "NumPy and ONNX Runtime disagree"
    multilingual = Bert(MULTILINGUAL)
    texts = SENTENCES + SPELLINGS + UNIGRAM_SPELLINGS
    write(TESTDATA / "unigram.json", [case(text, multilingual.tokenize(text)) for text in texts])
    write_vectors("multilingual.json", multilingual)
    write_vectors("e5.json", Bert(E5), question="query: ", passage="passage: ")
    write_vectors("mpnet.json", MPNet(MPNET))


if __name__ == "__main__":
    main()
