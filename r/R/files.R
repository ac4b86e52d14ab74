# Saved priors and rules, tables, pictures and reports.

# Writes through a file beside the target, so that a failure leaves the target as it was.
replace_file <- function(path, write) {
  draft <- tempfile(tmpdir = dirname(path.expand(path)))
  on.exit(unlink(draft))
  write(draft)
  # Copying over a file keeps its owner and its permissions, which a rename would replace.
  done <- if (file.exists(path)) file.copy(draft, path, overwrite = TRUE, copy.mode = FALSE) else file.rename(draft, path)
  if (!done) refuse("cannot write ", path)
  invisible(path)
}

write_bytes <- function(bytes, path) {
  force(bytes)
  replace_file(path, function(draft) writeBin(bytes, draft))
}

saved_text <- function(x) {
  if (inherits(x, "wald_saved")) {
    return(attr(x, "text"))
  }
  state_of(x)$saved$text %||% refuse(state_of(x)$saved$why %||% "this is not a result of wald, or a saved prior or rule")
}

as_saved <- function(text) {
  content <- perform(list(name = "parse", text = text))
  if (!is.list(content) || is.null(content[["format"]])) {
    refuse("this is not a saved prior or rule, since it has no `format` version; write one with write_saved()")
  }
  structure(content, text = text, class = "wald_saved")
}

read_saved <- function(path) as_saved(paste(readLines(path, warn = FALSE, encoding = "UTF-8"), collapse = "\n"))

write_saved <- function(x, path) write_bytes(charToRaw(saved_text(x)), path)

print.wald_saved <- function(x, ...) {
  utils::str(unclass(x), give.attr = FALSE, no.list = TRUE, give.head = FALSE, max.level = 3)
  invisible(x)
}

predict.wald_saved <- function(object, newdata, ...) {
  if (is.null(object[["rule"]])) {
    refuse("only a saved rule can be applied by itself; give a prior to estimate(), as prior = ")
  }
  x <- if (is.list(newdata)) newdata[["x"]] %||% refuse("`newdata` needs a column `x`") else newdata
  results <- predict(estimate(paste("x ~", object$model), list(x = x), rule = object))
  results[["estimate"]] %||% results
}

write_table <- function(x, path) {
  separator <- c(csv = ",", tsv = "\t")[tolower(sub(".*[.]", "", path))]
  if (is.na(separator)) {
    refuse("`output` writes .csv or .tsv; for another format, write as.data.frame() of the result")
  }
  table <- as.data.frame(x)
  named <- .row_names_info(table) > 0
  replace_file(path, function(draft) {
    utils::write.table(table, draft,
      sep = separator, na = "", qmethod = "double", row.names = named,
      col.names = if (named) NA else TRUE, fileEncoding = "UTF-8"
    )
  })
}

# A task that shows a result. A table's units are named by one more column.
show_result <- function(x, task, view, title) {
  state <- state_of(x)
  task <- c(task, list(view = view %||% state$arguments[["view"]], title = title %||% state$arguments[["title"]]))
  if (!inherits(x, "wald_fit")) {
    return(perform(task, state$request))
  }
  label <- state$request$fields$options[["label"]]
  worded <- Filter(function(column) is.character(column) || is.factor(column), as.list(state$data))
  names <- if (is.null(state$samples) && !is.null(unit_names(x))) stats::setNames(list(unit_names(x)), label %||% "unit")
  labels <- lapply(names %||% worded[!names(worded) %in% names(state$columns)], as_labels)
  columns <- c(state$columns, labels)
  perform(c(task, list(header = as.list(names(columns)))), state$request, columns)
}

write_picture <- function(x, path, view = NULL, title = NULL) {
  write_bytes(show_result(x, list(name = "picture", file = path), view, title), path)
}

write_report <- function(x, path, view = NULL, title = NULL) {
  # A call made by do.call holds the data themselves, and a page that is sent on must not.
  call <- state_of(x)$call
  call[[1]] <- str2lang(paste0("wald::", function_name(state_of(x)$request$fields$command)))
  if (is.list(call$data)) call$data <- quote(data)
  call[intersect(names(call), c("save", "output", "plot", "report"))] <- NULL
  write_bytes(show_result(x, list(name = "report", call = deparse1(call)), view, title), path)
}
