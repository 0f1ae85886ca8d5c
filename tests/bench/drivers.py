"""Builds the drivers, and asks each which workloads it has."""
import os
import subprocess
from pathlib import Path
from typing import Optional

HERE = Path(__file__).resolve().parent
NATIVE_PEERS = ("bare", "libev", "libevent", "libuv", "st", "boost")
PEERS = (*NATIVE_PEERS, "tokio", "go")
CXX_COMPILERS = {"gcc": "g++", "clang": "clang++"}


def output_of(*command: object, folder: Optional[Path] = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode:
        raise SystemExit(f"{done.stdout}\nfailed: {' '.join(words)}")
    return done.stdout


class Drivers:
    """Builds each program the first time that it is asked for."""

    def __init__(self, folder: Path, backend: str, compiler: str) -> None:
        self.folder = folder.resolve()
        self.backend = backend
        self.compiler = compiler
        self.configured: set[Path] = set()
        self.built: set[Path] = set()
        self.workloads: dict[str, list[str]] = {}

    def cmake_program(self, place: str, target: str, backend: Optional[str] = None) -> Path:
        backend = backend or self.backend
        tree = self.folder / f"{backend}-{self.compiler}"
        if tree not in self.configured:
            output_of("cmake", "-S", HERE.parents[1], "-B", tree, "-G", "Ninja", "-DLULL_BENCH=ON",
                      f"-DLULL_BACKEND={backend}", f"-DCMAKE_C_COMPILER={self.compiler}",
                      f"-DCMAKE_CXX_COMPILER={CXX_COMPILERS[self.compiler]}")
            self.configured.add(tree)
        program = tree / place / target
        if program not in self.built:
            output_of("cmake", "--build", tree, "--target", target, "-j", os.cpu_count() or 1)
            self.built.add(program)
        return program

    def go_program(self) -> Path:
        program = self.folder / "bench_go"
        if program not in self.built:
            output_of("env", "CGO_ENABLED=0", "GOTOOLCHAIN=local", "go", "build", "-buildvcs=false",
                      "-o", program, folder=HERE / "peers/go")
            self.built.add(program)
        return program

    def tokio_program(self) -> Path:
        program = self.folder / "tokio/release/bench_tokio"
        if program not in self.built:
            output_of("cargo", "build", "--release", "--offline",
                      "--target-dir", program.parents[1],
                      "--config", 'source.crates-io.replace-with="debian"',
                      "--config", 'source.debian.directory="/usr/share/cargo/registry"',
                      folder=HERE / "peers/tokio")
            self.built.add(program)
        return program

    def program(self, name: str, backend: Optional[str] = None) -> Path:
        """Only lull's driver depends on the backend."""
        if name == "go":
            return self.go_program()
        if name == "tokio":
            return self.tokio_program()
        backend = backend if name == "lull" else None
        return self.cmake_program("tests/bench", f"bench_{name}", backend)

    def peers_with(self, workload: str) -> list[str]:
        for peer in PEERS:
            if peer not in self.workloads:
                self.workloads[peer] = output_of(self.program(peer)).split()
        return [peer for peer in PEERS if workload in self.workloads[peer]]
