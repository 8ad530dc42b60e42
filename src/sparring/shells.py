"""Writing a path into a command that the user may paste into their shell."""

import re
import shlex

from sparring import files


def quoted(path: files.PathName) -> str:
    """On Windows, in a form that cmd.exe, PowerShell and Git Bash all read alike, where there is one."""
    if not files.ON_WINDOWS:
        return shlex.quote(str(path))
    text = str(path).replace("\\", "/")
    if re.fullmatch(r"[\w/.:+-]+", text):
        return text
    if re.search("[$`\u201c-\u201e]", text):  # PowerShell acts on these even within double quotes.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'
