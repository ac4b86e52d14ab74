# Times the R package and its peers on data in memory. Prints a line for each job: its name, and its median seconds.
# Usage: Rscript in_r.R REPEATS FILE, where FILE holds the million rows that the library is timed on too.

arguments <- commandArgs(trailingOnly = TRUE)
repeats <- as.integer(arguments[1])

# The jobs take turns, so a busy spell slows them alike. A quick one is run `times` times, as the clock is coarse.
race <- function(jobs, times = 1, rounds = repeats) {
  once <- function(job) {
    start <- Sys.time()
    for (i in seq_len(times)) job()
    as.numeric(Sys.time() - start, units = "secs") / times
  }
  lapply(jobs, function(job) job())
  seconds <- matrix(replicate(rounds, vapply(jobs, once, 0)), length(jobs))
  cat(sprintf("%s %.9f\n", names(jobs), apply(seconds, 1, stats::median)), sep = "")
}

set.seed(5)
rows <- 1e5
part <- sample(3, rows, TRUE, c(0.6, 0.3, 0.1))
effects <- data.frame(se = runif(rows, 0.5, 1.5))
effects$x <- rnorm(rows, rnorm(rows, 0, c(0, 1, 3)[part]), effects$se)
race(list(
  wald_effects = function() wald::estimate(x ~ normal(se), effects, null = 0),
  ashr_effects = function() ashr::ash(effects$x, effects$se)
), rounds = min(repeats, 3))

for (k in c(10, 1000)) {
  studies <- data.frame(se = runif(k, 0.1, 0.5))
  studies$x <- rnorm(k, rnorm(k, 0.3, 0.4), studies$se)
  jobs <- list(
    wald = function() suppressWarnings(wald::estimate(x ~ normal(se), studies)),
    metafor = function() metafor::blup(metafor::rma(x, sei = se, data = studies))
  )
  race(stats::setNames(jobs, paste0(names(jobs), "_", k)), times = if (k == 10) 100 else 2)
}

table <- utils::read.csv(arguments[2])
race(list(wald_million = function() wald::estimate(x ~ normal(size), table)))
