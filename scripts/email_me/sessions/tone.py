"""What a report's first line may claim. "Done" only where nothing in the agent's words says otherwise."""

import re

from email_me.model.letter import Tone

MAX_CHARACTERS = 20_000
_CODE = re.compile(r"```.*?(```|\Z)|`[^`\n]*`|https?://\S+", re.DOTALL)
_ASKING = re.compile(
    r"\?(?![\w=/])|？|\b(let me know|tell me|your call|waiting (for|on) you|before (i|we) can"
    r"|(needs?|requires?|awaits?|awaiting) (you|your|a decision)"
    r"|please (confirm|choose|pick|decide|advise|provide|approve|review|run|check))\b"
    r"|需要(你|您)|请(确认|选择|告诉|决定|提供)",
    re.IGNORECASE,
)
_NO_TROUBLE = re.compile(
    r"\b(no|0|zero|without( any)?) (new )?(errors?|fail\w*|problems?|issues?)\b|没有(错误|失败)", re.I
)
_TROUBLE = re.compile(
    r"\b(fail\w*|errors?|broken?|crash\w*|block(ed|er)|stuck|unable|cannot|denied|refused|timed out|gave up"
    r"|sorry|unfortunately|still|not|no luck|red|revert\w*|abort\w*|remain\w*|incomplete|unresolved)\b"
    r"|\bmissing\b|n[’']t\b|[❌✗✕⚠]|失败|错误|报错|无法|未能|不能|没能|没有成功|仍然|未通过|卡住|超时|抱歉",
    re.IGNORECASE,
)


def of(message: str) -> Tone:
    half = MAX_CHARACTERS // 2
    text = message if len(message) <= MAX_CHARACTERS else f"{message[:half]}\n{message[-half:]}"
    prose = _CODE.sub(" ", text)
    if _ASKING.search(prose):
        return "needs_you"
    return "ended" if not prose.strip() or _TROUBLE.search(_NO_TROUBLE.sub(" ", text)) else "done"
