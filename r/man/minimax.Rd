\name{minimax}
\alias{minimax}
\alias{risk}
\alias{verify}
\title{Risk Curves, Minimax Rules and Their Proofs}
\description{
\code{risk} compares rules by their risk at every theta. \code{minimax} finds the rule with the least worst case, with a bracket on
that risk, or judges a rule or prior of your own. \code{verify} proves a minimax rule's bracket in interval arithmetic.
}
\usage{
risk(model, rule = NULL, prior = NULL, loss = NULL, target = NULL,
  range = NULL, n = NULL, at = NULL, action = NULL, states = NULL,
  dim = NULL, tol = NULL, output = NULL, plot = NULL, report = NULL,
  title = NULL, ...)

minimax(model, range = NULL, loss = NULL, target = NULL, n = NULL,
  rule = NULL, prior = NULL, sequence = NULL, action = NULL, states = NULL,
  dim = NULL, tol = NULL, save = NULL, output = NULL, plot = NULL,
  report = NULL, title = NULL, ...)

verify(rule, tol = NULL, output = NULL, report = NULL, title = NULL, ...)
}
\arguments{
\item{model}{Text such as \code{"binomial(20)"}, or a one-sided formula.}
\item{rule}{For \code{risk}, a vector or list of rules, such as \code{c("mle", "(x+2)/24")}. For \code{minimax}, one to judge. For
  \code{verify}, a result of \code{minimax}, a saved rule, or the path of one.}
\item{prior}{For \code{risk}, the prior that Bayes risks are averaged over. For \code{minimax}, one to check as least favourable.}
\item{sequence}{A sequence of priors written in \code{m}, such as \code{"normal(0, m)"}.}
\item{at}{Where to evaluate the risk.}
\item{dim}{There are this many normal means, and x, theta, \code{range} and \code{at} are lengths.}
\item{loss, target, range, n, action, states, tol, save, output, plot, report, title}{As for \code{\link{estimate}}.}
\item{\dots}{Any other of the command's options, by name. See \link{wald-options}.}
}
\value{
A list of class \code{wald_answer}, with the fields of the command line's JSON. For \code{minimax} and \code{verify}, the minimax risk lies
between \code{risk$lower} and \code{risk$upper}. See \link{wald-methods}.
}
\examples{
best <- minimax("normal(1)", range = c(-3, 3))
best$risk$upper
predict(best, c(0.5, 4))
verify(best)

risk("binomial(20)", c("mle", "minimax"), at = c(0.1, 0.5))
}
