\name{design}
\alias{design}
\title{How Large a Test Should Be}
\description{Finds the size of each arm by regret, by profit, or by the risk of estimating, when the arm that looks best is shipped.}
\usage{
design(model, n = NULL, regret = NULL, population = NULL, risk = NULL,
  arms = NULL, prior = NULL, loss = NULL, target = NULL, range = NULL,
  output = NULL, plot = NULL, report = NULL, title = NULL, ...)
}
\arguments{
\item{model}{One unit's, such as \code{"bernoulli"} or \code{"normal(sd=3)"}.}
\item{n}{Gives the worst regret with this many units in each arm.}
\item{regret}{Finds the least size whose worst regret is at most this.}
\item{population}{With a \code{prior}, finds the size that earns most over this many units in all.}
\item{risk}{Finds the least sample whose minimax risk, or Bayes risk under a \code{prior}, is at most this.}
\item{arms}{The number of arms, 2 by default.}
\item{prior, loss, target, range, output, plot, report, title}{As for \code{\link{estimate}}.}
\item{\dots}{Any other of the command's options, by name. See \link{wald-options}.}
}
\value{A list of class \code{wald_answer}, with \code{n} and its \code{regret}, \code{gain} or \code{risk}.}
\examples{
design("bernoulli", regret = 0.01)$n
}
