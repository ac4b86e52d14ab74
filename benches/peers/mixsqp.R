# The nonparametric maximum-likelihood prior on a grid of 100 points, by mixsqp.
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1], colClasses = "numeric")
grid <- seq(min(rows$x), max(rows$x), length.out = 100)
likelihood <- vapply(grid, function(theta) dnorm(rows$x, theta, rows$se), numeric(nrow(rows)))
fit <- mixsqp::mixsqp(likelihood, control = list(tol.svd = 0, verbose = FALSE))
writeLines(format(fit$x), "weights.txt")
