\name{combine}
\alias{combine}
\title{Combine an Unbiased Estimate with a Precise One}
\description{Gives one estimate that does nearly as well as if the size of the precise estimate's bias were known.}
\usage{
combine(unbiased, precise, cov = NULL, corr = NULL, max_bias = NULL,
  cap = NULL, tol = NULL, output = NULL, plot = NULL, report = NULL,
  title = NULL, ...)
}
\arguments{
\item{unbiased, precise}{Each is an estimate and its standard error.}
\item{cov, corr}{Their covariance, or else their correlation.}
\item{max_bias}{The most that the precise estimate's bias can be.}
\item{cap}{Keeps the risk under this multiple of the unbiased estimate's, whatever the bias.}
\item{tol, output, plot, report, title}{As for \code{\link{estimate}}.}
\item{\dots}{Any other of the command's options, by name. See \link{wald-options}.}
}
\value{A list of class \code{wald_answer}, with \code{estimate}, \code{max_risk} and \code{regret}.}
\examples{
combine(c(10, 2), c(12, 1), corr = 0)
}
