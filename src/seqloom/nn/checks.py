"""Checks on a layer's arguments. The messages read well as they are on the command line too."""

from collections.abc import Collection


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name}={value}: there is no such choice. Choose from: {', '.join(choices)}.")


def check_range(least: int, most: int, /, **values: int) -> None:
    for name, value in values.items():
        if not least <= value <= most:
            raise ValueError(f"{name}={value}: out of range. Give a number from {least} to {most:,}.")
