# R's formulas as text in wald's language.

operators <- c(
  `+` = "+", `-` = "-", `*` = "*", `/` = "/", `^` = "^", `<` = "<", `<=` = "<=", `>` = ">", `>=` = ">=",
  `==` = "==", `!=` = "!=", `&` = "and", `&&` = "and", `|` = "or", `||` = "or"
)
# Each function that the language shares with R, by its name there.
functions <- c(
  exp = "exp", log = "log", sqrt = "sqrt", abs = "abs", sign = "sign", floor = "floor", tanh = "tanh",
  factor = "factor", as.factor = "factor", I = "", `(` = ""
)
elementwise <- c(min = "min", max = "max", pmin = "min", pmax = "max", ifelse = "if", `if` = "if")

# The shortest text that reads back as the same number.
number_text <- function(x) {
  if (!is.finite(x)) {
    return(if (is.na(x)) "0/0" else if (x > 0) "inf" else "-inf")
  }
  short <- sprintf("%.15g", x)
  if (as.numeric(short) == x) short else sprintf("%.17g", x)
}

quoted <- function(name) {
  if (grepl("^[A-Za-z][A-Za-z0-9_.]*$", name)) name else paste0("`", name, "`")
}

# Where a call's names are looked up. `found` collects the values that are not columns of the data.
new_scope <- function(data, env) {
  list(data = data, env = env, found = new.env(parent = emptyenv()))
}

# A value from outside the data. One value is written out, and more are kept as a column with this name.
outside_text <- function(value, name, scope) {
  if (length(value) == 1 && (is.numeric(value) || is.logical(value))) {
    return(if (isTRUE(value < 0)) paste0("(", number_text(value), ")") else number_text(as.numeric(value)))
  }
  if (length(value) == 1 && (is.character(value) || is.factor(value))) {
    return(paste0("\"", value, "\""))
  }
  assign(name, value, envir = scope$found)
  quoted(name)
}

name_text <- function(name, scope, own) {
  value <- if (!name %in% c(names(scope$data), own)) get0(name, scope$env)
  if (is.null(value) || is.function(value)) quoted(name) else outside_text(value, name, scope)
}

# An expression's text. Whatever the language lacks, such as `d$x` or `log10(x)`, is worked out by R.
expression_text <- function(expr, scope, own = character()) {
  if (is.name(expr)) {
    return(name_text(as.character(expr), scope, own))
  }
  head <- if (is.call(expr) && is.name(expr[[1]])) as.character(expr[[1]]) else ""
  count <- length(expr) - 1
  parts <- function() vapply(as.list(expr)[-1], expression_text, "", scope, own)
  if (head %in% names(operators)) {
    return(if (count == 1) paste0(head, parts()) else paste(parts(), collapse = paste0(" ", operators[[head]], " ")))
  }
  if (head %in% names(functions) && count == 1) {
    return(paste0(functions[[head]], "(", parts(), ")"))
  }
  if (head %in% names(elementwise) && count > 1) {
    return(paste0(elementwise[[head]], "(", paste(parts(), collapse = ", "), ")"))
  }
  name <- gsub("`", "", deparse1(expr), fixed = TRUE)
  value <- eval(expr, scope$data, scope$env)
  if (any(all.vars(expr) %in% names(scope$data))) {
    assign(name, value, envir = scope$found)
    return(quoted(name))
  }
  outside_text(value, name, scope)
}

# `head(a, name = b)`.
call_text <- function(head, arguments, scope) {
  texts <- vapply(arguments, expression_text, "", scope)
  labels <- names(arguments) %||% character(length(texts))
  paste0(head, "(", paste0(labels, ifelse(nzchar(labels), "=", ""), texts, collapse = ", "), ")")
}

model_text <- function(model, scope) {
  if (is.call(model) && length(model) > 1) {
    return(call_text(deparse1(model[[1]]), as.list(model)[-1], scope))
  }
  as.character(if (is.call(model)) model[[1]] else model)
}

# `observed ~ model`, from a formula or from text. Several observed values are given by `cbind` or `c`.
formula_text <- function(formula, scope) {
  if (is.character(formula)) {
    # Text is in wald's language, and R reads it only for the sake of a name that is not a column.
    parsed <- tryCatch(str2lang(formula), error = function(error) NULL)
    outside <- function(name) is.numeric(get0(name, scope$env)) && length(get0(name, scope$env)) == 1
    if (!is.call(parsed) || !any(vapply(setdiff(all.vars(parsed), names(scope$data)), outside, NA))) {
      return(formula)
    }
    formula <- parsed
  }
  if (!is.call(formula) || length(formula) != 3) {
    refuse("a formula is observed ~ model, as in hits ~ binomial(at_bats)")
  }
  observed <- formula[[2]]
  several <- is.call(observed) && deparse1(observed[[1]]) %in% c("cbind", "c")
  left <- if (several) call_text("", unname(as.list(observed)[-1]), scope) else expression_text(observed, scope)
  paste(left, "~", model_text(formula[[3]], scope))
}
