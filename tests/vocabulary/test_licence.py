import pytest

from earmark.errors import UsageError
from earmark.licence import allowed_licence, licence_url, parse_licence


@pytest.mark.parametrize(
    ("spelling", "licence"),
    [
        ("CC BY 4.0", "CC-BY-4.0"),
        (" cc_by_4 ", "CC-BY-4.0"),
        ("CC BY 4,0", "CC-BY-4.0"),
        ("Creative Commons Attribution 4.0 International", "CC-BY-4.0"),
        ("https://creativecommons.org/licenses/by-sa/3.0/deed.en", "CC-BY-SA-3.0"),
        ("Attribution-NonCommercial-NoDerivatives 4.0", "CC-BY-NC-ND-4.0"),
        ("cc-by", "CC-BY"),
        ("CC0", "CC0-1.0"),
        ("https://creativecommons.org/publicdomain/zero/1.0/", "CC0-1.0"),
        ("Public Domain", "public-domain"),
        ("apache 2.0", "Apache-2.0"),
        ("CCBYNC4.0", "CC-BY-NC-4.0"),
        ("CC BY—SA 4.0.", "CC-BY-SA-4.0"),
        ("Attribution 4.0 International Public License (CC BY 4.0)", "CC-BY-4.0"),
        ("CC BY 4.0 https://creativecommons.org/licenses/by/4.0/?ref=chooser-v1", "CC-BY-4.0"),
        ("Creative Commons Attribution license (reuse allowed)", "CC-BY"),
        ("Creative Commons Zero v1.0 Universal", "CC0-1.0"),
        ("CC0 1.0 Universal (CC0 1.0) Public Domain Dedication", "CC0-1.0"),
    ],
)
def test_spellings_give_the_spdx_form(spelling, licence):
    assert parse_licence(spelling) == licence


@pytest.mark.parametrize(
    "text",
    [
        "",
        "all rights reserved",
        "Creative Commons",
        "not CC BY 4.0",
        "CC BY 4.0 (CC BY-NC 4.0)",
        "CC BY 4.0 Deed, non-commercial only",
        "CC BY 4.0 (music excepted)",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="not an open licence"):
        parse_licence(text)


def test_allowing_cc_by_allows_its_versions_but_not_its_restricted_kin():
    assert allowed_licence("CC BY 3.0", ["CC-BY"]) == "CC-BY-3.0"
    with pytest.raises(UsageError, match=r"CC-BY-NC-4\.0 is not allowed"):
        allowed_licence("CC BY-NC 4.0", ["CC-BY"])


def test_no_terms_are_linked_for_an_unknown_version():
    assert licence_url("CC-BY-SA-4.0") == "https://creativecommons.org/licenses/by-sa/4.0/"
    assert licence_url("CC-BY") is None
