"""What a column of a weather log measures, judged by its name in English, German or French."""

import re
from unicodedata import combining, normalize

ROLES = ("time", "temperature", "humidity", "dew_point", "pressure", "wind", "rain", "surface_temperature")


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b")


_TEMPERATURE = r"\w*temperat\w*|(air|out|in)?temp|tmp|dry ?bulb|t ?(air|amb|out)|air ?t|^(t[at]?|celsius|fahrenheit)"
_QUANTITIES = {
    "temperature": _any_of(_TEMPERATURE),
    "humidity": _any_of(
        r"\w*humid\w*|(rel|r|out)?hum|\w*feuchte|\w*feuchtigkeit|hygro\w*|rh|relh|^(rf|hr(?= )|r h|r f)"
    ),
    "pressure": _any_of(
        r"\w*pressure|pres|press|pression|\w*druck|baro\w*|qfe|qnh|qff|m?slp|altimeter|^(ps?(?! \d)|bp)"
    ),
    "wind": _any_of(r"wind|wind(speed|spd|geschw)\w*|wspd|vent|^(ws|wv|ff)"),
    "rain": _any_of(r"\w*rain(fall|rate)?|l?precip\w*|prcp|regen\w*|niederschlag\w*|pluie|pluvio\w*|^rr"),
}
_DEW_POINT = _any_of(r"dew\w*|taupunkt\w*|rosee|tdew|dwpt?|^(td|dp)")
_SURFACE = _any_of(r"surf|surface(?! air)|oberfl\w*|insulator|isolat[eo]u?r\w*|tsurf\w*")
_TIME = _any_of(
    r"(date|local)?time(stamp)?|date|\w*datum|\w*zeit|zeit(stempel|punkt)|heure|horodat\w*|temps|elapsed|unix|epoch"
    r"|last (changed|updated)|^(valid|dt|ts|utc|yyyymmdd\w*|t [sh]$)"
)
# These words mark a column as an extreme, a derived figure or a remark, rather than a reading.
_NO_READING = _any_of(
    r"(max|min)(i|imum|imal\w*|temp\w*)?|hi|high|low|peak|std|stdev|flag|quality|qc|qn|code|source|status|uncertainty"
    r"|index|change|tendency|trend|departure|diff\w*|delta|set ?point|target|alarm|battery|sunrise|sunset|zone"
)
_OTHER_TEMPERATURE = (
    r"feels?\w*|apparent|gefu\w*|ressentie?|\w*chill|heat|humidex|wet\w*|feuchtkugel\w*|humide|mouille\w*|globe"
    r"|soil|\w*boden\w*|sol|(?<!above )ground|grass|road|water|wasser\w*|eau|sea|sky|potential|virtual|radiant"
    r"|panel|cpu|logger|daily|monthly|depression|spread"
)
SEA_LEVEL = _any_of(r"sea\w*|msl|m?slp|qnh|qff|altimeter|rel|relati\w*|red|redu\w*|meer\w*|nn|mer")
STATION_LEVEL = _any_of(r"station\w*|stn|surface|abs|absolu\w*|qfe|local")
_OTHER_QUANTITY = {
    "temperature": _any_of(_OTHER_TEMPERATURE),
    "surface_temperature": _any_of(_OTHER_TEMPERATURE),
    "dew_point": _any_of(_OTHER_TEMPERATURE),
    "humidity": _any_of(rf"abs|absolu\w*|specific|spez\w*|ratio|g|leaf|{_OTHER_TEMPERATURE}"),
    "pressure": _any_of(r"vapou?r|vapeur|\w*dampf\w*|deficit|daily|monthly"),
    "wind": _any_of(r"\w*gusts?|boe\w*|rafales?|dir|direction|\w*richtung|bearing|\w*chill|run|u|v|daily|monthly"),
    "rain": _any_of(r"\w*prob\w*|chance|\w*wahrsch\w*|type|\w*form|\w*dauer|duration|precipitable|snow\w*|cover"),
}


def words_in(name: str) -> str:
    """Return the words of a name in lower case without accents: HourlyDryBulb_°F becomes "hourly dry bulb f"."""
    plain = "".join(letter for letter in normalize("NFKD", name.replace("º", "°")) if not combining(letter))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", plain).casefold()
    spaced = re.sub(r"(?<![a-z])(temp|tmp|dwp|air ?t|dewpt)([cf])(?![a-z])", r"\1 \2", spaced)
    return " ".join(re.findall(r"[^\W\d_]+|\d+|%", spaced))


def role_of(name: str) -> str | None:
    """Return the role that a column's name suggests, or None if it names something else."""
    # Minutes must not pass for a minimum.
    words = re.sub(r"(\d|time|zeit|temps|elapsed) min\b", r"\1", words_in(name))
    if _NO_READING.search(words):
        return None
    # The last quantity counts, because a device's name comes first, as in rain_gauge_temperature.
    found = [(match.start(), role) for role, pattern in _QUANTITIES.items() for match in pattern.finditer(words)]
    role = max(found)[1] if found else None
    if role in ("temperature", None) and _DEW_POINT.search(words):
        role = "dew_point"
    elif role == "temperature" and _SURFACE.search(words):
        role = "surface_temperature"
    elif role is None or _TIME.fullmatch(words):
        return "time" if _TIME.search(words) else None
    return None if _OTHER_QUANTITY[role].search(words) else role


def role_text(role: str) -> str:
    """Return a role as it is written in a sentence."""
    return role.replace("_", " ")
