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
    from ._answers import Assessment, Bracket, Combination, Comparison, Design, Minimax, Verification
    from ._commands import choose, combine, design, estimate, load, minimax, risk, verify
    from ._conjugate import Conjugate
    from ._dask import DaskEstimates
    from ._distribution import Distribution
    from ._estimates import Estimates
    from ._picture import Picture
    from ._posterior import Posterior
    from ._prior import Prior
    from ._result import CheckWarning, ToleranceError
    from ._rule import Rule
    from ._terms import Family, Likelihood, Loss, Model
else:
    _MODULES = "._answers ._commands ._conjugate ._tables ._posterior ._result ._terms"

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'wald' has no attribute '{name}'")
        from importlib import import_module

        for module in _MODULES.split():
            globals().update(
                {key: value for key, value in vars(import_module(module, __name__)).items() if key in __all__}
            )
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Assessment",
    "Bracket",
    "CheckWarning",
    "Combination",
    "Comparison",
    "Conjugate",
    "DaskEstimates",
    "Design",
    "Distribution",
    "Estimates",
    "Family",
    "Likelihood",
    "Loss",
    "Minimax",
    "Model",
    "Picture",
    "Posterior",
    "Prior",
    "Rule",
    "ToleranceError",
    "Verification",
    "__version__",
    "choose",
    "combine",
    "design",
    "estimate",
    "load",
    "minimax",
    "risk",
    "verify",
]
