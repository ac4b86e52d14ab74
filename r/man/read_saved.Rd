\name{read_saved}
\alias{read_saved}
\alias{write_saved}
\alias{write_report}
\title{Saved Priors and Rules, and Reports}
\description{
\code{write_saved} and \code{read_saved} write and read the files of the command line's \code{--save}. \code{write_report} writes one
self-contained HTML page.
}
\usage{
read_saved(path)
write_saved(x, path)
write_report(x, path, view = NULL, title = NULL)
}
\arguments{
\item{x}{A result. \code{write_saved} also takes a saved prior or rule.}
\item{path}{The file.}
\item{view, title}{The name of another picture, and the page's title.}
}
\value{\code{read_saved} gives a list of class \code{wald_saved}, which \code{prior} and \code{rule} take. The others give the path, invisibly.}
\examples{
path <- tempfile(fileext = ".json")
write_saved(estimate(7 ~ binomial(20), prior = "beta(2, 3)"), path)
coef(estimate(3 ~ binomial(5), prior = read_saved(path)))
}
