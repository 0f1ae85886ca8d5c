"""Shows that check_sources.py finds each kind of fault, and lets good code pass."""
import unittest

from check_sources import check

FAULTS = [
    ("core/a.c", "#include <unistd.h>", "may not include the system's unistd.h"),
    ("core/a.c", '#include "backends/epoll.h"', "may not include backends/epoll.h"),
    ("core/a.c", "#ifdef _WIN32", "may not depend on _WIN32"),
    ("core/a.c", "#if LULL_X && \\\n defined(__linux__)", "may not depend on __linux__"),
    ("core/a.c", "#if LULL_HAS_EPOLL", "may not depend on LULL_HAS_EPOLL"),
    ("backends/epoll.c", '#include "core/task.h"', "may not include core/task.h"),
    ("backends/epoll.c", '#include "platform/../core/task.h"', "may not include"),
    ("platform/a.c", '#include "backends/backend.h"', "may not include backends/backend.h"),
    ("backends/iocp.c", "int a __attribute__((unused));", "a GNU keyword"),
    ("examples/a.c", "a = __builtin_ctz(b);", "a GNU built-in"),
    ("tests/a.c", "a = ({ b(); c; });", "a statement expression"),
    ("core/posix.c", "a = b ?: c;", "a conditional with no middle"),
    ("core/a.c", "struct a b = {};", "an empty initialiser"),
]
CLEAN = [
    ("core/a.c", '#include "backends/backend.h"\n#include <stdint.h>\n#ifndef NDEBUG'),
    ("core/a.c", '/* #ifdef _WIN32 */ puts("__attribute__");'),
    ("platform/stack_posix.c", "#include <unistd.h>\nssize_t a = __builtin_ctz(b);"),
    ("core/a.c", 'a = b ? "c" : "d";'),
    ("tests/a.c", '#include "core/timers.h"'),
]


class CheckSources(unittest.TestCase):
    def test_faults_are_found_with_their_lines(self) -> None:
        for path, code, cause in FAULTS:
            with self.subTest(code):
                findings = check(path, "/* two\n lines */\n" + code)
                self.assertRegex("\n".join(findings), f"{path}:3: .*{cause}")

    def test_good_code_passes(self) -> None:
        for path, code in CLEAN:
            self.assertEqual(check(path, code), [])


if __name__ == "__main__":
    unittest.main()
