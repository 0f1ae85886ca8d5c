"""gdb commands that show lull's tasks, in a live process or a core file.

(gdb) source lull_gdb.py
(gdb) lull tasks
(gdb) lull backtrace NAME
(gdb) lull core FILE

They only read memory, and call nothing in the program.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

# These exist only inside gdb, and mypy may or may not have stubs for them.
# mypy: allow-subclassing-any
gdb: Any = import_module("gdb")
unwinder: Any = import_module("gdb.unwinder")
Command: Any = gdb.Command
Unwinder: Any = unwinder.Unwinder


@dataclass
class Layout:
    """What the switch leaves at a context: a word for each register, then the caller's frame."""

    registers: list[str]
    resume: str  # the one that holds the address to resume at
    size: int
    pc: str
    sp: str


LAYOUTS = {
    "i386:x86-64": Layout("r15 r14 r13 r12 rbx rbp rip".split(), "rip", 56, "rip", "rsp"),
    "aarch64": Layout([f"x{number}" for number in range(19, 31)], "x30", 160, "pc", "sp"),
}


def address_of(value: Any) -> int:
    return int(value.cast(gdb.lookup_type("unsigned long long")))


def linked(first: Any) -> Iterator[Any]:
    while first:
        yield first
        first = first["next"]


def worker_variable() -> Any:
    symbol = gdb.lookup_global_symbol("lull__this_worker")
    if symbol is not None:
        return symbol
    raise gdb.GdbError("lull: the program has no debugging information for lull; is it stripped?")


def threads_of_workers() -> dict[int, tuple[Any, Any]]:
    """Maps the address of each worker to the worker and its thread."""
    variable, selected = worker_variable(), gdb.selected_thread()
    if selected is None:
        raise gdb.GdbError("lull: there is no process and no core file")
    frame, found = gdb.selected_frame(), {}
    try:
        for thread in sorted(gdb.selected_inferior().threads(), key=attrgetter("num")):
            thread.switch()
            if worker := variable.value(gdb.newest_frame()):
                found[address_of(worker)] = worker, thread
    finally:
        selected.switch()
        frame.select()
    return found


def name_of(task: Any) -> str:
    if not task["name"]:
        return f"task-{int(task['id'])}"
    text = task["name"]["text"].address.cast(gdb.lookup_type("char").pointer())
    return re.sub(r"[\x00-\x1f\x7f]", " ", text.string("utf-8", "replace"))


@dataclass
class Task:
    value: Any
    thread: Any  # the one that is running it, or None

    def state(self) -> str:
        if self.thread:
            return f"running on thread {self.thread.num}"
        if not self.value["wait"]["value"]:
            return "ready" if self.value["context"] else "not started"
        wait = self.value["waits_for"].cast(gdb.lookup_type("struct lull__wait_type").pointer())
        awaited = self.value["awaited"].cast(self.value.type)
        whom = f" '{name_of(awaited)}'" if wait["on_task"] and awaited else ""
        return f"waiting for {wait['name'].string()}{whom}"


def tasks_of(run: Any) -> Iterator[Any]:
    task_type = gdb.lookup_type("struct lull__task")
    head = run["tasks"].address
    for link in linked(head["next"]):
        if link == head:
            return
        yield gdb.Value(address_of(link) - task_type["age"].bitpos // 8).cast(task_type.pointer())


def all_tasks() -> Iterator[Task]:
    """The live tasks of every run, oldest first in each."""
    workers = threads_of_workers().values()
    running = {address_of(worker["current"]): thread for worker, thread in workers}
    runs = {address_of(worker["run"]): worker["run"] for worker, _ in workers}
    if not runs:
        raise gdb.GdbError("lull: no thread has a run")
    for run in runs.values():
        for task in tasks_of(run):
            yield Task(task, running.get(address_of(task)))


def find_task(name: str) -> Task:
    tasks = list(all_tasks())
    found = [task for task in tasks if name_of(task.value) == name] or [
        task for task in tasks if name in (str(task.value["id"]), hex(address_of(task.value)))
    ]
    if not found:
        raise gdb.GdbError(f"lull: there is no task '{name}'; see 'lull tasks'")
    if len(found) > 1:
        raise gdb.GdbError(f"lull: {len(found)} tasks are '{name}'; give an id or an address")
    return found[0]


@dataclass
class FrameId:
    sp: Any
    pc: Any


class Graft(Unwinder):
    """Has gdb take a parked task for the caller of the thread's newest frame.

    Setting the registers would be plainer, but those of a core file cannot be set.
    """

    def __init__(self) -> None:
        super().__init__("lull")
        self.enabled = False
        self.layout = LAYOUTS["aarch64"]
        self.newest: list[int] = []
        self.context = 0

    def place_of(self, frame: Any) -> list[int]:
        return [address_of(frame.read_register(name)) for name in (self.layout.pc, self.layout.sp)]

    def __call__(self, frame: Any) -> Any:
        if self.place_of(frame) != self.newest:
            return None
        layout, word = self.layout, gdb.lookup_type("void").pointer()
        context = gdb.Value(self.context).cast(word.pointer())
        saved = {name: context[index] for index, name in enumerate(layout.registers)}
        saved[layout.pc] = saved[layout.resume]
        saved[layout.sp] = gdb.Value(self.context + layout.size).cast(word)
        caller = frame.create_unwind_info(FrameId(context, frame.read_register(layout.pc)))
        for name, value in saved.items():
            caller.add_saved_register(name, value)
        return caller

    def backtrace(self, context: int, options: str) -> str:
        newest = gdb.newest_frame()
        architecture = newest.architecture().name()
        if architecture not in LAYOUTS:
            raise gdb.GdbError(f"lull: parked tasks cannot be unwound on {architecture}")
        self.layout, self.context = LAYOUTS[architecture], context
        self.newest = self.place_of(newest)
        # The thread's own frames come first: the newest, and those that it is inlined into.
        own = 1
        while newest.type() == gdb.INLINE_FRAME:
            own, newest = own + 1, newest.older()
        self.enable(True)
        try:
            text = gdb.execute(f"backtrace {options}", to_string=True)
        finally:
            self.enable(False)
        frames = re.split(r"(?m)^#\d+ +", text)[1 + own:]
        return "".join(f"#{level:<2} {frame}" for level, frame in enumerate(frames))

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled
        gdb.invalidate_cached_frames()


class Tasks(Command):
    """List the live tasks of every run, oldest first.
    Usage: lull tasks"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        tasks = list(all_tasks())
        gdb.write(f"{'Id':>4}  {'Address':<16}  {'Name':<16}  State\n")
        for task in tasks:
            value = task.value
            cancelled = ", cancelled" if value["cancelled"]["value"] else ""
            gdb.write(
                f"{int(value['id']):>4}  {address_of(value):<#16x}  {name_of(value):<16}  "
                f"{task.state()}{cancelled}\n"
            )


class Backtrace(Command):
    """Show the stack of a task, given its name, id or address. With -full, show its locals too.
    Usage: lull backtrace [-full] TASK"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        options = "-full" if argument.startswith("-full ") else ""
        name = argument.removeprefix(options).strip()
        if not name:
            raise gdb.GdbError("usage: lull backtrace [-full] TASK")
        task = find_task(name)
        if task.thread:
            gdb.execute(f"thread apply {task.thread.num} -q backtrace {options}")
        elif task.value["context"]:
            gdb.write(GRAFT.backtrace(address_of(task.value["context"]), options))
        else:
            gdb.write(f"Not started; it will call {task.value['start']['fn']}\n")


def segments_of(core: BinaryIO) -> list[tuple[int, int, int]]:
    """The offset, address and size of each loadable segment of a 64-bit ELF file."""
    table, entry_size, count = struct.unpack("=32xQ14xHH", core.read(58))
    core.seek(table)
    entries = [struct.unpack_from("=I4xQQ8xQ", core.read(entry_size)) for _ in range(count)]
    return [(offset, address, size) for kind, offset, address, size in entries if kind == 1]


def copy_stack(core: BinaryIO, segments: list[tuple[int, int, int]], task: Task) -> None:
    memory = task.value["stack"]["memory"]
    start = address_of(memory["low"] if task.thread else task.value["context"])
    end = address_of(memory["low"]) + int(memory["size"])
    for offset, address, size in segments:
        if address <= start and end <= address + size:
            core.seek(offset + start - address)
            core.write(gdb.selected_inferior().read_memory(start, end - start))


class Core(Command):
    """Write a core file that holds the stacks of the tasks.
    Usage: lull core FILE

    generate-core-file leaves them blank where guards share a mapping with the stacks, because it
    gives up on a mapping at the first page that it cannot read."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not argument:
            raise gdb.GdbError("usage: lull core FILE")
        tasks = [task for task in all_tasks() if task.thread or task.value["context"]]
        path = Path(argument).expanduser()
        gdb.execute(f"generate-core-file {path}")
        if gdb.lookup_type("void").pointer().sizeof != 8:
            raise gdb.GdbError("lull: stacks can be added only to a 64-bit core file")
        with path.open("r+b") as core:
            segments = segments_of(core)
            for task in tasks:
                copy_stack(core, segments, task)
        gdb.write(f"Added the stacks of {len(tasks)} tasks\n")


class Prefix(Command):
    """Look at lull's tasks."""


GRAFT = Graft()
unwinder.register_unwinder(None, GRAFT, replace=True)
Prefix("lull", gdb.COMMAND_STACK, gdb.COMPLETE_NONE, True)
Tasks("lull tasks", gdb.COMMAND_STACK)
Backtrace("lull backtrace", gdb.COMMAND_STACK)
Core("lull core", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)
