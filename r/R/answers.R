# The commands that read no table.

risk <- function(model, rule = NULL, prior = NULL, loss = NULL, target = NULL, range = NULL, n = NULL, at = NULL,
                 action = NULL, states = NULL, dim = NULL, tol = NULL, output = NULL, plot = NULL, report = NULL,
                 title = NULL, ...) {
  call <- match.call()
  answer_for_model("risk", given_arguments(environment(), call), call)
}

minimax <- function(model, range = NULL, loss = NULL, target = NULL, n = NULL, rule = NULL, prior = NULL,
                    sequence = NULL, action = NULL, states = NULL, dim = NULL, tol = NULL, save = NULL, output = NULL,
                    plot = NULL, report = NULL, title = NULL, ...) {
  call <- match.call()
  answer_for_model("minimax", given_arguments(environment(), call), call)
}

design <- function(model, n = NULL, regret = NULL, population = NULL, risk = NULL, arms = NULL, prior = NULL,
                   loss = NULL, target = NULL, range = NULL, output = NULL, plot = NULL, report = NULL, title = NULL,
                   ...) {
  call <- match.call()
  answer_for_model("design", given_arguments(environment(), call), call)
}

combine <- function(unbiased, precise, cov = NULL, corr = NULL, max_bias = NULL, cap = NULL, tol = NULL, output = NULL,
                    plot = NULL, report = NULL, title = NULL, ...) {
  call <- match.call()
  arguments <- given_arguments(environment(), call)
  if (!all(vapply(list(unbiased, precise), function(pair) is.numeric(pair) && length(pair) == 2, NA))) {
    refuse("`unbiased` and `precise` are each an estimate and its standard error, as in c(2217.2, 257.4)")
  }
  own <- names(arguments) %in% c("unbiased", "precise", "cov", "corr", "max_bias")
  answer(new_request("combine", list(estimates = arguments[own]), arguments[!own], new_scope(NULL, NULL)), arguments, call)
}

verify <- function(rule, tol = NULL, output = NULL, report = NULL, title = NULL, ...) {
  call <- match.call()
  arguments <- given_arguments(environment(), call)
  file <- if (is.character(rule)) path.expand(rule) else "<rule>"
  request <- new_request("verify", list(file = file), arguments[names(arguments) != "rule"], new_scope(NULL, NULL))
  request$texts <- if (!is.character(rule)) list(`<rule>` = saved_text(rule))
  answer(request, arguments, call)
}

answer_for_model <- function(command, arguments, call) {
  model <- arguments[["model"]]
  scope <- new_scope(NULL, if (inherits(model, "formula")) environment(model))
  if (!is.character(model) && !inherits(model, "formula")) {
    refuse("`model` is text or a formula, as in \"binomial(20)\" or ~ binomial(20)")
  }
  model <- if (is.character(model)) model else model_text(model[[length(model)]], scope)
  answer(new_request(command, list(model = model), arguments, scope), arguments, call)
}

answer <- function(request, arguments, call) {
  found <- perform(list(name = "answer"), request)
  state <- list(request = request, records = found$columns, saved = found$saved, arguments = arguments, call = call)
  deliver(new_result(found$fields, state, "wald_answer"), arguments)
}
