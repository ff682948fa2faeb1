"""Runs one agent's Python fences for the runtime, with the standard library alone.

Each line in or out is JSON. The first in holds the code. After that, a message starts, resumes
or cancels the coroutine with its id, which answers with a value, an error, or a call to make.
"""

from __future__ import annotations

import asyncio
import contextvars
import dataclasses
import functools
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

# The channel moves off the standard streams, so that no `print` or `input` can touch it.
INBOX, OUTBOX = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)


class PlaybookError(Exception):
    """A playbook that was called from Python has failed."""


class Box(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(key)
        return self[key]

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return list(value) if isinstance(value, (set, frozenset, range)) else str(value)


def encode(value: Any) -> str:
    return json.dumps(value, default=plain, allow_nan=False, ensure_ascii=False)


class Call:
    """One running call of a playbook, with its own view of the agent's variables."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.state = Box()
        self.known: dict[str, str] = {}
        self.replies: asyncio.Queue[Box] = asyncio.Queue()
        # The runtime makes one call at a time for a coroutine.
        self.turn = asyncio.Lock()
        self.task: asyncio.Task[None] | None = None

    def take_state(self, state: Box) -> None:
        """Keeps each object whose value has not changed, since the function may hold it."""
        for name, value in state.items():
            if self.known.get(name) != (text := encode(value)):
                self.state[name], self.known[name] = value, text

    def send(self, **fields: Any) -> None:
        texts = {name: encode(value) for name, value in self.state.items()}
        changed = {name: self.state[name] for name, text in texts.items() if self.known.get(name) != text}
        OUTBOX.write(f"{encode({'id': self.number, 'state': changed, **fields})}\n".encode(errors="replace"))
        OUTBOX.flush()
        self.known.update(texts)

    async def request(self, name: str, listed: tuple[Any, ...], named: dict[str, Any]) -> Any:
        async with self.turn:
            self.send(call=name, listed=listed, named=named)
            reply = await self.replies.get()
        self.take_state(reply.state)
        if "error" in reply:
            raise PlaybookError(reply.error)
        return reply.value


CURRENT: contextvars.ContextVar[Call] = contextvars.ContextVar("call")


class Agent:
    def __init__(self, name: str) -> None:
        self.id = self.klass = name

    @property
    def state(self) -> Box:
        return CURRENT.get().state


async def request(name: str, /, *listed: Any, **named: Any) -> Any:
    return await CURRENT.get().request(name, listed, named)


class Module:
    """The agent's code. It is run when its first playbook is called."""

    def __init__(self, setup: Box) -> None:
        self.setup = setup
        self.functions: dict[str, Callable[..., Any]] = {}

    def playbook(self, function: Callable[..., Any] | None = None, **_: Any) -> Any:
        if function is None:
            return self.playbook

        @functools.wraps(function)
        async def awaitable(*listed: Any, **named: Any) -> Any:
            if inspect.iscoroutinefunction(function):
                return await function(*listed, **named)
            result = await asyncio.to_thread(function, *listed, **named)
            return await result if inspect.isawaitable(result) else result

        self.functions[function.__name__] = awaitable
        return awaitable

    def load(self) -> None:
        agent = Agent(self.setup.agent)
        names = vars(sys.modules.setdefault("fences", ModuleType("fences")))
        names.update(playbook=self.playbook, agent=agent, self=agent, Box=Box, PlaybookError=PlaybookError)
        for name in self.setup.names:
            owner, _, member = name.partition(".")
            scope = vars(names.setdefault(owner, SimpleNamespace())) if member else names
            scope[member or owner] = functools.partial(request, name)
        sys.path.insert(0, self.setup.folder)
        for row, text in self.setup.fences:
            # The blank lines make Python count lines as the Markdown does.
            exec(compile("\n" * (row - 1) + text, self.setup.file, "exec", dont_inherit=True), names)

    async def run(self, call: Call, start: Box) -> None:
        CURRENT.set(call)
        try:
            call.take_state(start.state)
            if start.function not in self.functions:
                self.load()
            function = self.functions[start.function]
            parameters = inspect.signature(function).parameters
            unset = {name for name, parameter in parameters.items() if parameter.default is not parameter.empty}
            given = {name: value for name, value in start.arguments.items() if value is not None or name not in unset}
            call.send(value=await function(**given))
        except (Exception, SystemExit) as error:
            call.state.clear()
            call.send(error=describe(error), rows=self.rows(error))

    def rows(self, error: BaseException) -> list[int | None]:
        """Where in the Markdown it was raised, innermost first."""
        frames = reversed(traceback.extract_tb(error.__traceback__))
        own = [error.lineno] if isinstance(error, SyntaxError) and error.filename == self.setup.file else []
        return own + [frame.lineno for frame in frames if frame.filename == self.setup.file]


def describe(error: BaseException) -> str:
    if isinstance(error, PlaybookError):
        return str(error)
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


def listen(loop: asyncio.AbstractEventLoop, deliver: Callable[[Box], None]) -> None:
    for line in INBOX:
        loop.call_soon_threadsafe(deliver, json.loads(line, object_hook=Box))
    os._exit(0)


async def main() -> None:
    module = Module(json.loads(INBOX.readline(), object_hook=Box))
    calls: dict[int, Call] = {}

    def deliver(message: Box) -> None:
        if "function" in message:
            calls[message.id] = started = Call(message.id)
            started.task = asyncio.create_task(module.run(started, message))
            started.task.add_done_callback(lambda _: calls.pop(message.id))
        elif (call := calls.get(message.id)) and call.task:
            if "cancel" in message:
                call.task.cancel()
            else:
                call.replies.put_nowait(message)

    threading.Thread(target=listen, args=(asyncio.get_running_loop(), deliver), daemon=True).start()
    await asyncio.Event().wait()


asyncio.run(main())
