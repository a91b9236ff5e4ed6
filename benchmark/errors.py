"""The errors that a user can mend, which get a message instead of a traceback."""

from rejoinder.leaderboard import ResultError
from rejoinder.model_adapters import ModelError, first_line
from rejoinder.tasks import TaskError

USER_ERRORS = (TaskError, ModelError, ResultError, OSError, UnicodeError)


def explain(error: BaseException) -> str:
    if isinstance(error, UnicodeError):
        return f"A text or a path is not UTF-8 ({error}). Save the text as UTF-8, or rename the file or its folder."
    if isinstance(error, FileExistsError):
        return f"{error.filename} is a file, and a folder is needed there. Check the path, or choose another."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space."
    return str(error) if isinstance(error, USER_ERRORS) else f"{type(error).__name__}: {first_line(error)}."
