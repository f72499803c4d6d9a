"""Numbers in sentences."""


def counted(count: int, one: str, several: str = "") -> str:
    """A count with its noun, such as "1 image" or "2 images". `several` is an irregular plural."""
    return f"1 {one}" if count == 1 else f"{count} {several or one + 's'}"


def of_each_class(sound: int, cracked: int) -> str:
    """Both counts in one phrase, such as "5 uncracked and 2 cracked images"."""
    return f"{sound} uncracked and {counted(cracked, 'cracked image')}"
