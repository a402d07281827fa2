"""Run as a script by root: `unprivileged.py UID GID COMMAND...` becomes that user and runs the command, keeping
only the right to pass through folders that are closed to that user (Linux only)."""

import ctypes
import os
import sys

_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1, 2
_CAPABILITY_VERSION_3 = 0x20080522
_PR_SET_SECUREBITS, _PR_SET_NO_NEW_PRIVS, _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 28, 38, 47, 2
_SECBIT_NO_SETUID_FIXUP = 4  # the capability outlives setuid(), and access() honours it


def main(uid: int, gid: int, command: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def call(name: str, *arguments: object) -> None:
        if getattr(libc, name)(*arguments) != 0:
            raise OSError(ctypes.get_errno(), f"{name} was refused")

    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    held = (ctypes.c_uint32 * 6)()
    call("capget", header, held)
    # A container's root usually lacks the read-only capability, and has the wider one.
    capability = _CAP_DAC_READ_SEARCH if held[1] & (1 << _CAP_DAC_READ_SEARCH) else _CAP_DAC_OVERRIDE
    call("prctl", _PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP, 0, 0, 0)
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    os.setgroups([])
    os.setgid(gid)
    os.setuid(uid)
    call("capset", header, (ctypes.c_uint32 * 6)(*[1 << capability] * 3))
    call("prctl", _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability, 0, 0)
    os.execv(command[0], command)  # noqa: S606


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
