\name{wald-options}
\alias{wald-options}
\title{The Options of Each Command}
\description{
Each function takes every option of its command as an argument. This is the library's own list of them.
}
\details{
\Sexpr[results=rd,stage=build]{wald:::options_rd()}
}
