"""The best estimator for what you know, applied to your data, with how wrong it can be.

    fit = wald.estimate("hits ~ binomial(at_bats)", frame)
    best = wald.minimax("normal(1)", range=(-3, 3))
    wald.risk("binomial(20)", rules=["mle", "minimax", lambda x: (x + 2) / 24])

Each command of the `wald` program is a function here, and each of its options is a keyword.
"""

from ._native import VERSION as __version__

# The `wald` command starts here too and has no use for NumPy, so the interface is loaded on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._answers import Assessment, Bracket, Combination, Comparison, Minimax
    from ._commands import combine, estimate, load, minimax, risk
    from ._dask import DaskEstimates
    from ._estimates import Estimates
    from ._posterior import Posterior
    from ._prior import Prior
    from ._result import ToleranceError
    from ._rule import Rule
    from ._terms import Family, Loss, Model
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'wald' has no attribute '{name}'")
        from . import _answers, _commands, _dask, _estimates, _posterior, _prior, _result, _rule, _terms

        for module in (_answers, _commands, _dask, _estimates, _posterior, _prior, _result, _rule, _terms):
            globals().update({key: value for key, value in vars(module).items() if key in __all__})
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Assessment",
    "Bracket",
    "Combination",
    "Comparison",
    "DaskEstimates",
    "Estimates",
    "Family",
    "Loss",
    "Minimax",
    "Model",
    "Posterior",
    "Prior",
    "Rule",
    "ToleranceError",
    "__version__",
    "combine",
    "estimate",
    "load",
    "minimax",
    "risk",
]
