\name{estimate}
\alias{estimate}
\alias{choose_arm}
\title{Estimate Each Unit's True Value, or Choose Among Arms}
\description{
\code{estimate} gives an estimate and an interval for one observation, a sample, or each row of a table. For a table it
learns the prior from the rows. \code{choose_arm} is the command line's \code{wald choose}: it adds each arm's chance of being the
best, and the expected cost of shipping it.
}
\usage{
estimate(formula, data = NULL, prior = NULL, rule = NULL, loss = NULL,
  target = NULL, range = NULL, n = NULL, covariates = NULL, group = NULL,
  by = NULL, corr = NULL, cap = NULL, pool = FALSE, pool_by = NULL,
  weights = NULL, freq = NULL, censored = NULL, truncated = NULL,
  where = NULL, action = NULL, states = NULL, level = NULL, above = NULL,
  below = NULL, null = NULL, rank = FALSE, top = NULL, lowest = FALSE,
  fdr = NULL, predict = NULL, holdout = NULL, tol = NULL, missing = NULL,
  label = NULL, prefix = NULL, save = NULL, output = NULL, plot = NULL,
  report = NULL, view = NULL, title = NULL, ...)

choose_arm(formula, data = NULL, group = NULL, control = NULL,
  lowest = FALSE, ...)
}
\arguments{
\item{formula}{\code{observed ~ model}, as a formula or as text. The models include \code{normal(se)}, \code{student(se, df)},
  \code{binomial(trials)}, \code{bernoulli} and \code{poisson(exposure)}. Several observed values are given by \code{cbind}. A name that is
  not a column is found in the formula's environment.}
\item{data}{A data frame, tibble, data.table or list of columns.}
\item{prior}{Text such as \code{"beta(2, 3)"} or \code{"learn(conjugate)"}, an earlier fit or its \code{prior}, or the result of
  \code{\link{read_saved}}. By default a table's is learnt, and anything else gets Jeffreys's.}
\item{rule}{A rule to apply instead of a prior's, such as \code{"minimax"} or the result of \code{\link{minimax}}.}
\item{loss}{What an error costs, such as \code{"absolute"} or \code{~ (d - theta)^4}. The default is squared error.}
\item{target}{The function of \code{theta} to estimate, which may use columns.}
\item{range, truncated}{Two ends, with \code{NA} or \code{Inf} for an open one: where theta lies, and the observed values with
  which a row is in the table at all.}
\item{n}{Each observed value is the mean of this many observations.}
\item{covariates}{What a learnt prior's mean depends on, as in \code{~ a + log(b)}. \code{~ 1} is one prior for all rows.}
\item{group}{A column whose rows share a level of their own. For \code{choose_arm}, they are the arms of one test.}
\item{by}{A column, each of whose values has a separate prior.}
\item{corr}{The correlation of several metrics' errors: a number, a column or a matrix.}
\item{cap}{Keeps each row's risk under this multiple of its raw value's.}
\item{pool, pool_by}{All rows, or those that agree in these columns, are one sample.}
\item{weights, freq}{A column to which a pooled row's precision is proportional, and one that says how many units a row
  stands for.}
\item{censored}{The words that stand for hidden counts, as in \code{list(Suppressed = c(0, 9))}.}
\item{where}{Only the rows that pass this test are used, as in \code{~ year == 2024}.}
\item{action, states}{Finitely many actions in place of a loss, as a named vector or list of their losses in \code{theta}; and the
  only values that theta takes.}
\item{level}{The level of the intervals, 0.95 by default.}
\item{above, below}{Add the probability that the target is beyond this value, which may use columns.}
\item{null}{Theta may be exactly this. Adds \code{lfdr} and \code{lfsr}.}
\item{rank, top, lowest}{Add each unit's expected rank, and its chance of being among this many best units or this share. The
  best is the highest, unless \code{lowest} is true.}
\item{fdr}{Adds \code{selected}, for the rows that can be named at this false discovery rate.}
\item{predict}{The size of a future observation to predict.}
\item{holdout}{The formula of later data in the same rows, to score the estimates against.}
\item{tol}{The relative gap to reach, where a prior or rule is solved for.}
\item{missing}{Further spellings of a missing value.}
\item{label, prefix}{The column that names the units, and the start of the new columns' names.}
\item{save, output, plot, report}{Files for the prior (JSON), the table (CSV or TSV), the picture (SVG or PNG) and the report (HTML).}
\item{view, title}{The name of another picture, and its title.}
\item{control}{The arm that the others are compared with, as in \code{c(arm = "A")}.}
\item{\dots}{Any other of the command's options, by name; see \link{wald-options}. \code{choose_arm} takes the
  arguments of \code{estimate} here.}
}
\details{
An argument that names a column, or holds arithmetic on columns, is text or a one-sided formula. Factors and text are
labels, logicals are 0 and 1, and \code{NA} is missing. As in \code{\link[stats]{glm}}, a \code{bernoulli} outcome may be a factor whose
first level is failure.

Bad input is an error of class \code{wald_error}. A failed check is a warning of class \code{wald_check}, and a missed tolerance one of
class \code{wald_tolerance}.
}
\value{
A list of class \code{wald_fit}. It holds each result column, such as \code{estimate}, \code{lower} and \code{upper}, with one value for each
row or pooled sample, and the fields of the command line's JSON, such as \code{prior}, \code{population} and \code{checks}. See
\link{wald-methods}.
}
\examples{
hospitals <- data.frame(
  deaths = c(0, 18, 8, 46, 8, 13, 9, 31, 14, 8, 29, 24),
  operations = c(47, 148, 119, 810, 211, 196, 148, 215, 207, 97, 256, 360),
  row.names = LETTERS[1:12]
)
fit <- estimate(deaths ~ binomial(operations), hospitals, rank = TRUE)
summary(fit)
as.data.frame(fit)

arms <- data.frame(arm = c("A", "B"), clicks = c(148, 42), views = c(7997, 2606))
choose_arm(clicks ~ binomial(views), arms, control = c(arm = "A"))
}
