"""Prints the ads of a release: python -m examples.show_ads RELEASE"""

import json
import sys
import textwrap
from pathlib import Path


def show_ads(release: Path) -> None:
    rows = json.loads((release / "blab" / "advertisement_localization.json").read_bytes())
    ads = [(row["audio"], ad) for row in rows for ad in row["groundtruth"]["ads_segment"]]
    for audio, ad in ads:
        print(f"\nAd found from {ad['start']:.2f} s to {ad['end']:.2f} s in audio/{audio}:")
        print(textwrap.indent(textwrap.fill(ad["text"], 76), "  "))
    if not ads:
        print("\nNo ad was found.")
    print(f"\nThe release is in {release.resolve()}")


if __name__ == "__main__":
    show_ads(Path(sys.argv[1]))
