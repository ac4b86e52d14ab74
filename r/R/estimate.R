# The commands that read a table.

estimate <- function(formula, data = NULL, prior = NULL, rule = NULL, loss = NULL, target = NULL, range = NULL,
                     n = NULL, covariates = NULL, group = NULL, by = NULL, corr = NULL, cap = NULL, pool = FALSE,
                     pool_by = NULL, weights = NULL, freq = NULL, censored = NULL, truncated = NULL, where = NULL,
                     action = NULL, states = NULL, level = NULL, above = NULL, below = NULL, null = NULL, rank = FALSE,
                     top = NULL, lowest = FALSE, fdr = NULL, predict = NULL, holdout = NULL, tol = NULL,
                     missing = NULL, label = NULL, prefix = NULL, save = NULL, output = NULL, plot = NULL,
                     report = NULL, view = NULL, title = NULL, ...) {
  call <- match.call()
  fit_table("estimate", given_arguments(environment(), call), parent.frame(), call)
}

choose_arm <- function(formula, data = NULL, group = NULL, control = NULL, lowest = FALSE, ...) {
  call <- match.call()
  fit_table("choose", given_arguments(environment(), call, own_arguments), parent.frame(), call)
}

fit_table <- function(command, arguments, caller, call) {
  formula <- arguments[["formula"]]
  data <- arguments[["data"]]
  if (!is.null(data) && !is.list(data)) {
    refuse("`data` must be a data frame or a list of columns; read a file with read.csv first")
  }
  scope <- new_scope(data, if (inherits(formula, "formula")) environment(formula) else caller)
  request <- new_request(command, list(formula = enc2utf8(formula_text(formula, scope))), arguments, scope)
  needs <- perform(list(name = "needs"), request)
  if (length(data) && !length(needs$names)) {
    refuse("the formula names no column, so `data` would go unread; name its columns, or leave it out")
  }
  if (is.data.frame(data) && !nrow(data)) {
    refuse("the table has no rows, so there is nothing to estimate")
  }
  is_trial <- grepl("~ *(bernoulli|binomial\\(1\\))", request$fields$formula)
  columns <- needed_columns(needs, scope, arguments[["missing"]], is_trial)
  # An edit by reference must not reach the result.
  data <- if (inherits(data, "data.table")) data.table::copy(data) else data
  state <- list(
    request = request, columns = if (inherits(data, "data.table")) data.table::copy(columns) else columns,
    data = data, learns = needs$learns, arguments = arguments[names(arguments) != "data"], call = call
  )
  deliver(new_fit(perform(list(name = "fit"), request, columns), state), arguments)
}

# The result columns and the fields of the JSON, side by side in one list.
new_fit <- function(found, state) {
  results <- found$columns
  for (name in names(found$words)) {
    results[[name]] <- found$words[[name]][results[[name]] + 1]
  }
  state[c("names", "samples", "components", "saved")] <- list(names(results), found$samples, found$components, found$saved)
  fields <- found$fields[!names(found$fields) %in% c(names(results), "log_likelihood")]
  new_result(c(results, fields), state, "wald_fit")
}
