# Posterior means, sds and false sign rates under a t likelihood, by ashr.
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "numeric")
fit <- ashr::ash(rows$b, rows$se, df = 4)
write.csv(fit$result[c("PosteriorMean", "PosteriorSD", "lfsr")], "peer.csv", row.names = FALSE)
