"""Why the day's market refuses a chain. Each reason names the way out."""

from optrisk.market.reading.given import flags

_FUTURES = f"For options on futures, give {flags(['futures'])}"
_CARRY = f"{flags(['dividend_yield'])} or --dividends"
MAX_DAYS_FOR_SPOT = 95  # An unknown dividend moves a spot from so near an expiry but little.

EXPIRED = (
    "expires on its quote date, and the quotes have no time of day before its settlement. If they "
    f"were taken earlier, give {flags(['time'])} or add a column quote_time, as HH:MM"
)
SEVERAL_SPOTS = (
    "its rows have different spots, as if they were of several underlyings. Name the column of the "
    "underlying with --column underlying=HEADER, or correct the spot"
)
MIXED = (
    "its prices contradict each other from strike to strike, as if they were of several "
    "underlyings or times. Name the column of the underlying with --column underlying=HEADER, or "
    "keep one snapshot. If many quotes are stale, remove them or add the day's other expiries"
)
UNITS = (
    "its prices are not in the units of its strikes. For premiums in coin, give --premium-in "
    "underlying (in a study, files.premium_in). Convert premiums in pence or for a whole contract, "
    "or strikes in thousandths, so that prices, strikes and spot have one unit"
)
NO_RATE = (
    "there is no rate, and put-call parity does not determine it (that needs European calls and "
    f"puts, quoted tightly at many strikes). Give {flags(['rate'])}, or add the column"
)
NO_SPOT = (
    "there is no spot, and put-call parity does not determine it (that needs calls and puts at two "
    f"strikes, within {MAX_DAYS_FOR_SPOT} days of expiry). Give {flags(['spot'])}, or add the "
    "column"
)
PERCENT_RATE = (
    "the quotes do not bear out a rate of {rate:.0%}, which looks like a percentage. Write "
    f"{{rate:g}}% as {{decimal:g}}. If the rate is right, check the spot, or give {_CARRY}"
)
WRONG_SPOT = (
    "the spot is {spot:.6g} but the quotes imply {implied:.6g}, a gap that no ordinary dividend or "
    "borrow cost explains. Give the unadjusted spot at the time of the quotes, in the unit of the "
    f"strikes. If a payment does explain it, give {_CARRY}. {_FUTURES}"
)
OUTSIDE_BOUNDS = (
    "its prices or strikes do not fit the spot of {spot:.6g}. Give the unadjusted spot at the time "
    "of the quotes, and check that prices, strikes and spot have one unit (for premiums in coin, "
    "give --premium-in underlying). If a "
    f"payment explains it, give {_CARRY}. {_FUTURES}"
)
STRAY_FORWARD = (
    "its calls and puts imply a forward of {forward:.6g}, which the spot of {spot:.6g} and the "
    f"day's other expiries rule out, so some are stale or the rate is wrong. {_FUTURES}"
)
NO_FORWARD = (
    "it has no call and put at one strike, and this underlying's spot does not give its forward. "
    f"Add the other side, or give its futures price as the spot, with {flags(['futures'])}"
)
SHARED_FUTURES_PRICE = (
    "it has no call and put that measure its own futures price, and its spot is that of a nearer "
    "expiry. Give each expiry's own price in the spot column, or fit this expiry alone"
)
LARGE_DIVIDENDS = "its dividends are worth more than the spot. Give them in the unit of the spot"
