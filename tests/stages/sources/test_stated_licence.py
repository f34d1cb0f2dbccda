import pytest

from earmark.errors import SetAside
from earmark.settings.sources import SourcesSettings
from earmark.stages.sources.stated_licence import allowed_among, licence_in_notice

ALLOWED = SourcesSettings().allowed_licenses


@pytest.mark.parametrize(
    ("notice", "licence"),
    [
        ("Web 2.0 Talk, CC BY 4.0", "CC-BY-4.0"),
        ("CC BY, Web 2.0 Talk", "CC-BY"),
        ("© Acme SA, CC BY 4.0", "CC-BY-4.0"),
        ("CC BY 4.0 except where otherwise noted", "CC-BY-4.0"),
        ("Chamber of Commerce, CC-BY-SA 2.5", "CC-BY-SA-2.5"),
        ("Creative Commons Attribution-ShareAlike 3.0 Unported", "CC-BY-SA-3.0"),
        ("See https://creativecommons.org/licenses/by-sa/4.0/", "CC-BY-SA-4.0"),
        ("CC BY: Namensnennung, Weitergabe unter gleichen Bedingungen", "CC-BY-SA"),
        ("A club, CC0", "CC0-1.0"),
        ("© 2026 CC Byrne", None),
        ("© A club. Music: CC0", None),
        ("Theme by a friend, CC BY 4.0", None),
    ],
)
def test_a_notice_gives_the_episodes_own_licence_or_none(notice, licence):
    assert licence_in_notice(notice) == licence


@pytest.mark.parametrize(
    ("notice", "named"),
    [
        ("All rights reserved. Theme music CC BY 4.0", "All rights reserved"),
        ("Creative Commons Attribution - Pas d'Utilisation Commerciale", "CC-BY-NC"),
        ("Creative Commons Attribution - Pas de Modification", "CC-BY-ND"),
        ("CC BY 4.0, no commercial use", "CC-BY-NC-4.0"),
        ("© 2026 A club CC_BY_NC", "CC-BY-NC"),
        ("A club, CCBYNCND", "CC-BY-NC-ND"),
        ("Not licensed under CC BY", "Not licensed under CC BY"),
    ],
)
def test_a_closed_notice_is_refused_by_name(notice, named):
    with pytest.raises(SetAside, match=named):
        allowed_among([notice], ALLOWED)


def test_of_two_allowed_licences_the_stricter_counts():
    assert allowed_among(["CC0", "CC-BY-SA-4.0", "CC BY 4.0"], ALLOWED) == "CC-BY-SA-4.0"
