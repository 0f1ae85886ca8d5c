# shellcheck shell=bash disable=SC2154
# Getting tools and libraries. Only need_packages and need_test_tools change the system;
# the rest stays in $cache.

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        die "run this as root, then try again: $*"
    fi
}

# need_packages NAME...: installs those of the Debian packages that are missing.
need_packages() {
    local name missing=()
    if ! have apt-get; then
        say "This system has no apt. Going on as if it had its own forms of: $*"
        return
    fi
    for name; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] ||
            missing+=("$name")
    done
    [ ${#missing[@]} != 0 ] || return 0
    say "Installing ${missing[*]}"
    # One unreachable third-party source fails the update, yet leaves Debian's own lists usable.
    as_root apt-get -qq update || say "Some package lists could not be updated"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
        -o Dpkg::Use-Pty=0 install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_test_tools: installs what the tests need on this system, and sets $options for CMake.
# shellcheck disable=SC2034
need_test_tools() {
    local name
    options=()
    case $(uname -s) in
    Darwin)
        say "Installing whichever of cmake, pkgconf, cunit and libevent is missing"
        for name in cmake pkgconf cunit libevent; do
            brew list "$name" >/dev/null 2>&1 || brew install "$name"
        done
        ;;
    FreeBSD)
        set -- cmake git pkgconf cunit libevent python3
        pkg info -e "$@" || { say "Installing $*" && as_root pkg install -y "$@"; }
        ;;
    MINGW* | MSYS*)
        local vcpkg=${VCPKG_ROOT:-${VCPKG_INSTALLATION_ROOT:-}} triplet=x64-windows-static-md
        [ -n "$vcpkg" ] || die "the tests take CUnit from vcpkg: set VCPKG_ROOT to its folder"
        say "Installing cunit with vcpkg, if it is missing"
        "$vcpkg/vcpkg" install "cunit:$triplet"
        options=(--toolchain "$vcpkg/scripts/buildsystems/vcpkg.cmake" -DVCPKG_TARGET_TRIPLET="$triplet")
        ;;
    *)
        need_packages cmake ninja-build make gcc g++ libc6-dev pkg-config libcunit1-dev libevent-dev \
            python3 git gdb
        ;;
    esac
}

# cached FOLDER COMMAND...: runs COMMAND in an emptied FOLDER, unless it has succeeded there before.
# Call it as a plain statement: inside a condition, bash would ignore COMMAND's failing steps.
cached() {
    local folder=$1
    shift
    mkdir -p "$(dirname "$folder")"
    (
        if have flock; then flock 9; fi
        [ ! -e "$folder/.complete" ] || exit 0
        rm -rf "$folder"
        mkdir "$folder"
        cd "$folder" || exit
        attempt "$@" 9>&-
        [ "$outcome" = 0 ] || exit "$outcome"
        touch "$folder/.complete"
    ) 9>"$folder.lock"
}

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

apt_with_state() {
    local state=$1
    shift
    apt-get -qq -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$state/lists" -o Dir::State::status=/dev/null \
        -o Dir::Cache="$state/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

make_apt_state() {
    local suite=$1 mirror key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
    [ -n "$(debian_mirror)" ] || as_root apt-get -qq update || true
    mirror=$(debian_mirror)
    [ -n "$mirror" ] || die "apt has no Debian mirror among its sources"
    mkdir -p lists/partial cache/archives/partial
    printf "%s $key %s %s main\n" deb "$mirror" "$suite" deb-src "$mirror" "$suite" >sources.list
    apt_with_state "$PWD" update --error-on=any
}

# private_apt SUITE ARGUMENT...: apt-get on one Debian suite, leaving the system's own state alone.
# The suite `host` is the one that this machine runs.
private_apt() {
    local suite=$1
    shift
    [ "$suite" != host ] || suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    cached "$cache/apt/$suite" make_apt_state "$suite"
    apt_with_state "$cache/apt/$suite" "$@"
}

unpack_here() {
    local suite=$1 file
    shift
    say "Unpacking $* into $PWD"
    private_apt "$suite" download "$@"
    for file in ./*.deb; do
        dpkg-deb -x "$file" .
        rm "$file"
    done
}

# unpack_packages FOLDER SUITE NAME...: the files of Debian packages, without installing them.
unpack_packages() {
    local folder=$1
    shift
    cached "$folder" unpack_here "$@"
}

unpack_source_here() {
    say "Unpacking the source of $1 into $PWD"
    private_apt host source --download-only "$1"
    tar -xf ./*.orig.tar.*z* --strip-components=1
}

# need_source NAME: puts the upstream part of a Debian source package in $cache/source/NAME.
need_source() {
    cached "$cache/source/$1" unpack_source_here "$1"
}

compile_cunit_here() {
    local archiver=$1 source=$cache/source/cunit/CUnit file
    shift
    need_source cunit
    mkdir -p include/CUnit lib
    cp "$source"/Headers/*.h include/CUnit
    sed 's/@VERSION@-@RELEASE@/2.1-3/' "$source/Headers/CUnit.h.in" >include/CUnit/CUnit.h
    for file in "$source"/Sources/{Framework,Basic}/*.c; do
        "$@" -O1 -w -Iinclude/CUnit -c "$file" -o "$(basename "$file" .c).o"
    done
    "$archiver" rcs lib/libcunit.a ./*.o
    rm ./*.o
}

# build_cunit PREFIX ARCHIVER COMPILER...: a static CUnit for a target that has no package of it.
build_cunit() {
    local prefix=$1
    shift
    cached "$prefix" compile_cunit_here "$@"
}

create_conda_here() {
    have micromamba || die "$1 is needed: put it, or micromamba to fetch it, on PATH"
    say "Installing $2 from conda-forge into $PWD"
    micromamba create -q -y -p "$PWD/prefix" --override-channels -c conda-forge "$2"
}

# need_conda PROGRAM [SPECIFICATION]: puts a program that Debian lacks on PATH.
need_conda() {
    if have "$1"; then return; fi
    cached "$cache/conda/$1" create_conda_here "$1" "${2:-$1}"
    PATH=$PATH:$cache/conda/$1/prefix/bin
}

need_zig() {
    need_conda zig 'zig=0.15'
    export ZIG_GLOBAL_CACHE_DIR=$cache/zig ZIG_LOCAL_CACHE_DIR=$cache/zig
}

# Sets $libkqueue. Debian has the emulation of kqueue only in its experimental suite.
need_libkqueue() {
    libkqueue=$cache/libkqueue
    unpack_packages "$libkqueue" experimental libkqueue-dev libkqueue0t64
}

# use_zig TRIPLE: sets $options to CMake's arguments for that system, with a CUnit built for it.
use_zig() {
    need_packages llvm
    need_zig
    build_cunit "$cache/cunit/$1" llvm-ar zig cc -target "$1"
    # shellcheck disable=SC2034
    options=(--toolchain "$root/ci/toolchains/zig.cmake" -DZIG="$(command -v zig)"
        -DZIG_TARGET="$1" -DCMAKE_FIND_ROOT_PATH="$cache/cunit/$1")
}
