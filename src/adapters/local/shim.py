"""Runs one heading's Python fences for the runtime, with the standard library alone.

Each line in or out is JSON. The first in holds the code. After that, a message starts, resumes
or cancels the coroutine with its id, which answers with a value, an error, or a call to make.
Messages also carry the variables that have changed.
"""

from __future__ import annotations

import ast
import asyncio
import contextvars
import dataclasses
import functools
import inspect
import json
import os
import re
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
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError("a call is missing its `await`")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return list(value) if isinstance(value, (set, frozenset, range)) else str(value)


def within_64_bits(digits: str) -> int:
    if not -(2**63) <= int(digits) < 2**63:
        raise OverflowError("whole numbers have 64 bits; pass this one as text")
    return 0


def encode(value: Any) -> str:
    text = json.dumps(value, default=plain, allow_nan=False, ensure_ascii=False)
    if re.search(r"\d{19}", text):
        json.loads(text, parse_int=within_64_bits)
    return text


class Variables:
    """One call's view of the agent's variables. Only those that it touches are decoded or compared."""

    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.touched: dict[str, Any] = {}
        self.before: dict[str, str] = {}

    def update(self, texts: dict[str, str]) -> None:
        """Keeps each object whose value has not changed, since the function may hold it."""
        for name in [name for name in self.touched if texts.get(name) != self.texts.get(name)]:
            if name in texts and encode(json.loads(texts[name])) != self.before.get(name):
                del self.touched[name]
        self.texts = texts

    def read(self, name: str) -> Any:
        if name not in self.touched:
            self.touched[name] = json.loads(self.texts[name], object_hook=Box)
            self.before[name] = encode(self.touched[name])
        return self.touched[name]

    def changes(self) -> dict[str, Any]:
        now = {name: encode(value) for name, value in self.touched.items()}
        changed = {name: self.touched[name] for name, text in now.items() if self.before.get(name) != text}
        self.before = now
        return changed


class State:
    """`agent.state`. Any name but `get` may be a variable's."""

    def __getitem__(self, name: str) -> Any:
        return CURRENT.get().variables.read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        CURRENT.get().variables.touched[name] = value

    def __contains__(self, name: str) -> bool:
        return name in CURRENT.get().variables.touched or name in CURRENT.get().variables.texts

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the agent has no variable `{name}`")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


class Call:
    """One running call of a playbook."""

    def __init__(self, key: tuple[int, int], agent_id: str) -> None:
        self.key = key
        self.agent_id = agent_id
        self.variables = Variables()
        self.replies: asyncio.Queue[Box] = asyncio.Queue()
        # The runtime makes one call at a time for a coroutine.
        self.turn = asyncio.Lock()
        self.task: asyncio.Task[None] | None = None
        self.is_cancelled = False

    def send(self, **fields: Any) -> None:
        # The fields go first: if they cannot be encoded, the changes are still there for the error's message.
        opened = encode({"id": self.key, **fields}).removesuffix("}")
        changes = self.variables.changes()
        line = f'{opened}, "state": {encode(changes)}}}' if changes else f"{opened}}}"
        OUTBOX.write(f"{line}\n".encode(errors="replace"))
        OUTBOX.flush()

    async def exchange(self, **fields: Any) -> Box:
        async with self.turn:
            self.send(**fields)
            return await self.replies.get()

    async def request(self, **call: Any) -> Any:
        # Even if the caller stops waiting, the reply must be taken, or the next call would get it.
        reply = await asyncio.shield(self.exchange(**call))
        if "error" in reply:
            raise PlaybookError(reply.error)
        return reply.value


CURRENT: contextvars.ContextVar[Call] = contextvars.ContextVar("call")


async def request(name: str, /, *listed: Any, **named: Any) -> Any:
    value = await CURRENT.get().request(call=name, listed=listed, named=named)
    return Handle(value) if name == "CreateAgent" else value


class Handle(Box):
    """An agent, with its `id`, `klass` and `name`. Any other attribute is one of its public playbooks."""

    def __getattr__(self, key: str) -> Any:
        if key in self or key.startswith("_"):
            return super().__getattr__(key)
        name = f"{self.klass.replace(' ', '')}.{key}"
        return lambda *listed, **named: CURRENT.get().request(call=name, listed=listed, named=named, on=self)


class Agents:
    """`agents`: those of the headings, and then those that the run has created."""

    def __init__(self, headings: list[str]) -> None:
        self.all = [Handle(id=name, klass=name, name=name) for name in headings]

    def by_klass(self, klass: str) -> list[Handle]:
        return [handle for handle in self.all if handle.klass == klass]

    def by_id(self, agent_id: str) -> Handle | None:
        return next((handle for handle in self.all if handle.id == agent_id.removeprefix("agent ")), None)


class Self:
    """`self` and `agent`: whichever agent of the heading the running call belongs to."""

    def __init__(self, klass: str) -> None:
        self.klass = klass
        self.state = State()

    @property
    def id(self) -> str:
        return CURRENT.get().agent_id

    @property
    def current_meeting(self) -> Box | None:
        about = self.state.current_meeting
        return Box(about, shared_state=self.state.shared_state) if about else None


async def evaluate(module: dict[str, Any], expression: str, names: dict[str, Any]) -> Any:
    """A placeholder, with the values of the `names` in it."""
    code = compile(expression, "<placeholder>", "eval", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    value = eval(code, {**module, **names})
    return await value if inspect.isawaitable(value) else value


class Module:
    """The agent's code. It is run when its first playbook is called."""

    def __init__(self, setup: Box) -> None:
        self.setup = setup
        self.agents = Agents(setup.headings)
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
        # Only a call that goes through the runtime can fire a trigger.
        return functools.partial(request, function.__name__) if function.__name__ in self.setup.watched else awaitable

    def load(self) -> None:
        agent = Self(self.setup.agent)
        names = vars(sys.modules.setdefault("fences", ModuleType("fences")))
        names.update(playbook=self.playbook, agent=agent, self=agent, agents=self.agents)
        names.update(Box=Box, PlaybookError=PlaybookError)
        for name in self.setup.names:
            owner, _, member = name.partition(".")
            scope = vars(names.setdefault(owner, SimpleNamespace())) if member else names
            scope[member or owner] = functools.partial(request, name)
        sys.path.insert(0, self.setup.folder)
        for row, text in self.setup.fences:
            # The blank lines make Python count lines as the Markdown does.
            exec(compile("\n" * (row - 1) + text, self.setup.file, "exec", dont_inherit=True), names)
        self.functions["(placeholder)"] = functools.partial(evaluate, names)

    async def run(self, call: Call, start: Box) -> None:
        CURRENT.set(call)
        try:
            if start.function not in self.functions:
                self.load()
            function = self.functions[start.function]
            parameters = inspect.signature(function).parameters
            unset = {name for name, parameter in parameters.items() if parameter.default is not parameter.empty}
            given = {name: value for name, value in start.arguments.items() if value is not None or name not in unset}
            # A meeting's playbook has a topic and attendees, whether or not its function takes them.
            given = {name: value for name, value in given.items() if name in parameters}
            value = await function(**given)
            async with call.turn:
                call.send(value=value)
        except BaseException as error:
            if not call.is_cancelled:
                await self.report(call, error)

    async def report(self, call: Call, error: BaseException) -> None:
        async with call.turn:
            try:
                call.send(error=self.describe(error), rows=self.rows(error))
            except (TypeError, ValueError, OverflowError, RecursionError):
                call.variables.touched.clear()
                call.send(error=self.describe(error), rows=self.rows(error))

    def describe(self, error: BaseException) -> str:
        if isinstance(error, PlaybookError):
            return str(error)
        last = traceback.extract_tb(error.__traceback__)[-1]
        place = f" ({last.filename}:{last.lineno})" if last.filename.startswith(self.setup.folder) else ""
        message = error.msg if isinstance(error, SyntaxError) else error
        return f"{type(error).__name__}: {message}{'' if last.filename == self.setup.file else place}"

    def rows(self, error: BaseException) -> list[int | None]:
        """Where in the Markdown it was raised, innermost first."""
        frames = reversed(traceback.extract_tb(error.__traceback__))
        own = [error.lineno] if isinstance(error, SyntaxError) and error.filename == self.setup.file else []
        return own + [frame.lineno for frame in frames if frame.filename == self.setup.file]


def listen(loop: asyncio.AbstractEventLoop, deliver: Callable[[Box], None]) -> None:
    for line in INBOX:
        loop.call_soon_threadsafe(deliver, json.loads(line, object_hook=Box))
    os._exit(0)


async def main() -> None:
    module = Module(json.loads(INBOX.readline(), object_hook=Box))
    calls: dict[tuple[int, int], Call] = {}
    variables: dict[int, dict[str, str]] = {}

    def deliver(message: Box) -> None:
        number, _ = key = tuple(message.id)
        texts = variables.setdefault(number, {})
        texts.update(message.get("changes", []))
        module.agents.all.extend(map(Handle, message.get("created", [])))
        if "function" in message:
            calls[key] = started = Call(key, module.setup.agent + (f"#{number}" if number else ""))
            started.task = asyncio.create_task(module.run(started, message))
            started.task.add_done_callback(lambda _: calls.pop(key))
        if (call := calls.get(key)) and call.task:
            call.variables.update(dict(texts))
            if "cancel" in message:
                call.is_cancelled = call.task.cancel()
            elif "function" not in message:
                call.replies.put_nowait(message)

    threading.Thread(target=listen, args=(asyncio.get_running_loop(), deliver), daemon=True).start()
    await asyncio.Event().wait()


asyncio.run(main())
