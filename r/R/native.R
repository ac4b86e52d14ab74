# The one way into Rust.

refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "wald_error"))
}

# Does a task for a request. A refusal is an error, and an interrupt goes on to R's own handlers.
perform <- function(task, request = NULL, columns = list()) {
  outcome <- .Call(C_perform, task, request[["fields"]], request[["texts"]], columns)
  if (!is.list(outcome) || is.null(outcome[["refusal"]])) {
    return(outcome)
  }
  if (outcome$interrupted) {
    signalCondition(structure(list(), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
  refuse(outcome$refusal)
}

`%||%` <- function(a, b) if (is.null(a)) b else a
