"""Early-exercise premia from QuantLib's finite differences."""

import QuantLib as ql

TODAY = ql.Date(3, 3, 2021)


def quantlib_values(*terms, **more):
    """American and European value."""
    return tuple(option.NPV() for option in quantlib_options(*terms, **more))


def quantlib_options(
    spot, strike, is_call, vol, days, rate, dividend_yield, dividends=(), grid=400
):
    """An American and a European option; `dividends` are (days from now, amount) pairs."""
    ql.Settings.instance().evaluationDate = TODAY
    count = ql.Actual365Fixed()
    process = ql.BlackScholesMertonProcess(
        ql.QuoteHandle(ql.SimpleQuote(spot)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, dividend_yield, count)),
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, rate, count)),
        ql.BlackVolTermStructureHandle(ql.BlackConstantVol(TODAY, ql.NullCalendar(), vol, count)),
    )
    schedule = ql.DividendVector([TODAY + day for day, _ in dividends], [a for _, a in dividends])
    engine = ql.FdBlackScholesVanillaEngine(
        process,
        schedule,
        2 * grid,
        grid,
        0,
        ql.FdmSchemeDesc.Douglas(),
        False,
        -ql.nullDouble(),
        ql.FdBlackScholesVanillaEngine.Escrowed,
    )
    payoff = ql.PlainVanillaPayoff(ql.Option.Call if is_call else ql.Option.Put, strike)
    options = []
    for exercise in ql.AmericanExercise(TODAY, TODAY + days), ql.EuropeanExercise(TODAY + days):
        option = ql.VanillaOption(payoff, exercise)
        option.setPricingEngine(engine)
        options.append(option)
    return options
