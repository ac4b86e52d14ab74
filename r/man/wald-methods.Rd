\name{wald-methods}
\alias{wald-methods}
\alias{print.wald_fit}
\alias{summary.wald_result}
\alias{plot.wald_result}
\alias{coef.wald_fit}
\alias{confint.wald_fit}
\alias{predict.wald_fit}
\alias{predict.wald_answer}
\alias{logLik.wald_fit}
\alias{as.data.frame.wald_fit}
\title{What a Result Can Do}
\description{
A result is plain data, so it survives \code{\link{saveRDS}}. Beside the methods below it has broom's \code{tidy}, with a row for each
unit, \code{glance}, with its single figures, and \code{augment}, whose estimate is \code{.fitted}.
}
\usage{
\method{print}{wald_fit}(x, digits = 4, rows = 10, ...)
\method{summary}{wald_result}(object, ...)
\method{plot}{wald_result}(x, file = NULL, view = NULL, title = NULL, ...)
\method{coef}{wald_fit}(object, ...)
\method{confint}{wald_fit}(object, parm, level = object$level, ...)
\method{predict}{wald_fit}(object, newdata = NULL, ...)
\method{predict}{wald_answer}(object, newdata, ...)
\method{logLik}{wald_fit}(object, ...)
\method{as.data.frame}{wald_fit}(x, ...)
}
\arguments{
\item{x, object}{A result.}
\item{digits, rows}{The significant digits and the number of units to print.}
\item{file}{An SVG or PNG file to write, in place of drawing on the device.}
\item{view, title}{The name of another picture, such as \code{"funnel"}, and its title.}
\item{parm, level}{The units, by place or name, and the level of their intervals.}
\item{newdata}{New rows, to estimate under the fit's prior; or observed values, to apply a minimax rule to.}
\item{\dots}{For \code{plot}, graphical parameters.}
}
\value{
\code{summary} gives the findings, which print in plain words. \code{coef} gives each unit's estimate, \code{confint} its interval, and
\code{predict} a data frame of its results. \code{logLik} is the marginal log-likelihood; its degrees of freedom are \code{NA} for a learnt
prior that has no fixed number of parameters. \code{as.data.frame} gives the data, with its class and row names, and the results after
its own columns. \code{plot} gives what it drew, invisibly.

For a result without a table, \code{coef} is its main figure, \code{confint} its bracket, and \code{as.data.frame} the table that the
command line writes.
}
\examples{
schools <- data.frame(
  effect = c(28, 8, -3, 7, -1, 1, 18, 12), se = c(15, 10, 16, 11, 9, 11, 10, 18),
  row.names = LETTERS[1:8]
)
fit <- estimate(effect ~ normal(se), schools)
confint(fit, "A", level = 0.8)
predict(fit, data.frame(effect = 20, se = 10))
plot(fit)
}
