"""A model's response as OpenAI, Anthropic, vLLM, Gemini or Ollama returns it, batched or not."""

from collections.abc import Iterator
from typing import Any

from llmmob_tui.reading.json.parsing import cell_text

# Each field is the sum of its keys. Anthropic counts cached input apart, and Gemini the thinking.
_TOKEN_COUNTS = {
    "input_tokens": "input_tokens cache_creation_input_tokens cache_read_input_tokens "
    "prompt_tokens promptTokenCount prompt_eval_count",
    "output_tokens": "output_tokens completion_tokens candidatesTokenCount thoughtsTokenCount "
    "eval_count",
    "total_tokens": "total_tokens totalTokenCount",
}
_STOP_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason")
_INNER_KEYS = "message output summary content parts tool_calls function function_call custom"
_OF_A_RESPONSE = frozenset({"choices", "candidates", "role", "object", "message", "body"})
_THINKING_KEYS = ("thinking", "reasoning", "reasoning_content")


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [own for own in (value if isinstance(value, list) else [value]) if isinstance(own, dict)]


def _texts(block: dict[str, Any], is_thinking: bool, depth: int = 0) -> Iterator[tuple[bool, str]]:
    """Each text in a message or a block of one, and whether it is thinking."""
    is_thinking |= (
        block.get("type") == "reasoning"
        or block.get("phase") == "commentary"
        or block.get("thought") is True
    )
    yield from ((True, block[key]) for key in _THINKING_KEYS if isinstance(block.get(key), str))
    for key in ("text", "content", "refusal", "arguments", "input"):
        if isinstance(block.get(key), str) and (depth or key != "input"):
            yield is_thinking, block[key]
    if block.get("type") == "tool_use":
        yield False, cell_text(block.get("input"))
    for key in _INNER_KEYS.split():
        for inner in _dicts(block.get(key)) if depth < 4 else ():
            yield from _texts(inner, is_thinking, depth + 1)


def _first_choice(body: dict[str, Any]) -> dict[str, Any] | None:
    choices = _dicts(body.get("choices", body.get("candidates")))
    return choices[0] if choices and choices[0].keys() & {"message", "text", *_STOP_KEYS} else None


def _is_response(value: Any) -> bool:
    return isinstance(value, dict) and (
        _first_choice(value) is not None
        or value.get("role") == "assistant"
        or value.get("object") == "response"
        or ("done_reason" in value and "message" in value)
    )


def unpack_response(value: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The reply with any thinking before it, and the token counts and the cause of its end."""
    if _OF_A_RESPONSE.isdisjoint(value):
        return None
    body = next(filter(_is_response, (value, value.get("body"), value.get("message"))), None)
    if body is None:
        return None
    choice = _first_choice(body) or body
    texts = list(_texts(choice, False))
    thinking = "\n".join(text for is_thinking, text in texts if is_thinking and text)
    reply = "\n".join(text for is_thinking, text in texts if not is_thinking and text)
    usage = next(iter(_dicts(body.get("usage", body.get("usageMetadata")))), body)
    facts: dict[str, Any] = {}
    for name, keys in _TOKEN_COUNTS.items():
        if counts := [usage[key] for key in keys.split() if type(usage.get(key)) is int]:
            facts[name] = sum(counts)
    stops = [choice.get(key) for key in _STOP_KEYS]
    stops += [details.get("reason") for details in _dicts(body.get("incomplete_details"))]
    if stop := next(filter(None, stops), None):
        facts["finish_reason"] = stop
    return (f"<think>{thinking}</think>\n" if thinking else "") + reply, facts


def _failure(value: Any, depth: int = 0) -> str:
    if not isinstance(value, dict):
        return cell_text(value)
    inner = (value.get(key) for key in ("body", "error", "message", "code", "status_code", "type"))
    return next(filter(None, (_failure(own, depth + 1) for own in inner if depth < 4)), "")


def unpack_batch_row(row: dict[str, Any]) -> dict[str, Any]:
    """A batch's row with its outcome under `response`. A failed request has an empty reply."""
    outcome = row.get("response", row.get("result"))
    if "custom_id" not in row:
        # Gemini's name for it.
        row = {"custom_id" if key == "key" else key: value for key, value in row.items()}
    has_failed = isinstance(outcome, dict) and (
        "status_code" in outcome or outcome.get("type") in ("errored", "canceled", "expired")
    )
    rest = {key: value for key, value in row.items() if key not in ("response", "result", "error")}
    if isinstance(outcome, dict) and unpack_response(outcome):
        return rest | {"response": outcome}
    if has_failed or (outcome is None and row.get("error")):
        return rest | {"response": "", "error": _failure(row.get("error")) or _failure(outcome)}
    return row
