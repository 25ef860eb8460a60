"""Finds the model's answer in decoded text, which may also hold the prompt and the thinking."""

import re
from typing import NamedTuple

from llmmob_tui.reading.answers.keyed import LEADING_ANSWER
from llmmob_tui.support.patterns import lazy_pattern

# Other tags hold thinking only at the start: after an answer, they hold its reason.
_OTHER_TAGS = "thought|reasoning|analysis|scratchpad"
_OPENING_TAG = lazy_pattern(rf"\s*+<({_OTHER_TAGS})>", re.IGNORECASE)
_THINKING_START = lazy_pattern(
    r"<think(?:ing)?>|\[THINK\]|<\|channel\|>analysis<\|message\|>", re.IGNORECASE
)
_THINKING_END = lazy_pattern(
    r"</think(?:ing)?>|\[/THINK\]|assistantfinal"
    r"|(?:<\|end\|><\|start\|>assistant)?<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
# How chat templates open the model's turn, with their special tokens and without them.
_TURN = lazy_pattern(
    r"\[/INST\]|<\|im_start\|>assistant|assistant<\|end_header_id\|>|<start_of_turn>model"
    r"|<[|｜][Aa]ssistant[|｜]>|^### (?:Response|Assistant):|\bASSISTANT:"
    r"|assistant(?:\r?\n\r?\n|\Z)|^(?:assistant|model)\r?$",
    re.MULTILINE,
)
_OF_THE_PROMPT = lazy_pattern(
    r"\[INST\]|<\|im_start\|>|<\|start_header_id\|>|<start_of_turn>|<[|｜][Uu]ser[|｜]>"
    r"|^### (?:Instruction|Human|User):|\bUSER:|(?:^|[.\d])user\r?$",
    re.MULTILINE,
)
_START_TOKENS = lazy_pattern(r"(?:\s*+(?:<pad>|<s>|<bos>|<unk>|<\|begin_of_text\|>))*+")
_END_TOKEN = lazy_pattern(
    r"</s>|<eos>|<pad>|<end_of_turn>|<\|(?:eot_id|im_end|end_?of_?text|end|return)\|>"
    r"|<｜end▁of▁sentence｜>"
)


class Transcript(NamedTuple):
    thinking: str
    start: int
    end: int
    """Where the answer lies."""
    has_end_token: bool = False


def _after_the_prompt(text: str) -> int:
    """The last turn that answers one of the user's, since examples may precede the question."""
    start = searched = 0
    for turn in _TURN.finditer(text):
        before = text[searched : turn.start()]
        if _OF_THE_PROMPT.search(before) or not (searched or before.strip()):
            start = turn.end()
        searched = turn.end()
    tokens = _START_TOKENS.match(text, start)
    return tokens.end() if tokens else start


def transcript(text: str) -> Transcript:
    """Thinking that never ends leaves no answer."""
    if re.match(LEADING_ANSWER, text):
        return Transcript("", 0, len(text))
    turn = _after_the_prompt(text)
    start = max((end.end() for end in _THINKING_END.finditer(text, turn)), default=turn)
    if _THINKING_START.search(text, start):
        start = len(text)
    elif tag := _OPENING_TAG.match(text, start):
        closing = text.find(f"</{tag[1]}>", start)
        start = closing + len(tag[1]) + 3 if closing >= 0 else len(text)
    marks = rf"{_THINKING_START.pattern}|{_THINKING_END.pattern}|</?(?:{_OTHER_TAGS})>"
    thinking = re.sub(marks, "", text[turn:start], flags=re.IGNORECASE).strip()
    token = _END_TOKEN.search(text, start)
    return Transcript(thinking, start, token.start() if token else len(text), token is not None)
