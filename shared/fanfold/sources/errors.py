"""The errors for a name that leads to no file, which are the same on disk and in S3."""

from fanfold.sdk.errors import PermanentError


def has_wildcard(url: str) -> bool:
    return "*" in url or "?" in url


def missing(url: str) -> PermanentError:
    message = f"{url} does not exist."
    if has_wildcard(url):
        message += (
            " Wildcards in a path or a URL are not expanded. Give list_objects the folder, and "
            "the pattern for its files' names as match=."
        )
    return PermanentError(message)


def not_a_file(url: str) -> PermanentError:
    return PermanentError(f"{url} is a folder. Pass list_objects(folder) to read its files.")
