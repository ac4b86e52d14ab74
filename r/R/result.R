# What all results share. A result is a list of its figures, and its "state" holds what it takes to compute more.

new_result <- function(figures, state, class) {
  result <- structure(figures, state = state, class = c(class, "wald_result"))
  if (!is.null(result[["prior"]]) && !is.null(state$saved$text)) {
    result$prior <- structure(result[["prior"]], text = state$saved$text, class = "wald_saved")
  }
  result
}

state_of <- function(result) attr(result, "state", exact = TRUE)

# Writes the files that were asked for, and then warns of each failed check and of a missed tolerance.
deliver <- function(result, arguments) {
  writers <- list(save = write_saved, output = write_table, plot = write_picture, report = write_report)
  for (name in intersect(names(writers), names(arguments))) {
    writers[[name]](result, arguments[[name]])
  }
  for (check in failed_checks(result)) {
    warning(warningCondition(check$message, class = "wald_check"))
  }
  if (isFALSE(result[["converged"]])) {
    message <- paste(c("The tolerance was not reached.", result[["summary"]]), collapse = "\n")
    warning(warningCondition(message, class = "wald_tolerance"))
  }
  result
}

failed_checks <- function(result) Filter(function(check) !check$passed, result[["checks"]])

summary.wald_result <- function(object, ...) {
  fields <- unclass(object)[setdiff(names(object), state_of(object)$names)]
  structure(fields, class = "wald_summary")
}

print.wald_summary <- function(x, ...) {
  lines <- lapply(x[["summary"]], strwrap, exdent = 2)
  failed <- length(failed_checks(x))
  writeLines(as.character(unlist(if (failed) append(lines, "", failed) else lines)))
  invisible(x)
}

glance.wald_result <- function(x, ...) {
  fields <- unclass(summary(x))
  fields <- fields[!names(fields) %in% c("summary", "prior", "rule", "rules", "sequence", "alternatives")]
  single <- function(value, name) {
    if (is.list(value) && !is.null(names(value))) {
      return(do.call(c, unname(Map(single, value, paste(name, names(value), sep = "_")))))
    }
    if (is.atomic(value) && length(value) == 1) stats::setNames(list(value), name)
  }
  as_tidy(list2DF(do.call(c, unname(Map(single, fields, names(fields))))))
}

as_tidy <- function(table) if (requireNamespace("tibble", quietly = TRUE)) tibble::as_tibble(table) else table

print.wald_answer <- function(x, digits = 4, ...) {
  print(as.data.frame(x), digits = digits, row.names = FALSE, ...)
  cat("\n")
  print(summary(x))
  invisible(x)
}

as.data.frame.wald_answer <- function(x, ...) list2DF(state_of(x)$records)

tidy.wald_answer <- function(x, ...) as_tidy(as.data.frame(x))

coef.wald_answer <- function(object, ...) {
  switch(state_of(object)$request$fields$command,
    combine = c(estimate = object$estimate),
    design = c(n = object$n),
    risk = stats::setNames(vapply(object$rules, `[[`, 0, "max_risk"), vapply(object$rules, `[[`, "", "name")),
    c(risk = object$risk$upper)
  )
}

confint.wald_answer <- function(object, parm, level, ...) {
  name <- Find(function(name) is.list(object[[name]]), c("risk", "regret")) %||% refuse("this result has no bracket")
  matrix(unlist(object[[name]][c("lower", "upper")]), 1, dimnames = list(name, c("lower", "upper")))
}

predict.wald_answer <- function(object, newdata, ...) predict(as_saved(saved_text(object)), newdata)
