# The methods of a table's results.

# A row for each unit: each row of the data, or each sample if rows were pooled.
unit_table <- function(fit) {
  table <- list2DF(unclass(fit)[state_of(fit)$names])
  names <- unit_names(fit)
  if (!is.null(names)) row.names(table) <- make.unique(names)
  table
}

# Each unit's name: its sample's label, its cell of `label`, or its row name.
unit_names <- function(fit) {
  state <- state_of(fit)
  label <- state$request$fields$options[["label"]]
  if (!is.null(state$samples)) {
    return(unlist(state$samples$label))
  }
  if (!is.null(label)) {
    return(paste(values_of(gsub("`", "", label), new_scope(state$data, emptyenv()))))
  }
  if (is.data.frame(state$data) && .row_names_info(state$data) > 0) row.names(state$data)
}

print.wald_fit <- function(x, digits = 4, rows = 10, ...) {
  table <- unit_table(x)
  print(utils::head(table, rows), digits = digits, ...)
  cat(if (nrow(table) > rows) sprintf("... and %d more, which as.data.frame() gives\n", nrow(table) - rows), "\n", sep = "")
  print(summary(x))
  invisible(x)
}

as.data.frame.wald_fit <- function(x, ...) {
  state <- state_of(x)
  results <- unclass(x)[state$names]
  if (!is.null(state$samples)) {
    results <- lapply(results, `[`, state$samples$of_row)
  }
  table <- if (is.data.frame(state$data)) state$data else list2DF(lapply(state$columns, column_values), length(results[[1]]))
  names(results) <- paste0(state$arguments[["prefix"]], names(results))
  while (any(names(results) %in% names(table))) {
    names(results) <- paste0("wald_", names(results))
  }
  table[names(results)] <- results
  if (inherits(table, "data.table")) data.table::setalloccol(table) else table
}

column_values <- function(column) if (is.list(column)) column[[2]][column[[1]]] else column

# One result for each unit, as a vector, or as a matrix with a column for each part of a vector theta.
unit_values <- function(fit, name) {
  state <- state_of(fit)
  if (name %in% state$names) {
    return(stats::setNames(fit[[name]], unit_names(fit)))
  }
  parts <- paste(name, unlist(state$components), sep = "_")
  if (!all(parts %in% state$names)) {
    refuse("these results have no `", name, "`; their columns are ", paste(state$names, collapse = ", "))
  }
  matrix(unlist(unclass(fit)[parts]), ncol = length(parts), dimnames = list(unit_names(fit), state$components))
}

coef.wald_fit <- function(object, ...) unit_values(object, "estimate")

# The same call on the same columns, with other options or in full.
refit <- function(fit, full = FALSE, ...) {
  state <- state_of(fit)
  state$request$fields$options <- utils::modifyList(state$request$fields$options, list(...))
  perform(list(name = "fit", full = full), state$request, state$columns)
}

confint.wald_fit <- function(object, parm, level = object$level, ...) {
  if (!identical(level, object$level)) {
    object <- new_fit(refit(object, level = level), state_of(object))
  }
  lower <- unit_values(object, "lower")
  units <- if (is.matrix(lower)) outer(rownames(lower) %||% seq_len(nrow(lower)), colnames(lower), paste, sep = ":")
  ends <- paste(format(50 * (1 + c(-level, level)), trim = TRUE, digits = 3), "%")
  intervals <- matrix(c(lower, unit_values(object, "upper")), ncol = 2, dimnames = list(units %||% names(lower), ends))
  if (missing(parm)) intervals else intervals[parm, , drop = FALSE]
}

nobs.wald_fit <- function(object, ...) sum(!is.na(object[[state_of(object)$names[1]]]))

logLik.wald_fit <- function(object, ...) {
  conjugate <- identical(gsub(" ", "", state_of(object)$request$fields$options[["prior"]]), "learn(conjugate)")
  slopes <- sum(vapply(object$prior$covariates$terms, function(term) max(1, length(term$coefficients) - 1), 0))
  # Only a conjugate fit has a fixed number of parameters.
  df <- if (!state_of(object)$learns) 0 else if (conjugate && !length(state_of(object)$components)) 2 + slopes else NA
  structure(refit(object, full = TRUE)$fields$log_likelihood %||% NA_real_, df = df, nobs = nobs(object), class = "logLik")
}

# The fit's call on new rows, under the prior that it learnt.
fit_new_rows <- function(fit, newdata, env) {
  state <- state_of(fit)
  arguments <- state$arguments[!names(state$arguments) %in% c("save", "output", "plot", "report", "holdout", "where")]
  # A term that R works out is found again in the new rows from its formula.
  if (state$learns) {
    arguments[c("rule", "tol", if (!inherits(arguments[["covariates"]], "formula")) "covariates")] <- NULL
    arguments$prior <- fit
  }
  observed <- names(state$columns)[1]
  if (!is.null(fit$prior$covariates) && observed %in% names(state$data) && !observed %in% names(newdata)) {
    newdata[[observed]] <- NA_real_
  }
  arguments$data <- newdata
  fit_table(state$request$fields$command, arguments, env, state$call)
}

predict.wald_fit <- function(object, newdata = NULL, ...) {
  unit_table(if (is.null(newdata)) object else fit_new_rows(object, newdata, parent.frame()))
}

tidy.wald_fit <- function(x, ...) {
  table <- unit_table(x)
  names(table) <- sub("^posterior_sd", "std.error", sub("^lower", "conf.low", sub("^upper", "conf.high", names(table))))
  as_tidy(list2DF(c(list(term = unit_names(x) %||% row.names(table)), table)))
}

augment.wald_fit <- function(x, newdata = NULL, ...) {
  fit <- if (is.null(newdata)) x else fit_new_rows(x, newdata, parent.frame())
  attr(fit, "state")$arguments$prefix <- "."
  table <- as.data.frame(fit)
  names(table)[names(table) == ".estimate"] <- ".fitted"
  table
}
