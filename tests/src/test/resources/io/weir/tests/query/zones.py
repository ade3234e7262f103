"""Prints times in every zone of the tz database: the zone, the local time with its name, and the epoch second."""

import random
import zoneinfo
from datetime import datetime, timezone

zoneinfo.reset_tzpath([])
chance = random.Random(1)
start, end = (int(datetime(year, 1, 1, tzinfo=timezone.utc).timestamp()) for year in (2000, 2024))
for name in sorted(zoneinfo.available_timezones()):
    for _ in range(40):
        second = chance.randrange(start, end)
        local = datetime.fromtimestamp(second, zoneinfo.ZoneInfo(name))
        if local.strftime("%Z").isalpha():
            print(name, local.strftime("%Y-%m-%d %H:%M:%S %Z"), second, sep="|")
