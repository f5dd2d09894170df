"""The commonest cues and properties in Chinese and Russian, put into English so that one set of tables reads them."""

import re

FOREIGN = r"[\u0400-\u04ff\u4e00-\u9fff]"
# In Chinese, and in Russian, where * stands for any ending. A longer word comes before one that it holds.
_WORDS = {
    "since": ("因为|由于", "так как|поскольку"),
    "where": ("其中|这里", "где|здесь"),
    "let": ("假设|假定|(?:设|令|记)(?= ?⟦)|定义", "пусть|положим|обозначим|допустим|предположим"),
    "if": ("如果|(?:若|当)(?= ?⟦)", "если|когда"),
    "therefore": ("所以|因此|于是|从而|得到|可得|解得", "следовательно|поэтому|отсюда|откуда|получ*"),
    "gradient": ("梯度|导数|偏导", "градиент*|производн*"),
    "is zero": ("(?:等于|为) ?(?:零|0(?![.\\d]))", "рав* нулю|к нулю"),
    "not": ("不一定|不是|不必|非(?!奇异)|未必", "не"),
    "is": ("(?<=⟧) ?(?:是|为)(?:一个)?", "явля*|(?<=⟧) ?~?(?:—|–|-{2,3})(?= )"),
    "nearly": ("(?:三|块|准|次|主)对角|(?:共轭|中心|近似)对称|(?:互|交叉)协方差", "почти|блочн*"),
    "skew-symmetric": ("(?:反|斜)对称的?", "кососимметр*"),
    "symmetric": ("实?对称的?", "симметрич*"),
    "positive semidefinite": ("半正定的?", "неотрицательно определ*|положительно полуопредел*"),
    "positive definite": ("正定的?", "положительно определ*"),
    "invertible": ("(?<!不)可逆的?|非奇异的?", "обратим*|невырожден*"),
    "orthogonal": ("正交(?=矩?阵)", "ортогональн*"),
    "diagonal": ("对角(?=矩?阵)", "диагональн*"),
    "covariance": ("协方差", "ковариационн*"),
    "centring": ("中心化?(?=矩?阵)", "центрирующ*"),
    "identity": ("单位(?=矩?阵)", "единичная"),
    "unit vector": ("单位向量", "единичный вектор"),
    "matrix": ("矩?阵", "матриц*"),
    "SVD": ("奇异值分解", "сингулярн* разложени*"),
    ";": ("[，；：]", "(?<=,) а"),
}
_ENGLISH = [*_WORDS]
_ANY = re.compile(
    "|".join(rf"({zh}|(?<![а-я])(?:{ru.replace('*', '[а-яё]*')})(?![а-я]))" for zh, ru in _WORDS.values()),
    re.IGNORECASE,
)


def in_english(text: str) -> str:
    """Other words stay as they are."""
    if not re.search(FOREIGN, text):
        return text
    return _ANY.sub(lambda found: f" {_ENGLISH[(found.lastindex or 1) - 1]} ", text)
