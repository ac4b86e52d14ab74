# From a function's arguments to a request.

# The arguments that R handles itself, and the library never sees.
own_arguments <- c("formula", "data", "model", "missing", "prefix", "save", "output", "plot", "report", "view", "title")

# The names that the language gives a meaning to in each option.
own_names <- list(target = "theta", action = "theta", loss = c("theta", "d", "g"), rule = c("x", "n", "trials"))

# The arguments that were given, by name. Those in `...` are for the library to judge, or else among the `own` ones.
given_arguments <- function(env, call, own = character()) {
  more <- eval(quote(list(...)), env)
  if (sum(nzchar(names(more))) < length(more)) {
    refuse("there are too many arguments without a name")
  }
  for (name in setdiff(intersect(names(more), own_arguments), own)) {
    refuse("`", name, "` does not apply to this function; leave it out")
  }
  listed <- mget(setdiff(names(call)[-1], names(more)), env)
  Filter(Negate(is.null), c(listed[!vapply(listed, identical, NA, FALSE)], more))
}

# The library's own list of options, as the text of a help page.
options_rd <- function() {
  section <- function(options, command) {
    items <- paste0("\\item{\\code{", names(options), "}}{", gsub("([%{}\\\\])", "\\\\\\1", unlist(options)), ".}", collapse = "\n")
    paste0("\\subsection{", function_name(command), "}{\\describe{\n", items, "\n}}")
  }
  commands <- perform(list(name = "options"))
  paste(Map(section, commands, names(commands)), collapse = "\n")
}

# R has a `choose` of its own.
function_name <- function(command) sub("choose", "choose_arm", command)

# One value's text. A saved prior or rule is kept in `texts`, and stands as its name.
item_text <- function(value, name, scope, texts) {
  if (inherits(value, c("wald_saved", "wald_result"))) {
    key <- paste0("<", name, length(texts) + 1, ">")
    assign(key, saved_text(value), envir = texts)
    return(paste0("@", key))
  }
  if (is.function(value)) {
    refuse("`", name, "` takes text or a formula, such as ~ abs(d - theta), and not an R function")
  }
  if (!inherits(value, "formula")) {
    return(if (is.character(value)) enc2utf8(value) else value)
  }
  scope$env <- environment(value)
  if (name == "holdout") formula_text(value, scope) else expression_text(value[[length(value)]], scope, own_names[[name]])
}

# `name=value` for each named item, as `action`, `censored` and `control` take them.
pairs_text <- function(items, text) {
  if (is.null(names(items))) unname(lapply(items, text)) else as.list(paste0(names(items), "=", vapply(items, text, "")))
}

option_value <- function(value, name, scope, texts) {
  item <- function(value) item_text(value, name, scope, texts)
  words <- function(value) if (is.numeric(value)) paste(vapply(value, number_text, ""), collapse = "..") else item(value)
  several <- !inherits(value, c("formula", "wald_saved", "wald_result")) && !is.function(value)
  switch(name,
    rule = if (several) unname(lapply(value, item)) else item(value),
    action = ,
    censored = pairs_text(value, words),
    control = pairs_text(value, words)[[1]],
    range = ,
    truncated = if (is.numeric(value) && length(value) == 2) ifelse(is.na(value), c(-Inf, Inf), value) else value,
    pool_by = paste0("`", gsub("`", "", if (several) value else all.vars(value)), "`", collapse = ","),
    covariates = if (length(value) > 1 && several) paste(vapply(value, quoted, ""), collapse = " + ") else item(value),
    corr = if (is.matrix(value)) item(matrix_file(value)) else item(value),
    item(value)
  )
}

# A correlation matrix, as the text of the file that the command line would read.
matrix_file <- function(matrix) {
  rows <- apply(matrix, 1, function(row) paste(vapply(row, number_text, ""), collapse = ","))
  header <- if (!is.null(colnames(matrix))) paste(colnames(matrix), collapse = ",")
  structure(list(), text = paste(c(header, rows), collapse = "\n"), class = "wald_saved")
}

# The request's `fields`, and the `texts` of the saved priors and rules that they name.
new_request <- function(command, subject, arguments, scope) {
  texts <- new.env(parent = emptyenv())
  names(arguments)[names(arguments) == "actions"] <- "action"
  options <- arguments[!names(arguments) %in% own_arguments]
  options[] <- Map(option_value, options, names(options), list(scope), list(texts))
  list(fields = c(list(command = command), subject, list(options = options)), texts = as.list(texts))
}
