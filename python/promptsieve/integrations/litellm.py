"""A guardrail for the LiteLLM proxy."""

from collections.abc import AsyncGenerator, AsyncIterable, Collection, Mapping, Sequence
from typing import Any

from litellm.exceptions import GuardrailRaisedException
from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import GuardrailEventHooks
from litellm.types.utils import ModelResponse, ModelResponseStream, all_litellm_params

from ..errors import Error, ScanTimeoutError
from ..scanner import Scanner
from .chat import Message
from .guard import Guard, GuardOptions, RejectedError

_CHAT_CALLS = ("completion", "acompletion")
# LiteLLM's own parameters that put text before the model.
_TEMPLATE_PARAMS = {"bos_token", "eos_token", "roles", "custom_prompt_dict", "final_prompt_value", "prompt_variables"}
_MESSAGE_PARAMS = {"fallbacks", "litellm_system_prompt", "assistant_continue_message", "user_continue_message"}
# Members of a request that no model reads. All others are scanned, since providers add their own.
_UNREAD = {*all_litellm_params, "model", "stop", "user", "extra_headers"} - _TEMPLATE_PARAMS - _MESSAGE_PARAMS


class PromptSieveGuardrail(CustomGuardrail):
    """Scans chat requests in `pre_call` mode, and the replies in `post_call` mode.

    Args:
        scanner: The keywords of `Scanner`.
        unscanned_call_types: Calls other than chat completions are refused, unless they are listed here.
        params: The options of `Guard`, and LiteLLM's own.
    """

    def __init__(
        self, scanner: Mapping[str, Any] | None = None, unscanned_call_types: Collection[str] = (), **params: Any
    ) -> None:
        options = {name: params.pop(name) for name in GuardOptions.__annotations__ if name in params}
        super().__init__(supported_event_hooks=[GuardrailEventHooks.pre_call, GuardrailEventHooks.post_call], **params)
        self._guard = Guard(Scanner(**scanner or {}), **options)
        self._unscanned_call_types = set(unscanned_call_types)

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        # LiteLLM skips this hook where it is inherited.
        hook = "async_post_call_streaming_iterator_hook"
        setattr(cls, hook, getattr(cls, hook))

    async def async_pre_call_hook(
        self, user_api_key_dict: object, cache: object, data: dict[str, Any], call_type: str
    ) -> dict[str, Any]:
        if call_type in self._unscanned_call_types:
            return data
        if call_type not in _CHAT_CALLS:
            why = f"only chat completions are scanned; to let this through, add {call_type} to unscanned_call_types"
            raise GuardrailRaisedException(self.guardrail_name, why)
        messages = data.get("messages")
        if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
            raise GuardrailRaisedException(self.guardrail_name, "messages must be a list of objects")
        members = [{key: value} for key, value in data.items() if key != "messages" and key not in _UNREAD]
        data["messages"] = await self._check(messages, members)
        return data

    async def async_post_call_success_hook(self, data: object, user_api_key_dict: object, response: Any) -> Any:
        if isinstance(response, ModelResponse):
            await self._check_reply([choice.message.model_dump() for choice in response.choices])
        return response

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: object, response: AsyncIterable[Any], request_data: object
    ) -> AsyncGenerator[Any, None]:
        """Holds back the chunks that need a scan, and all after them, until the reply is whole."""
        text_is_trusted = "assistant" in self._guard.trusted_roles
        held: list[object] = []
        replies: dict[int, dict[str, Any]] = {}
        async for chunk in response:
            for choice in chunk.choices if isinstance(chunk, ModelResponseStream) else ():
                delta = choice.delta.model_dump()
                if held or not text_is_trusted or delta.get("tool_calls") or delta.get("function_call"):
                    _append(replies.setdefault(choice.index, {}), delta)
            if replies:
                held.append(chunk)
            else:
                yield chunk
        await self._check_reply(list(replies.values()))
        for chunk in held:
            yield chunk

    async def _check_reply(self, replies: Sequence[Message]) -> None:
        await self._check([{**reply, "role": "assistant"} for reply in replies])

    async def _check(self, messages: Sequence[Message], definitions: Sequence[object] = ()) -> list[Message]:
        try:
            return await self._guard.acheck(messages, definitions)
        except Error as error:
            raise GuardrailRaisedException(
                self.guardrail_name,
                str(error),
                status_code=503 if isinstance(error, ScanTimeoutError) else 400,
                blocked_content=isinstance(error, RejectedError),
            ) from error


def _append(whole: dict[str, Any], delta: Mapping[str, Any]) -> None:
    """Joins a stream as a client would. LiteLLM's `stream_chunk_builder` drops a tool call that has no id."""
    for key, value in delta.items():
        if isinstance(value, str) and key != "type":
            whole[key] = whole.get(key, "") + value
        elif isinstance(value, Mapping):
            _append(whole.setdefault(key, {}), value)
        elif key == "tool_calls" and value:
            calls = {call["index"]: call for call in whole.get(key, ())}
            for call in value:
                _append(calls.setdefault(call["index"], {}), call)
            whole[key] = list(calls.values())
        elif isinstance(value, list):
            whole.setdefault(key, []).extend(value)
        elif value is not None:
            whole[key] = value
