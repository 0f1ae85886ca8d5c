#!/usr/bin/env python3
"""Checks the library's layers, and that portable code uses nothing that cl.exe lacks.

usage: ci/check_sources.py FILE...    (paths from the root of the checkout)
"""
import re
import sys
from pathlib import Path, PurePosixPath
from typing import Iterator

Finding = tuple[int, str]

# What each layer may include from the others. Every file may include lull.h and its own layer.
CONTRACTS = {
    "platform": (),
    "backends": ("platform/",),
    "core": ("platform/", "backends/backend.h"),
}
# C11's headers, less those that cl.exe lacks and signal.h, whose meaning depends on the system.
STANDARD_HEADERS = set(
    "assert ctype errno float inttypes limits math setjmp stdalign stdarg stdbool stddef stdint"
    " stdio stdlib stdnoreturn string time".split()
)
# A conditional in core/ may test the project's own macros and these, so never a system's.
NEUTRAL_MACROS = re.compile(r"LULL_\w+|NDEBUG|__cplusplus|defined")
SYSTEM_NAMES = re.compile(
    r"WIN32|WINDOWS|LINUX|APPLE|MACOS|DARWIN|\w*BSD|POSIX|UNIX|EPOLL|KQUEUE|IOCP|LIBEVENT"
)
# Files that cl.exe never compiles say so in their paths.
NOT_FOR_MSVC = re.compile(
    r"gnu|posix|linux|darwin|macos|bsd|epoll|kqueue|fallback|ucontext"
    r"|^tests/(bench|platform)/|^ci/"
)
MSVC_LACKS = {
    r"\b__attribute__\b|\b__extension__\b": "a GNU keyword",
    r"\b__(builtin|atomic|sync)_\w+": "a GNU built-in",
    r"\b(__)?asm(__)?\b": "inline assembly",
    r"\b(__)?typeof(__)?\b|\b__auto_type\b": "typeof",
    r"\(\s*\{[^{}]*;": "a statement expression",
    r"\?\s*:": "a conditional with no middle",
    r"\bcase\b[^:]*\.\.\.": "a case range",
    r"\bgoto\s*\*": "a computed goto",
    r"\b_Atomic\b|\b(stdatomic|threads|unistd|pthread)\.h\b": "atomics, threads or POSIX headers",
    r"\b_Thread_local\b|\b__thread\b": "a thread-local that is not LULL_THREAD_LOCAL",
    r"\b__int128\b|\bssize_t\b|\bmax_align_t\b": "a type that cl.exe lacks",
    r"\[\s*static\b": "static in an array parameter",
    r"=\s*(\(\w+\)\s*)?\{\s*\}": "an empty initialiser",
}
COMMENT_OR_LITERAL = re.compile(
    r"""(^[ \t]*\#\s*include\s*"[^"]*")|/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""",
    re.DOTALL | re.MULTILINE,
)


def blank(match: re.Match[str]) -> str:
    filler = " " if match[0].startswith("/") else "0"
    return match[1] or filler + "\n" * match[0].count("\n")


def code_of(text: str) -> str:
    """Drops comments and the text of literals, and keeps includes and line numbers."""
    return COMMENT_OR_LITERAL.sub(blank, text)


def check_includes(layer: str, code: str) -> Iterator[Finding]:
    for match in re.finditer(r'#\s*include\s*([<"])([^>"]*)', code):
        name = match[2]
        if match[1] == '"' or name.split("/")[0] in CONTRACTS:
            allowed = name == "lull.h" or name.startswith((layer + "/", *CONTRACTS[layer]))
            if not allowed or ".." in name:
                yield match.start(), f"{layer}/ may not include {name}"
        elif layer == "core" and name.removesuffix(".h") not in STANDARD_HEADERS:
            yield match.start(), f"core/ may not include the system's {name}"


def check_conditionals(code: str) -> Iterator[Finding]:
    for match in re.finditer(r"#\s*(?:if|ifdef|ifndef|elif)\b((?:\\\n|.)*)", code):
        for name in re.findall(r"\b[A-Za-z_]\w*", match[1]):
            if not NEUTRAL_MACROS.fullmatch(name) or any(
                SYSTEM_NAMES.fullmatch(word) for word in name.split("_")
            ):
                yield match.start(), f"core/ may not depend on {name}"


def check_dialect(code: str) -> Iterator[Finding]:
    for pattern, what in MSVC_LACKS.items():
        for match in re.finditer(pattern, code):
            yield match.start(), f"not for cl.exe: {what}"


def check(path: str, text: str) -> list[str]:
    layer, code = PurePosixPath(path).parts[0], code_of(text)
    findings = list(check_includes(layer, code)) if layer in CONTRACTS else []
    if layer == "core":
        findings += check_conditionals(code)
    if layer == "core" or not NOT_FOR_MSVC.search(path):
        findings += check_dialect(code)
    newline = "\n"
    return [f"{path}:{code.count(newline, 0, at) + 1}: {why}" for at, why in sorted(findings)]


def main(paths: list[str]) -> int:
    findings = [line for path in paths for line in check(path, Path(path).read_text("utf-8"))]
    for line in findings:
        print(line)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
