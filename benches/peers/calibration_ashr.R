# `Rscript calibration_ashr.R RATE`: marks the rows of each table in tables.csv that ashr names as above 0.
rate <- as.numeric(commandArgs(trailingOnly = TRUE)[1])
tables <- read.csv("tables.csv")
named <- function(rows) {
  error <- 1 - ashr::get_pp(ashr::ash(rows$x, rows$se))
  ashr::qval.from.lfdr(error) <= rate
}
write.csv(data.frame(named = unlist(lapply(split(tables, tables$table), named))), "peer.csv", row.names = FALSE)
