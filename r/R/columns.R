# R's vectors as the columns that the library takes.

# Each value's code, in order of first appearance, with the labels that the codes stand for.
as_labels <- function(values, missing = character()) {
  distinct <- unique(values)
  texts <- if (is.double(distinct) && !is.object(distinct)) sprintf("%.15g", distinct) else as.character(distinct)
  texts <- trimws(enc2utf8(texts), whitespace = "[\\h\\v]")
  texts[is.na(distinct) | texts %in% c("", missing)] <- NA
  levels <- unique(texts[!is.na(texts)])
  list(match(texts, levels)[match(values, distinct)], levels)
}

# Text where numbers are needed. Counts with a word among them, such as `<10`, are labels for the library to read.
text_as_numbers <- function(values, name, role, missing) {
  texts <- trimws(values)
  texts[texts %in% missing] <- NA
  numbers <- suppressWarnings(as.numeric(texts))
  words <- which(is.na(numbers) & !is.na(texts))
  if (length(words) && role != "count") {
    refuse("row ", words[1], ", column `", name, "`: `", texts[words[1]], "` is not a number")
  }
  if (length(words)) as_labels(texts) else numbers
}

as_column <- function(values, name, role, missing, missing_numbers) {
  if (is.list(values) || NCOL(values) > 1) {
    refuse("the column `", name, "` must hold one value for each row")
  }
  worded <- is.character(values) || is.factor(values)
  if (role == "label" || role == "term" && worded) {
    return(as_labels(values, missing))
  }
  if (is.factor(values) && role == "number") {
    refuse("the column `", name, "` is a factor, and numbers are needed; use as.numeric(as.character(", name, "))")
  }
  if (worded) {
    return(text_as_numbers(as.character(values), name, role, c(missing_numbers, missing)))
  }
  numbers <- as.double(values)
  if (length(missing)) replace(numbers, numbers %in% suppressWarnings(as.numeric(missing)), NA) else numbers
}

# A name's values: a column of the data, or else something in the formula's environment.
values_of <- function(name, scope) {
  values <- scope$data[[name]] %||% scope$found[[name]] %||% get0(name, scope$env)
  if (is.null(values) || is.function(values)) {
    known <- paste0("`", utils::head(names(scope$data), 30), "`", collapse = ", ")
    refuse("there is no column or variable `", name, "`.", if (length(scope$data)) paste0(" The columns are ", known, "."))
  }
  values
}

# The columns that a request needs. As in `glm`, a factor of two levels is a trial whose first level is failure.
needed_columns <- function(needs, scope, missing, is_trial) {
  values <- lapply(needs$names, values_of, scope)
  if (is_trial && length(values) && is.factor(values[[1]]) && nlevels(values[[1]]) == 2) {
    values[[1]] <- as.integer(values[[1]]) - 1L
  }
  rows <- if (is.data.frame(scope$data)) nrow(scope$data) else max(1L, lengths(values))
  odd <- which(lengths(values) != rows & lengths(values) != 1)
  if (length(odd)) {
    refuse("`", needs$names[odd[1]], "` has ", length(values[[odd[1]]]), " values, and the table has ", rows, " rows")
  }
  whole <- lapply(values, function(column) if (length(column) == rows) column else rep(column, rows))
  columns <- Map(as_column, whole, needs$names, needs$roles, list(as.character(missing)), list(needs$missing_numbers))
  stats::setNames(columns, unlist(needs$names))
}
