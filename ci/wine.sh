# shellcheck shell=bash disable=SC2034,SC2154
# Running Windows programs under Wine, for the targets of ci/matrix.

# start_wine NAME: boots a headless Wine of that target's own, and sets $runner.
start_wine() {
    # Without the preloader, about one start in 5,000 finds an address that Wine needs taken.
    need_packages wine wine64 wine64-preloader
    export WINEPREFIX=$cache/wine/$1 WINEARCH=win64 WINEDEBUG=-all
    # With its debugger enabled, Wine may report success for a program that crashed.
    export WINEDLLOVERRIDES='mscoree=;mshtml=;winemenubuilder.exe=d;winedbg.exe=d'
    unset DISPLAY WAYLAND_DISPLAY
    mkdir -p "$WINEPREFIX"
    wine_chosen=yes
    # Debian's `wine` is a script that asks for the 32-bit half too.
    runner=(/usr/lib/wine/wine64)
    # A server that stays up saves each program nearly two seconds.
    stop_wine
    wineserver -p >/dev/null 2>&1
    "${runner[@]}" wineboot >/dev/null 2>&1
}

# Ends the server of this prefix alone, if there is one.
stop_wine() {
    [ -n "${wine_chosen:-}" ] || return 0
    wineserver -k || true
    wineserver -w
}
