"""Numbers in sentences."""


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 image" or "2 images". Give `several` where an added "s" will not do."""
    return f"1 {one}" if count == 1 else f"{count} {several or one + 's'}"


def of_each_class(sound: int, cracked: int) -> str:
    return f"{sound} uncracked and {counted(cracked, 'cracked image')}"
