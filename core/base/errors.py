"""Failures that the user can put right."""

import errno


class UserError(Exception):
    """A cause and a remedy under a stable code. Each surface shows both, and never a traceback."""

    exit_code = 1

    def __init__(self, code: str, message: str, remedy: str) -> None:
        super().__init__(code, message, remedy)
        self.code = code
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}"

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "remedy": self.remedy}


class UsageError(UserError):
    """The arguments are wrong, whatever the state of the stores."""

    exit_code = 2

    def __init__(self, message: str, remedy: str, code: str = "usage") -> None:
        super().__init__(code, message, remedy)


def explain_os_error(error: OSError) -> UserError:
    cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return UserError("no-permission", cause, "Fix its permissions, or set PATHLORE_HOME to a folder you can write.")
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return UserError("disk-full", cause, "Free some space, then retry.")
    if error.errno == errno.ENOENT:
        return UserError("no-such-path", cause, "Check the spelling and the working folder.")
    return UserError("file-error", cause, "Check the path, then retry.")
