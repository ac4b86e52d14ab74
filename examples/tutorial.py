# %% [markdown]
# # Shrinkage, a cap and a minimax rule
#
# Jupyter (with Jupytext) and VS Code open this file as a notebook, where each result draws itself.
# It also runs as a script, from this folder. It needs pandas.
#
# In 1970, Efron and Morris took the first 45 at-bats of 18 baseball players, and asked how well each would hit for the
# rest of the season. The obvious guess is each player's own average so far.

# %%
import numpy as np
import pandas as pd

import wald

players = pd.read_csv("batting.csv", index_col="player")
players["raw"] = players["hits"] / players["at_bats"]
players.head()

# %% [markdown]
# ## Shrinkage
#
# Forty-five at-bats are mostly luck. `estimate` learns from the whole table how much true ability varies, and pulls
# each player toward the rest by as much as his noise calls for.

# %%
fit = wald.estimate("hits ~ binomial(at_bats)", players)
fit

# %% [markdown]
# The rest of the season is known, so the guesses can be marked.


# %%
def error(guesses: np.ndarray) -> float:
    """The root mean squared error against the rest of the season."""
    return float(np.sqrt(np.mean((guesses - players["later_average"]) ** 2)))


print(f"raw averages {error(players['raw']):.3f}, shrunk estimates {error(fit.estimate):.3f}")

# %% [markdown]
# Each player has a whole posterior, which can take more data. How likely is it that Clemente is a .300 hitter, now and
# after 10 hits in his next 25 at-bats?

# %%
clemente = fit.posterior(0)
print(f"{clemente.sf(0.3):.0%} now, and then {clemente.update('10 ~ binomial(25)').sf(0.3):.0%}")

# %% [markdown]
# ## The cap
#
# Shrinkage wins on average, at the expense of anyone who really is exceptional. The risk curves show by how much.

# %%
wald.risk("binomial(45)", rules=["raw", "bayes(beta(25, 70))"], range=(0.1, 0.5))

# %% [markdown]
# A cap keeps every player's expected squared error within 1.25 times that of his raw average, whatever his true
# ability. Typical players are shrunk nearly as before, and the extremes less.

# %%
capped = wald.estimate("hits ~ binomial(at_bats)", players, cap=1.25)
print(f"capped estimates {error(capped.estimate):.3f}")
players.assign(shrunk=fit.estimate, capped=capped.estimate).iloc[[0, 8, -1]]

# %% [markdown]
# ## A minimax rule
#
# Suppose that there is no table to learn from, and all we know is that regular players hit between .150 and .400.
# The minimax rule has the least worst case over that range. It comes with a bracket: no rule's worst case is below
# `risk.lower`, and this rule's is at most `risk.upper`.

# %%
best = wald.minimax("binomial(45)", range=(0.15, 0.4))
best

# %%
print(f"minimax estimates {error(best.rule(players['hits'])):.3f}")
