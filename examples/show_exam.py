"""Prints the exam questions of a release: python -m examples.show_exam RELEASE"""

import json
import sys
from pathlib import Path


def show_exam(release: Path) -> None:
    for row in json.loads((release / "exam" / "test.json").read_bytes()):
        print(f"\nExam question {row['id']}, heard as {row['transcript']!r}:")
        for suffix in (key.removeprefix("question") for key in row if key.startswith("question")):
            choices = " / ".join(row[f"choices{suffix}"])
            print(f"  {row[f'question{suffix}']} {choices} -> {row[f'answer{suffix}']}")
        print(f"  {len(row['images'])} images", *row["left_out"], sep="; left out ")


if __name__ == "__main__":
    show_exam(Path(sys.argv[1]))
