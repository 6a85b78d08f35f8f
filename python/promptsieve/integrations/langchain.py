"""Middleware for LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.structured_output import AutoStrategy, ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, ToolMessage, convert_to_messages
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command
from typing_extensions import Unpack

from ..scanner import Scanner
from .chat import Message
from .guard import Guard, GuardOptions

_ROLES = {"human": "user", "HumanMessageChunk": "user", "system": "system", "tool": "tool", "function": "function"}

_Message = TypeVar("_Message", bound=BaseMessage)
_Result = TypeVar("_Result")
_ToolResult = ToolMessage | Command[Any]


class PromptSieveMiddleware(AgentMiddleware[Any, Any, Any]):
    """Scans what the model is about to read, its reply, and each tool call and result.

    List it last, so that it sees what other middleware has changed. The options are those of `Guard`.
    """

    def __init__(self, scanner: Scanner | None = None, **options: Unpack[GuardOptions]) -> None:
        super().__init__()
        self._guard = Guard(scanner, **options)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        checked = self._guard.check(*_model_input(request))
        response = handler(request.override(messages=_with_contents(request.messages, checked)))
        self._guard.check(_as_chat(response.result))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        checked = await self._guard.acheck(*_model_input(request))
        response = await handler(request.override(messages=_with_contents(request.messages, checked)))
        await self._guard.acheck(_as_chat(response.result))
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        # The call may have been edited since the model made it.
        self._guard.check(_as_chat([AIMessage("", tool_calls=[request.tool_call])]))
        result = handler(request)
        return _with_result(result, self._guard.check(_as_chat(_result_messages(result))))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        await self._guard.acheck(_as_chat([AIMessage("", tool_calls=[request.tool_call])]))
        result = await handler(request)
        return _with_result(result, await self._guard.acheck(_as_chat(_result_messages(result))))


def _model_input(request: ModelRequest[Any]) -> tuple[list[Message], list[object]]:
    """The system message comes last, so that the others keep their places."""
    system = [request.system_message] if request.system_message else []
    tools: list[object] = [tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in request.tools]
    if (output := request.response_format) is not None:
        schema: Any = output.schema if isinstance(output, AutoStrategy | ProviderStrategy | ToolStrategy) else output
        tools.extend(spec.json_schema for spec in ToolStrategy(schema).schema_specs)
    return _as_chat([*request.messages, *system]), tools


def _as_chat(messages: Sequence[BaseMessage]) -> list[Message]:
    """LangChain's own converter drops the content blocks that OpenAI lacks, and they would go unscanned."""
    chat: list[Message] = []
    for message in messages:
        # "parsed" is the content again, as an object.
        members = {key: value for key, value in message.additional_kwargs.items() if key != "parsed"}
        role = message.role if isinstance(message, ChatMessage) else _ROLES.get(message.type, message.type)
        if isinstance(message, AIMessage):
            role = "assistant"
            calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
            functions = [{"function": {"name": call["name"], "arguments": call["args"]}} for call in calls]
            members["tool_calls"] = [*functions, *(members.get("tool_calls") or ())]
        chat.append({**members, "role": role, "name": message.name, "content": message.content})
    return chat


def _with_contents(messages: Sequence[_Message], checked: Sequence[Message]) -> list[_Message]:
    return [
        message if chat["content"] is message.content else message.model_copy(update={"content": chat["content"]})
        for message, chat in zip(messages, checked, strict=False)
    ]


def _result_messages(result: object) -> list[BaseMessage]:
    """A tool returns a message, a command that holds messages, or a list of both."""
    if isinstance(result, list):
        return [message for one in result for message in _result_messages(one)]
    if isinstance(result, Command):
        return convert_to_messages(result.update.get("messages", [])) if isinstance(result.update, dict) else []
    return [result] if isinstance(result, BaseMessage) else []


def _with_result(result: _Result, checked: list[Message]) -> _Result:
    """`result` with the contents of `checked`, which it uses up."""
    if isinstance(result, list):
        return cast(_Result, [_with_result(one, checked) for one in result])
    messages = _with_contents(_result_messages(result), checked)
    del checked[: len(messages)]
    if messages and isinstance(result, Command):
        return cast(_Result, replace(result, update={**(result.update or {}), "messages": messages}))
    return cast(_Result, messages[0]) if messages else result
